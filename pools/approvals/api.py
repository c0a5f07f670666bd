"""Deciding on applications through the API."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from pools.api import serializers as shapes
from pools.api.base import KeyedView
from pools.api.fields import Strict, Text
from pools.api.idempotency import write
from pools.api.views import answers, claim_numbered, example
from pools.approvals import deciding
from pools.models.claims import MAX_NOTE


class DecisionSerializer(Strict):
    note = Text(required=False, allow_blank=True, max_length=MAX_NOTE, help_text="For the person.")


def _documented(name: str, summary: str, description: str) -> Callable[[Any], Any]:
    return extend_schema(
        operation_id=name,
        tags=["Claims"],
        summary=summary,
        description=f"{description} A repeat changes nothing.",
        request=DecisionSerializer,
        examples=example(note="Thank you for applying."),
        responses=answers(200, shapes.ClaimSerializer, "The claim."),
    )


def _shown(view: KeyedView, id: int) -> Response:
    return Response(shapes.ClaimSerializer(claim_numbered(id), context={"key": view.key}).data)


class Approve(KeyedView):
    @_documented("approve", "Approve an application", "It is then granted, held or waiting.")
    @write
    def post(self, request: Request, id: int) -> Response:
        deciding.approve(
            claim_numbered(id), self.key.actor, **DecisionSerializer.read(request.data)
        )
        return _shown(self, id)


class Decline(KeyedView):
    @_documented("decline", "Decline an application", "They cannot apply again.")
    @write
    def post(self, request: Request, id: int) -> Response:
        deciding.decline(
            claim_numbered(id), self.key.actor, **DecisionSerializer.read(request.data)
        )
        return _shown(self, id)


class AllowAgain(KeyedView):
    @extend_schema(
        operation_id="allow_again",
        tags=["Claims"],
        summary="Let someone who was declined apply again",
        request=None,
        responses=answers(200, shapes.ClaimSerializer, "The claim, which is now released."),
    )
    @write
    def post(self, request: Request, id: int) -> Response:
        Strict.read(request.data)
        deciding.allow_again(claim_numbered(id), self.key.actor)
        return _shown(self, id)
