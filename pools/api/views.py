"""The routes. Each reads a request, calls one function of `pools` and shows the result."""

from http import HTTPStatus
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiExample, OpenApiResponse, extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from pools import claiming, lifecycle, operating
from pools.api import serializers as shapes
from pools.api.base import KeyedView
from pools.api.errors import Problem
from pools.api.fields import Strict
from pools.api.idempotency import write
from pools.api.paging import PageQuery, page, page_of
from pools.errors import Refusal, Refused
from pools.events import changing, series
from pools.events.times import read_times
from pools.locks import lock_holder
from pools.models import Claim, Pool
from pools.models.required import with_own_link

CLAIM_FILTERS = ("state", "source", "ref")
ERRORS = {
    "4XX": OpenApiResponse(shapes.ErrorSerializer, "Nothing was changed. `error.code` says why."),
    "503": OpenApiResponse(shapes.ErrorSerializer, "The database is busy or away. Repeat it."),
}


def answers(status: int, shape: Any, description: str) -> dict[str, OpenApiResponse]:
    return {str(status): OpenApiResponse(shape, description), **ERRORS}


def example(**body: Any) -> list[OpenApiExample]:
    return [OpenApiExample("Example", body, request_only=True)]


def pool_named(slug: str) -> Pool:
    try:
        return lifecycle.find_pool(slug)
    except Refused as reason:
        raise NotFound(str(reason)) from None


def claims() -> QuerySet[Claim]:
    return Claim.objects.select_related("pool", "holder", "code")


def claim_numbered(number: int) -> Claim:
    if claim := claims().filter(pk=number).first():
        return claim
    raise NotFound(f"There is no claim {number}.")


def refused(pool_id: int, refusal: Refusal) -> Problem:
    return Problem(HTTPStatus.CONFLICT, refusal.value, operating.explain(pool_id, refusal))


def refuse_if_bot_only(pool: Pool) -> None:
    if pool.price_stars:
        message = "The pool has a price, which can be paid only in Telegram."
        raise Problem(HTTPStatus.CONFLICT, "priced", message)
    if pool.required_chats:
        message = "The pool is for the members of a chat, who claim in Telegram."
        raise Problem(HTTPStatus.CONFLICT, "gated", message)


@extend_schema(tags=["Pools"])
class Pools(KeyedView):
    @extend_schema(
        operation_id="list_pools",
        summary="List pools",
        parameters=[PageQuery],
        responses=answers(200, page_of(shapes.PoolSerializer), "Pools, oldest first."),
    )
    def get(self, request: Request) -> Response:
        query = PageQuery.of(request)
        return page(Pool.objects.select_related("series"), query, shapes.PoolSerializer)

    @extend_schema(
        operation_id="create_pool",
        summary="Create a pool",
        request=shapes.NewPoolSerializer,
        examples=example(slug="seats", title="Front row", capacity=40, waitlist=True),
        responses=answers(201, shapes.PoolSerializer, "The new pool."),
    )
    @write
    def post(self, request: Request) -> Response:
        fields = shapes.NewPoolSerializer.read(request.data)
        fields = read_times(fields)
        rule = fields.pop("repeat", "")
        pool = lifecycle.create_pool(actor=self.key.actor, **fields)
        pool = series.repeat(pool, rule, self.key.actor)
        return Response(shapes.PoolSerializer(pool).data, HTTPStatus.CREATED.value)


@extend_schema(tags=["Pools"])
class OnePool(KeyedView):
    @extend_schema(
        operation_id="read_pool",
        summary="Read a pool",
        responses=answers(200, shapes.PoolSerializer, "The pool."),
    )
    def get(self, request: Request, slug: str) -> Response:
        return Response(shapes.PoolSerializer(pool_named(slug)).data)

    @extend_schema(
        operation_id="change_pool",
        summary="Change a pool",
        request=shapes.PoolChangeSerializer,
        examples=example(capacity=50),
        responses=answers(200, shapes.PoolSerializer, "The pool, with the given fields changed."),
    )
    @write
    def patch(self, request: Request, slug: str) -> Response:
        pool = pool_named(slug)
        changes = shapes.PoolChangeSerializer.read(request.data, partial=True)
        changes = with_own_link(read_times(changes, pool), pool.requirements)
        later, ask = changes.pop("later", False), shapes.pop_ask(changes)
        pool = changing.revise(pool, self.key.actor, changes, later=later, ask=ask).pool
        return Response(shapes.PoolSerializer(pool).data)


@extend_schema(tags=["Pools"])
class Ledger(KeyedView):
    @extend_schema(
        operation_id="read_ledger",
        summary="Read a pool's ledger",
        description="Keep each page's `cursor` and ask again with it: you see every event once.",
        parameters=[PageQuery],
        responses=answers(200, page_of(shapes.EventSerializer), "Events, in commit order."),
    )
    def get(self, request: Request, slug: str) -> Response:
        events = pool_named(slug).events.select_related("holder")
        return page(events, PageQuery.of(request), shapes.EventSerializer)


@extend_schema(tags=["Claims"])
class Claims(KeyedView):
    @extend_schema(
        operation_id="list_claims",
        summary="List a pool's claims",
        parameters=[shapes.ClaimQuery],
        responses=answers(200, page_of(shapes.ListedClaimSerializer), "Claims, oldest first."),
    )
    def get(self, request: Request, slug: str) -> Response:
        found = pool_named(slug).claims.select_related("holder", "code").prefetch_related("answers")
        query = shapes.ClaimQuery.of(request)
        found = found.filter(**{name: query[name] for name in query.keys() & CLAIM_FILTERS})
        if "holder" in query:
            found = found.filter(holder__key=query["holder"])
        return page(found, query, shapes.ListedClaimSerializer, key=self.key)

    @extend_schema(
        operation_id="claim",
        summary="Claim a slot",
        description="Look at `state`: in a full pool with a waitlist, the claim is `waiting`. "
        "Claiming while an offer is open accepts it. In a giveaway this enters the draw: the "
        "claim is `entered`, and has a `ticket`. A `party` gets all its seats or none. An existing "
        "claim keeps its size.",
        request=shapes.AskedClaimSerializer,
        examples=example(holder="customer-17"),
        responses={
            "200": OpenApiResponse(shapes.ClaimSerializer, "The holder's existing claim."),
            "409": OpenApiResponse(shapes.ErrorSerializer, "Refused, such as with `sold_out`."),
            **answers(201, shapes.ClaimSerializer, "A new claim."),
        },
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        pool = pool_named(slug)
        asked = shapes.AskedClaimSerializer.read(request.data)
        holder = asked.pop("holder")
        refuse_if_bot_only(pool)
        if "hold_seconds" in asked and pool.pay_at_door:
            why = "A slot that is paid for at the door is granted at once."
            raise ValidationError({"hold_seconds": why})
        if "hold_seconds" in asked and not pool.kind.first_come:
            raise ValidationError({"hold_seconds": "An entry in a giveaway cannot be reserved."})
        # An accepted offer has changed, but is no new claim. A return to a giveaway counts as one.
        standing = lock_holder(holder).claims.exclude(state=Claim.State.RELEASED)
        earlier = set(standing.values_list("pk", flat=True))
        result = claiming.claim_slot(pool, holder, self.key.actor, **asked)
        if not result.claim:
            raise refused(pool.pk, Refusal(str(result.refusal)))
        # The pool may have got its price while this request waited for the lock.
        refuse_if_bot_only(result.claim.pool)
        if result.claim.code:
            # The holder's lock is still ours, so no release can put this code back in stock.
            claiming.collect([result.claim])
        shown = shapes.ClaimSerializer(result.claim, context={"key": self.key}).data
        status = HTTPStatus.OK if result.claim.pk in earlier else HTTPStatus.CREATED
        return Response(shown, status.value)


@extend_schema(tags=["Claims"])
class OneClaim(KeyedView):
    @extend_schema(
        operation_id="read_claim",
        summary="Read a claim",
        responses=answers(200, shapes.ClaimSerializer, "The claim."),
    )
    def get(self, request: Request, id: int) -> Response:
        return Response(shapes.ClaimSerializer(claim_numbered(id), context={"key": self.key}).data)

    @extend_schema(
        operation_id="resize_party",
        summary="Change a party's size",
        description="It grows only if there is room and nobody waits. Seats that it gives up go "
        "to the waitlist. A party with a price cannot change. A holder on Telegram is told.",
        request=shapes.ClaimChangeSerializer,
        examples=example(party=2),
        responses=answers(200, shapes.ClaimSerializer, "The claim."),
    )
    @write
    def patch(self, request: Request, id: int) -> Response:
        claim, asked = claim_numbered(id), shapes.ClaimChangeSerializer.read(request.data)
        if refusal := operating.resize_party(claim, asked["party"], self.key.actor):
            raise refused(claim.pool_id, refusal)
        return Response(shapes.ClaimSerializer(claim_numbered(id), context={"key": self.key}).data)


@extend_schema(tags=["Claims"])
class Release(KeyedView):
    @extend_schema(
        operation_id="release",
        summary="Release a claim",
        description="A paid claim is refunded. A code that anybody may have seen is retired, "
        "and its slot with it. A claim that has already ended stays as it is. An entry in a "
        "giveaway is withdrawn, until the entries are sealed. A prize goes to the next reserve.",
        request=None,
        responses=answers(200, shapes.ClaimSerializer, "The ended claim."),
    )
    @write
    def post(self, request: Request, id: int) -> Response:
        Strict.read(request.data)
        operating.release(claim_numbered(id), self.key.actor)
        return Response(shapes.ClaimSerializer(claim_numbered(id), context={"key": self.key}).data)
