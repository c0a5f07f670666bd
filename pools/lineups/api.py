"""The routes of lineups, and the switch from one option to another."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any, TypeVar

from drf_spectacular.utils import OpenApiResponse, extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from pools.api import serializers as shapes
from pools.api.base import KeyedView
from pools.api.fields import Strict, Text, TranslationsField
from pools.api.idempotency import write
from pools.api.paging import PageQuery, page, page_of
from pools.api.views import answers, claim_numbered, example, refused
from pools.door.api import CheckIns
from pools.errors import Refusal, Refused
from pools.lifecycle import find_pool
from pools.lineups import changing
from pools.models import Claim, Lineup
from pools.models.lineups import MAX_LIMIT
from pools.models.pools import MAX_CAPACITY
from pools.public.addresses import lineup_url

T = TypeVar("T")
MAX_OPTIONS = 200


class SettingsSerializer(Strict):
    title = Text(max_length=100, required=False)
    description = Text(max_length=1000, required=False, allow_blank=True)
    translations = TranslationsField(required=False)
    listed = serializers.BooleanField(required=False)
    limit = serializers.IntegerField(
        min_value=1,
        max_value=MAX_LIMIT,
        required=False,
        help_text="In how many options one holder can have a slot, a hold or an offer.",
    )
    weekly = serializers.BooleanField(required=False, help_text="The limit is for each week.")
    capacity = serializers.IntegerField(
        min_value=0,
        max_value=MAX_CAPACITY,
        required=False,
        allow_null=True,
        help_text="The seats that all options share.",
    )
    requires = Text(
        max_length=64,
        required=False,
        allow_null=True,
        help_text="The slug of a pool or a lineup in which a holder needs a slot first.",
    )


def _slugs(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=Text(max_length=64), max_length=MAX_OPTIONS, **options)


class NewLineupSerializer(SettingsSerializer):
    slug = Text(max_length=48)
    options = _slugs(help_text="The slugs of existing drops or events.")


class LineupChangeSerializer(SettingsSerializer):
    add = _slugs(required=False, help_text="Pools that become options.")
    remove = _slugs(required=False, help_text="Options that become pools of their own again.")


class LineupSerializer(SettingsSerializer):
    slug = serializers.CharField()
    options = serializers.SerializerMethodField()
    requires = serializers.CharField(source="needs.slug", allow_null=True)  # type: ignore[assignment]
    remaining = serializers.IntegerField(allow_null=True, help_text="Of the shared capacity.")
    page_url = serializers.SerializerMethodField(help_text="Null if it has no public page.")
    over_the_limit = serializers.SerializerMethodField(
        help_text="The holders who had more than the limit before it applied. They keep it."
    )

    def get_page_url(self, lineup: Lineup) -> str | None:
        return lineup_url(lineup) or None

    def get_options(self, lineup: Lineup) -> list[str]:
        return list(lineup.options.order_by("pk").values_list("slug", flat=True))

    def get_over_the_limit(self, lineup: Lineup) -> list[str]:
        return [holder.key for holder in changing.over_the_limit(lineup)]


class SwitchSerializer(Strict):
    pool = Text(max_length=64, help_text="The slug of the option to switch to.")


def lineup_named(slug: str) -> Lineup:
    try:
        return changing.find_lineup(slug)
    except Refused as reason:
        raise NotFound(str(reason)) from None


def _found(field: str, find: Callable[[str], T], slug: str) -> T:
    try:
        return find(slug)
    except Refused as reason:
        raise ValidationError({field: [str(reason)]}) from None


def _with_rows(given: dict[str, Any]) -> dict[str, Any]:
    """Puts pools and lineups in place of their slugs."""
    for name in given.keys() & {"options", "add", "remove"}:
        given[name] = [_found(name, find_pool, slug) for slug in given[name]]
    if "requires" in given:
        slug = given.pop("requires")
        given["needs"] = slug and _found("requires", changing.find_needed, slug)
    return given


@extend_schema(tags=["Lineups"])
class Lineups(KeyedView):
    @extend_schema(
        operation_id="list_lineups",
        summary="List lineups",
        parameters=[PageQuery],
        responses=answers(200, page_of(LineupSerializer), "Lineups, oldest first."),
    )
    def get(self, request: Request) -> Response:
        return page(Lineup.objects.all(), PageQuery.of(request), LineupSerializer)

    @extend_schema(
        operation_id="create_lineup",
        summary="Gather pools into a lineup",
        description="Claim in an option as in any pool. Nobody loses a slot that they have.",
        request=NewLineupSerializer,
        examples=example(slug="keys", options=["steam", "gog"], limit=1),
        responses=answers(201, LineupSerializer, "The new lineup."),
    )
    @write
    def post(self, request: Request) -> Response:
        fields = _with_rows(NewLineupSerializer.read(request.data))
        lineup = changing.create_lineup(actor=self.key.actor, **fields)
        return Response(LineupSerializer(lineup).data, HTTPStatus.CREATED.value)


@extend_schema(tags=["Lineups"])
class OneLineup(KeyedView):
    @extend_schema(
        operation_id="read_lineup",
        summary="Read a lineup",
        responses=answers(200, LineupSerializer, "The lineup."),
    )
    def get(self, request: Request, slug: str) -> Response:
        return Response(LineupSerializer(lineup_named(slug)).data)

    @extend_schema(
        operation_id="change_lineup",
        summary="Change a lineup",
        request=LineupChangeSerializer,
        examples=example(capacity=400, add=["late"]),
        responses=answers(200, LineupSerializer, "The lineup, with the given fields changed."),
    )
    @write
    def patch(self, request: Request, slug: str) -> Response:
        lineup = lineup_named(slug)
        changes = _with_rows(LineupChangeSerializer.read(request.data))
        lineup = changing.change_lineup(lineup, self.key.actor, **changes)
        return Response(LineupSerializer(lineup).data)


@extend_schema_view(
    get=extend_schema(operation_id="count_lineup_check_ins", summary="Count for all options"),
    post=extend_schema(operation_id="check_in_lineup_pass", summary="Check in any option's pass"),
)
class LineupCheckIns(CheckIns):
    def door_named(self, slug: str) -> Lineup:
        return lineup_named(slug)


@extend_schema(tags=["Lineups"])
class Switch(KeyedView):
    @extend_schema(
        operation_id="switch",
        summary="Switch to another option",
        description="The holder has the new option or keeps the old one, never both or neither.",
        request=SwitchSerializer,
        examples=example(pool="gog"),
        responses={
            "409": OpenApiResponse(shapes.ErrorSerializer, "Refused. The old claim stands."),
            **answers(200, shapes.ClaimSerializer, "The new claim."),
        },
    )
    @write
    def post(self, request: Request, id: int) -> Response:
        claim, slug = claim_numbered(id), SwitchSerializer.read(request.data)["pool"]
        option = _found("pool", find_pool, slug)
        result = changing.switch(claim, option, self.key.actor)
        if result.refusal or not result.claim:
            raise refused(option.pk, result.refusal or Refusal.NO_CLAIM)
        # They had a claim there already. That is a success only if this request is a repeat.
        if not result.changed and result.claim.state == Claim.State.WAITING:
            raise refused(option.pk, Refusal.SOLD_OUT)
        if not result.changed and claim_numbered(id).is_live:
            raise Refused("The holder has that option already.")
        return Response(shapes.ClaimSerializer(result.claim, context={"key": self.key}).data)
