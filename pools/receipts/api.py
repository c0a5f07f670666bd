"""Confirming holds, and the money that is owed, through the API."""

from http import HTTPStatus

from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from pools import claiming
from pools.access import routes
from pools.api import serializers as shapes
from pools.api.base import KeyedView
from pools.api.errors import Problem, answer_to
from pools.api.fields import Strict, Text
from pools.api.idempotency import write
from pools.api.paging import PageQuery, page, page_of
from pools.api.views import answers, claim_numbered, example, pool_named
from pools.models import Pool
from pools.receipts import confirming
from pools.receipts.models import MAX_REFERENCE, Receipt

OWED = "The claim got no slot by this payment, so the money is recorded as owed."


class ConfirmationSerializer(Strict):
    reference = Text(
        required=False,
        allow_blank=True,
        max_length=MAX_REFERENCE,
        help_text="Your name for the payment or the order. Each is counted once.",
    )


class ReceiptSerializer(shapes.RowSerializer[Receipt]):
    pool = serializers.CharField(source="pool.slug")
    holder = serializers.CharField(source="holder.key")

    class Meta:
        model = Receipt
        fields = [
            *("id", "reference", "pool", "holder", "hold", "claim", "price", "state"),
            *("received_at", "repaid_at"),
        ]
        read_only_fields = fields


class Confirm(KeyedView):
    @extend_schema(
        operation_id="confirm",
        tags=["Claims"],
        summary="Confirm a reservation, or a payment outside Telegram",
        description="If the hold has lapsed and a slot is free, the holder gets a new claim, which "
        "is the answer. A repeat changes nothing.",
        request=ConfirmationSerializer,
        examples=example(reference="order-1042"),
        responses={
            "409": OpenApiResponse(
                shapes.ErrorSerializer,
                "`lapsed`: the slot is gone. `owed`: the same, or it was paid twice, and the "
                "money is recorded as owed.",
            ),
            **answers(200, shapes.ClaimSerializer, "The claim that has the slot."),
        },
    )
    @write
    def post(self, request: Request, id: int) -> Response:
        hold, asked = claim_numbered(id), ConfirmationSerializer.read(request.data)
        try:
            receipt = confirming.confirm(hold, self.key.actor, **asked)
        except confirming.Lapsed as reason:
            raise Problem(HTTPStatus.CONFLICT, "lapsed", str(reason)) from None
        if (limits := routes.current.get()) and not limits.has(Pool, pk=receipt.pool_id):
            raise NotFound("The claim has left the pools that this key is limited to.")
        if not receipt.claim_id:
            # It is returned and not raised, because the receipt must be committed.
            return answer_to(Problem(HTTPStatus.CONFLICT, "owed", OWED))
        claim = claim_numbered(receipt.claim_id)
        if claim.code:
            # The holder's lock is still ours, so no release can put this code back in stock.
            claiming.collect([claim])
        return Response(shapes.ClaimSerializer(claim, context={"key": self.key}).data)


class Receipts(KeyedView):
    @extend_schema(
        operation_id="list_receipts",
        tags=["Payments"],
        summary="List a pool's receipts",
        parameters=[PageQuery],
        responses=answers(200, page_of(ReceiptSerializer), "Receipts, oldest first."),
    )
    def get(self, request: Request, slug: str) -> Response:
        receipts = pool_named(slug).receipts.select_related("pool", "holder")
        return page(receipts, PageQuery.of(request), ReceiptSerializer)


class Repaid(KeyedView):
    @extend_schema(
        operation_id="mark_repaid",
        tags=["Payments"],
        summary="Note that you have returned money that was owed",
        request=None,
        responses=answers(200, ReceiptSerializer, "The receipt."),
    )
    @write
    def post(self, request: Request, slug: str, id: int) -> Response:
        Strict.read(request.data)
        if not (receipt := pool_named(slug).receipts.filter(pk=id).first()):
            raise NotFound(f"The pool has no receipt {id}.")
        confirming.mark_repaid(receipt, self.key.actor)
        return Response(ReceiptSerializer(receipt).data)
