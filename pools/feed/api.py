"""The route of the feed."""

from typing import Any

from django.db.models import Q
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from pools.access import routes
from pools.api.base import KeyedView
from pools.api.paging import PageQuery, page_of
from pools.api.views import answers
from pools.errors import Refused
from pools.feed import reading
from pools.feed.types import TYPES
from pools.models import Event, Holder


class FeedEventSerializer(serializers.Serializer[Any]):
    """An event of any pool, or of none."""

    id = serializers.IntegerField(help_text="As in a pool's ledger. The feed is not in this order.")
    uid = serializers.CharField(help_text="Never used again. A webhook has it as `webhook-id`.")
    type = serializers.ChoiceField(sorted(TYPES.values()), help_text="More may be added.")
    at = serializers.DateTimeField()
    kind = serializers.CharField(help_text="The type's name in a pool's ledger.")
    pool = serializers.CharField(allow_null=True)
    holder = serializers.CharField(allow_null=True)
    reason = serializers.CharField()
    actor = serializers.CharField()
    capacity_change = serializers.IntegerField()
    taken_change = serializers.IntegerField()
    claim = serializers.IntegerField(allow_null=True)
    party = serializers.IntegerField(allow_null=True, help_text="As this event left it.")
    source = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    ref = serializers.CharField(allow_null=True, help_text="Whom its personal link was issued for.")
    metadata = serializers.JSONField(allow_null=True, help_text="What its claim was made with.")
    price = serializers.CharField(
        allow_null=True, help_text="Its claim's, if paid outside Telegram."
    )
    ticket = serializers.IntegerField(allow_null=True)
    payment = serializers.IntegerField(allow_null=True)
    amount = serializers.IntegerField(allow_null=True)
    currency = serializers.CharField(allow_null=True)


def _visible() -> Q:
    """A limited key also hears that one of its own people was erased, so that it can follow."""
    if not (limits := routes.current.get()):
        return Q()
    erased = Q(kind=Event.Kind.ERASED, holder__in=limits.within(Holder.objects.all()))
    return Q(pool__in=limits.pools) | erased


@extend_schema(tags=["Events"])
class Events(KeyedView):
    @extend_schema(
        operation_id="read_feed",
        summary="Read the ledger of all pools",
        description="Keep each page's `cursor` and ask again with it: you see every event once. "
        "A cursor is not an event's id.",
        parameters=[PageQuery],
        responses=answers(200, page_of(FeedEventSerializer), "Events, each pool's in its order."),
    )
    def get(self, request: Request) -> Response:
        try:
            return Response(vars(reading.read(**PageQuery.of(request), only=_visible())))
        except Refused as reason:
            raise serializers.ValidationError({"cursor": [str(reason)]}) from None
