"""The routes of broadcasts."""

from http import HTTPStatus
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from bot.broadcasts import running
from bot.broadcasts.models import Broadcast
from pools.access import routes
from pools.api.base import KeyedView
from pools.api.fields import Moment, Strict, Text
from pools.api.idempotency import write
from pools.api.paging import PageQuery, page, page_of
from pools.api.serializers import RowSerializer
from pools.api.views import answers, example
from pools.errors import Refused
from pools.kit.localtime import in_zone
from pools.languages import require_language, translated
from pools.lineups.changing import find_needed
from pools.models import Lineup

State = Broadcast.State
# By the state that is asked for, what leads to it.
CONTROLS = {
    State.PAUSED: running.pause,
    State.RUNNING: running.resume,
    State.CANCELLED: running.cancel,
}


class NewBroadcastSerializer(Strict):
    key = Text(max_length=100, help_text="Names it for ever. The same key never sends twice.")
    text = Text(help_text="In Telegram's HTML.")
    translations = serializers.DictField(
        child=Text(), default=dict, help_text="By language, what its readers get instead."
    )
    pool = Text(
        max_length=64, required=False, help_text="A pool or a lineup. Without it, all subscribers."
    )
    audience = serializers.ChoiceField(
        [name for name in Broadcast.Audience.values if name],
        required=False,
        help_text="Which of the pool's people, if not those with a slot.",
    )
    about_slot = serializers.BooleanField(
        default=False,
        help_text="News about the slot itself, which also reaches those who sent /stop.",
    )
    button = Text(max_length=64, required=False, help_text="The label of a button.")
    button_to = Text(max_length=500, required=False, help_text="A link, or a pool or a lineup.")
    start_at = Moment(required=False, help_text="Without an offset, it is in `TIME_ZONE`.")
    paid = serializers.BooleanField(default=False, help_text="Up to 1,000 a second, for Stars.")


class BroadcastChangeSerializer(Strict):
    state = serializers.ChoiceField([state.value for state in CONTROLS])


class BroadcastSerializer(RowSerializer[Broadcast]):
    pool = serializers.CharField(source="subject.slug", allow_null=True)
    audience = serializers.CharField(help_text="Empty is those with a slot, or all subscribers.")
    progress = serializers.SerializerMethodField(help_text="How many copies are in each state.")

    class Meta:
        model = Broadcast
        fields = [
            *("id", "key", "state", "text", "pool", "audience", "about_slot", "paid"),
            *("start_at", "progress", "skipped", "created_at"),
        ]
        read_only_fields = fields

    def get_progress(self, broadcast: Broadcast) -> dict[str, int]:
        return running.progress(broadcast)


def _numbered(number: int) -> Broadcast:
    if broadcast := Broadcast.objects.filter(pk=number).first():
        return broadcast
    raise NotFound(f"There is no broadcast {number}.")


def _check_limits(asked: dict[str, Any]) -> None:
    """All subscribers, and the bot's Stars, belong to no one pool."""
    if not (limits := routes.current.get()):
        return
    target = asked.get("button_to", "").strip()
    leads_to_a_pool = target and not any(sign in target for sign in ".:/")
    if "pool" not in asked or (leads_to_a_pool and not limits.has_name(target)):
        raise NotFound("Name one of the pools that this key is limited to.")
    if asked["paid"]:
        raise PermissionDenied("A limited key cannot spend the bot's Stars.", "limited")
    if Broadcast.objects.filter(key=asked["key"]).exists() and not limits.has(
        Broadcast, key=asked["key"]
    ):
        raise Refused("That key cannot be used. Choose another.")


def _settings_of(asked: dict[str, Any]) -> dict[str, Any]:
    if slug := asked.pop("pool", ""):
        try:
            subject = find_needed(slug)
        except Refused as reason:
            raise serializers.ValidationError({"pool": [str(reason)]}) from None
        asked["lineup" if isinstance(subject, Lineup) else "pool"] = subject
    if "start_at" in asked:
        asked["start_at"] = in_zone(asked["start_at"], timezone.get_default_timezone())
    versions = [
        (require_language(code), "text", text) for code, text in asked["translations"].items()
    ]
    return asked | {"translations": translated({}, versions)}


@extend_schema(tags=["Broadcasts"])
class Broadcasts(KeyedView):
    @extend_schema(
        operation_id="list_broadcasts",
        summary="List broadcasts",
        parameters=[PageQuery],
        responses=answers(200, page_of(BroadcastSerializer), "Broadcasts, oldest first."),
    )
    def get(self, request: Request) -> Response:
        found = Broadcast.objects.select_related("pool", "lineup")
        return page(found, PageQuery.of(request), BroadcastSerializer)

    @extend_schema(
        operation_id="broadcast",
        summary="Send a text to all subscribers, or to a pool's people",
        description="A worker queues the copies. Read the broadcast to follow them.",
        request=NewBroadcastSerializer,
        examples=example(key="doors-open", text="The doors open at six.", pool="seats"),
        responses={
            "200": OpenApiResponse(BroadcastSerializer, "The key has been used. Nothing is sent."),
            **answers(201, BroadcastSerializer, "It has started, or is scheduled."),
        },
    )
    @write
    def post(self, request: Request) -> Response:
        asked = NewBroadcastSerializer.read(request.data)
        _check_limits(asked)
        settings = _settings_of(asked)
        broadcast = running.save_draft(actor=self.key.actor, **settings)
        if broadcast.state == State.DRAFT:
            running.check_time(broadcast.start_at)
        status = HTTPStatus.CREATED if running.start(broadcast) else HTTPStatus.OK
        return Response(BroadcastSerializer(broadcast).data, status.value)


@extend_schema(tags=["Broadcasts"])
class OneBroadcast(KeyedView):
    @extend_schema(
        operation_id="read_broadcast",
        summary="Read a broadcast's progress",
        responses=answers(200, BroadcastSerializer, "The broadcast."),
    )
    def get(self, request: Request, id: int) -> Response:
        return Response(BroadcastSerializer(_numbered(id)).data)

    @extend_schema(
        operation_id="change_broadcast",
        summary="Pause, resume or cancel a broadcast",
        request=BroadcastChangeSerializer,
        examples=example(state="paused"),
        responses=answers(200, BroadcastSerializer, "The broadcast."),
    )
    @write
    def patch(self, request: Request, id: int) -> Response:
        broadcast, state = _numbered(id), BroadcastChangeSerializer.read(request.data)["state"]
        if not CONTROLS[State(state)](broadcast) and broadcast.state != state:
            raise Refused(f"It is {broadcast.state}, and cannot become {state}.")
        return Response(BroadcastSerializer(broadcast).data)
