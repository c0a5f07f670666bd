"""The routes that post a pool or a lineup in channels and groups."""

from copy import copy
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from bot.posts.announcing import MAX_CHATS, announce_in
from pools.api.base import KeyedView
from pools.api.fields import Strict, Text
from pools.api.idempotency import PARAMETER
from pools.api.views import answers, example, pool_named
from pools.lineups.api import lineup_named
from pools.models import Lineup, Pool

REPEAT = copy(PARAMETER)
REPEAT.description = "It is accepted, but not needed: a repeat makes no second post."


class AnnouncementSerializer(Strict):
    chats = serializers.ListField(
        child=Text(max_length=200),
        min_length=1,
        max_length=MAX_CHATS,
        help_text="Each chat's @username, id or link, or a topic's link.",
    )
    at_opening = serializers.BooleanField(default=False, help_text="Post when the pool opens.")


class AnnouncedSerializer(serializers.Serializer[Any]):
    reports = serializers.ListField(
        child=serializers.CharField(), help_text="For people: what has become of each post."
    )


@extend_schema(tags=["Posts"])
class AnnouncePool(KeyedView):
    def subject_named(self, slug: str) -> Pool | Lineup:
        return pool_named(slug)

    @extend_schema(
        operation_id="announce_pool",
        summary="Post a pool in channels or groups",
        description="It is posted in all of the chats or in none, and never twice in one chat.",
        request=AnnouncementSerializer,
        parameters=[REPEAT],
        examples=example(chats=["@my_channel"]),
        responses=answers(200, AnnouncedSerializer, "The posts are queued."),
    )
    def post(self, request: Request, slug: str) -> Response:
        # This asks Telegram about the chats, which must not happen inside a transaction, so it
        # stores no answer. A repeat is harmless all the same, because it makes no second post.
        subject, asked = self.subject_named(slug), AnnouncementSerializer.read(request.data)
        reports = announce_in(
            subject, asked["chats"], self.key.actor, at_opening=asked["at_opening"]
        )
        return Response({"reports": reports})


@extend_schema_view(
    post=extend_schema(
        operation_id="announce_lineup", summary="Post a lineup in channels or groups"
    )
)
class AnnounceLineup(AnnouncePool):
    def subject_named(self, slug: str) -> Lineup:
        return lineup_named(slug)
