"""Checkouts, payments and refunds."""

from datetime import UTC, datetime

from bot import wording
from bot.payments.invoices import order_of
from bot.requests import Request
from bot.telegram.updates import Payment, PreCheckoutQuery
from bot.visits import Response, Visit
from pools import payments
from pools.errors import Refusal
from pools.models import Pool


def checkout(visit: Visit) -> Response:
    query = visit.request.payment
    assert isinstance(query, PreCheckoutQuery)
    refusal: Refusal | None = Refusal.WRONG_ORDER
    if order := order_of(query.invoice_payload):
        refusal = payments.check_out(order, visit.holder.key, query.total_amount, query.currency)
    answer = {"method": "answerPreCheckoutQuery", "ok": not refusal}
    if refusal:
        answer["error_message"] = wording.render_line("invoice", part=refusal)
    return Response(f"checkout: {refusal or 'approved'}", answer=answer)


def paid(visit: Visit) -> Response:
    payment = payments.record_payment(_charge(visit), "telegram")
    return Response(f"payment: {payment.state if payment else 'already counted'}")


def refunded(visit: Visit) -> Response:
    payment = payments.record_refund(_charge(visit), "telegram")
    return Response(f"refund: {'noted' if payment else 'already noted'}")


def _charge(visit: Visit) -> payments.Charge:
    payment = visit.request.payment
    assert isinstance(payment, Payment)
    return payments.Charge(
        id=payment.telegram_payment_charge_id,
        payer_key=visit.holder.key,
        amount=payment.total_amount,
        currency=payment.currency,
        at=datetime.fromtimestamp(visit.request.date, UTC),
        order=order_of(payment.invoice_payload),
    )


def pool_of_invoice(request: Request) -> Pool | None:
    order = order_of(request.payment.invoice_payload) if request.payment else None
    return Pool.objects.filter(pk=order.pool_id).first() if order else None
