"""The routes for payments."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from pools import operating
from pools.api.base import KeyedView
from pools.api.fields import HolderKey, Strict
from pools.api.idempotency import write
from pools.api.paging import PageQuery, page, page_of
from pools.api.serializers import RowSerializer
from pools.api.views import answers, pool_named
from pools.errors import Refused
from pools.models import Payment


class PaymentSerializer(RowSerializer[Payment]):
    pool = serializers.CharField(source="pool.slug", allow_null=True)
    holder = serializers.CharField(source="holder.key")

    class Meta:
        model = Payment
        fields = [
            *("id", "pool", "holder", "claim", "state", "amount", "currency"),
            *("charge_id", "paid_at", "refunded_at"),
        ]
        read_only_fields = fields


class PaymentQuery(PageQuery):
    pool = serializers.SlugField(required=False)
    holder = HolderKey(required=False)
    state = serializers.ChoiceField(Payment.State.values, required=False)


def payments() -> QuerySet[Payment]:
    return Payment.objects.select_related("pool", "holder")


def payment_numbered(number: int) -> Payment:
    if payment := payments().filter(pk=number).first():
        return payment
    raise NotFound(f"There is no payment {number}.")


@extend_schema(tags=["Payments"])
class Payments(KeyedView):
    @extend_schema(
        operation_id="list_payments",
        summary="List payments",
        description="To learn of each new one, follow the feed: these ids can commit out of order.",
        parameters=[PaymentQuery],
        responses=answers(200, page_of(PaymentSerializer), "Payments, oldest first."),
    )
    def get(self, request: Request) -> Response:
        found, query = payments(), PaymentQuery.of(request)
        if "pool" in query:
            found = found.filter(pool=pool_named(query["pool"]))
        if "holder" in query:
            found = found.filter(holder__key=query["holder"])
        if "state" in query:
            found = found.filter(state=query["state"])
        return page(found, query, PaymentSerializer)


@extend_schema(tags=["Payments"])
class OnePayment(KeyedView):
    @extend_schema(
        operation_id="read_payment",
        summary="Read a payment",
        responses=answers(200, PaymentSerializer, "The payment."),
    )
    def get(self, request: Request, id: int) -> Response:
        return Response(PaymentSerializer(payment_numbered(id)).data)


@extend_schema(tags=["Payments"])
class Refund(KeyedView):
    @extend_schema(
        operation_id="refund",
        summary="Refund a payment",
        description="The buyer loses the slot. `state` is `refund_owed` until Telegram has made "
        "the refund. A payment that is already owed or refunded stays as it is.",
        request=None,
        responses=answers(200, PaymentSerializer, "The payment."),
    )
    @write
    def post(self, request: Request, id: int) -> Response:
        Strict.read(request.data)
        payment = payment_numbered(id)
        if payment.state == Payment.State.FOREIGN:
            raise Refused("Dibs did not invoice this charge, and does not refund it.")
        if payment.claim and payment.state == Payment.State.KEPT:
            operating.release(payment.claim, self.key.actor)
        return Response(PaymentSerializer(payment_numbered(id)).data)
