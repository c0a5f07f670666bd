"""The route that takes subscribers from the operator's own system."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from bot.subscribers.importing import MAX_ID, Subscriber, import_subscribers
from pools.api.base import KeyedView
from pools.api.fields import Strict, Text
from pools.api.idempotency import write
from pools.api.views import answers, example

# A request is one transaction, which holds these people's locks.
MAX_SUBSCRIBERS = 1000


class SubscriberSerializer(Strict):
    id = serializers.IntegerField(min_value=1, max_value=MAX_ID, help_text="Their Telegram id.")
    name = Text(max_length=200, required=False, allow_blank=True)
    username = Text(max_length=64, required=False, allow_blank=True)
    language = Text(
        max_length=12, required=False, allow_blank=True, help_text="Telegram's `language_code`."
    )
    subscribed = serializers.BooleanField(required=False, help_text="False: no broadcasts.")

    def to_internal_value(self, data: Any) -> Subscriber:
        if not isinstance(data, dict):
            raise ValidationError({"id": ['Give each as an object, such as {"id": 1234567}.']})
        given = super().to_internal_value(data)
        return Subscriber(**{**given, "username": given.get("username", "").removeprefix("@")})


class SubscribersSerializer(Strict):
    subscribers = SubscriberSerializer(many=True, min_length=1, max_length=MAX_SUBSCRIBERS)  # type: ignore[call-arg]


class ImportedSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField()
    unsubscribed = serializers.IntegerField(help_text="Added too, but without broadcasts.")
    opted_out = serializers.IntegerField(
        help_text="Dibs had them already, and has now stopped their broadcasts."
    )
    known = serializers.IntegerField(help_text="Dibs had them already, and changed nothing.")
    erased = serializers.IntegerField(help_text="Their data was erased, so they are left out.")
    repeated = serializers.IntegerField(help_text="Further mentions of one person.")


@extend_schema(tags=["People"])
class Subscribers(KeyedView):
    @extend_schema(
        operation_id="import_subscribers",
        summary="Import people who have started the bot",
        description="Broadcasts and news of their claims then reach them. Someone whom Dibs "
        "knows stays as they are, so a /stop or a block holds. Only `subscribed: false` changes "
        "them, unless they have asked Dibs for broadcasts themselves.",
        request=SubscribersSerializer,
        examples=example(subscribers=[{"id": 1234567, "name": "Ann", "language": "de"}]),
        responses=answers(200, ImportedSerializer, "What became of them."),
    )
    @write
    def post(self, request: Request) -> Response:
        people = SubscribersSerializer.read(request.data)["subscribers"]
        return Response(ImportedSerializer(import_subscribers(people, self.key.actor)).data)
