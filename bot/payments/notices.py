"""Giving a payment back, and saying why."""

from bot.models import Message
from bot.payments import texts as words
from bot.telegram.markup import Text
from bot.words.voice import Voice
from pools.models import Event, Payment
from pools.payments.charges import WhyRefunded

_REASONS = {
    WhyRefunded.PAID_TWICE: words.PAID_TWICE,
    WhyRefunded.ALREADY_GRANTED: words.ALREADY_GRANTED,
    WhyRefunded.WRONG_ORDER: words.WRONG_ORDER,
    WhyRefunded.HOLD_CANCELLED: words.HOLD_CANCELLED,
    WhyRefunded.HOLD_TAKEN_BACK: words.HOLD_TAKEN_BACK,
    WhyRefunded.HOLD_REFUNDED: words.HOLD_REFUNDED,
    WhyRefunded.CALLED_OFF: words.CALLED_OFF,
    WhyRefunded.BANNED: words.BANNED,
    WhyRefunded.HAD_CODE: words.HAD_CODE,
    WhyRefunded.PRICE_CHANGED: words.PRICE_CHANGED,
    WhyRefunded.PARTY_CHANGED: words.PARTY_CHANGED,
    WhyRefunded.PAUSED: words.PAUSED,
    WhyRefunded.NOT_OPEN: words.NOT_OPEN,
    WhyRefunded.CLOSED: words.NOT_OPEN,
    WhyRefunded.AT_LIMIT: words.AT_LIMIT,
    WhyRefunded.NEEDS_SLOT: words.NEEDS_SLOT,
    WhyRefunded.TOO_LATE: words.TOO_LATE,
}


def refund_call(payment: Payment) -> Message:
    user_id = payment.holder.telegram_id or 0
    return Message(
        chat_id=user_id,
        kind=Message.Kind.REFUND,
        payment=payment,
        key=f"refund:{payment.pk}",
        params={"user_id": user_id, "telegram_payment_charge_id": payment.charge_id},
    )


def refund_notice(event: Event) -> Text:
    """For a payment that never had a slot."""
    assert event.payment
    phrase = _REASONS[WhyRefunded(event.reason)] if event.pool else words.POOL_UNKNOWN
    return Voice.to(event.payment.holder, event.pool).message(phrase, price=event.payment.amount)
