"""Checkouts, payments and refunds."""

from datetime import UTC, datetime

from bot.claims.invoices import order_of
from bot.claims.texts import refusals
from bot.payments import texts as words
from bot.requests import Request
from bot.telegram.updates import Payment, PreCheckoutQuery
from bot.turns import Response, Turn
from bot.words.phrases import Phrase
from pools.errors import Refusal
from pools.models import Pool
from pools.payments import charges

CHECKOUT_REFUSALS: dict[str, Phrase] = {
    Refusal.PAID: words.NOTHING_TO_PAY,
    Refusal.NO_CLAIM: words.HOLD_ENDED,
    Refusal.CALLED_OFF: refusals.CALLED_OFF,
    Refusal.WRONG_ORDER: words.NOT_YOUR_INVOICE,
}


def checkout(turn: Turn) -> Response:
    query = turn.request.payment
    assert isinstance(query, PreCheckoutQuery)
    refusal: Refusal | None = Refusal.WRONG_ORDER
    if order := order_of(query.invoice_payload):
        refusal = charges.check_out(order, turn.holder.key, query.total_amount, query.currency)
    answer = {"method": "answerPreCheckoutQuery", "ok": not refusal}
    if refusal:
        answer["error_message"] = turn.voice.plain(CHECKOUT_REFUSALS[refusal])
    return Response(f"checkout: {refusal or 'approved'}", answer=answer)


def paid(turn: Turn) -> Response:
    payment = charges.record_payment(_charge(turn), "telegram")
    return Response(f"payment: {payment.state if payment else 'already counted'}")


def refunded(turn: Turn) -> Response:
    payment = charges.record_refund(_charge(turn), "telegram")
    return Response(f"refund: {'noted' if payment else 'already noted'}")


def _charge(turn: Turn) -> charges.Charge:
    payment = turn.request.payment
    assert isinstance(payment, Payment)
    return charges.Charge(
        id=payment.telegram_payment_charge_id,
        payer_key=turn.holder.key,
        amount=payment.total_amount,
        currency=payment.currency,
        at=datetime.fromtimestamp(turn.request.date, UTC),
        order=order_of(payment.invoice_payload),
    )


def pool_of_invoice(request: Request) -> Pool | None:
    order = order_of(request.payment.invoice_payload) if request.payment else None
    return Pool.objects.filter(pk=order.pool_id).first() if order else None
