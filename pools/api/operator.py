"""The routes for what an operator does by hand: grants, restocks, call-offs and erasures."""

from functools import partial
from http import HTTPStatus

from django.db import transaction
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from pools import operating
from pools.actions import calling_off, erasing, running
from pools.api import serializers as shapes
from pools.api.base import KeyedView
from pools.api.fields import Strict
from pools.api.idempotency import write
from pools.api.views import answers, example, pool_named
from pools.errors import Refused
from pools.locks import lock_holder
from pools.models import LongAction

FOLLOW = "Read `/api/v1/actions/{id}/` until `state` is `done`."


class ActionSerializer(shapes.RowSerializer[LongAction]):
    pool = serializers.CharField(source="pool.slug", allow_null=True)
    holder = serializers.CharField(source="holder.key", allow_null=True)
    error = serializers.CharField(help_text="Why its last step failed. That is tried again.")
    refusal = serializers.CharField(help_text="Why it was stopped.")

    class Meta:
        model = LongAction
        fields = [
            *("id", "kind", "state", "pool", "holder"),
            *("done", "total", "error", "refusal", "started_at"),
        ]
        read_only_fields = fields


def accepted(action: LongAction) -> Response:
    shown = ActionSerializer(action).data
    # Only after the commit: a step takes its locks in an order of its own.
    transaction.on_commit(partial(running.hurry, action), robust=True)
    return Response(shown, HTTPStatus.ACCEPTED.value)


@extend_schema(tags=["Claims"])
class Grants(KeyedView):
    @extend_schema(
        operation_id="grant",
        summary="Grant a slot",
        description="Free of charge, and whatever the pool's times, pause or required chat. "
        "The pool must have a slot left. A hold or an offer becomes the slot.",
        request=shapes.NewGrantSerializer,
        examples=example(holder="customer-17"),
        responses={
            "200": OpenApiResponse(shapes.ClaimSerializer, "The holder's existing claim, granted."),
            **answers(201, shapes.ClaimSerializer, "A new claim."),
        },
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        pool = pool_named(slug)
        asked = shapes.NewGrantSerializer.read(request.data)
        holder = asked["holder"]
        earlier = set(lock_holder(holder).claims.values_list("pk", flat=True))
        claim = operating.grant(pool, holder, self.key.actor, asked.get("party"))
        shown = shapes.ClaimSerializer(claim, context={"key": self.key}).data
        return Response(shown, (HTTPStatus.OK if claim.pk in earlier else HTTPStatus.CREATED).value)


@extend_schema(tags=["Long actions"])
class CallOff(KeyedView):
    @extend_schema(
        operation_id="call_off",
        summary="Call a pool off",
        description="The pool shuts at once and for good. Its claims then end, their holders are "
        f"told, and payments are refunded. {FOLLOW}",
        request=None,
        responses=answers(202, ActionSerializer, "The pool's one call-off."),
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        Strict.read(request.data)
        return accepted(calling_off.start(pool_named(slug), self.key.actor))


@extend_schema(tags=["Long actions"])
class Erasures(KeyedView):
    @extend_schema(
        operation_id="erase",
        summary="Erase a person's data",
        description="Their name and the texts to and from them are blanked. Their key, claims and "
        f"payments stay. {FOLLOW}",
        request=shapes.NewClaimSerializer,
        examples=example(holder="customer-17"),
        responses=answers(202, ActionSerializer, "The erasure."),
    )
    @write
    def post(self, request: Request) -> Response:
        key = shapes.NewClaimSerializer.read(request.data)["holder"]
        try:
            holder = operating.find_holder(key)
        except Refused as reason:
            raise NotFound(str(reason)) from None
        return accepted(erasing.start(holder, self.key.actor))


@extend_schema(tags=["Long actions"])
class OneAction(KeyedView):
    @extend_schema(
        operation_id="read_action",
        summary="Read a long action's progress",
        responses=answers(200, ActionSerializer, "The action."),
    )
    def get(self, request: Request, id: int) -> Response:
        if action := LongAction.objects.filter(pk=id).first():
            return Response(ActionSerializer(action).data)
        raise NotFound(f"There is no action {id}.")
