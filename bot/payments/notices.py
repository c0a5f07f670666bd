"""Giving a payment back and saying why, and telling people of a new price."""

from datetime import timedelta

from bot.models import Contact, Message
from bot.payments import texts as words
from bot.telegram.markup import Text
from bot.words.voice import Voice
from pools.kit.bots import of_this_bot
from pools.models import Claim, Event, Payment, Pool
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
_IF_PAID_FIRST = {
    words.HOLD_CANCELLED: words.PAID_THEN_CANCELLED,
    words.HOLD_TAKEN_BACK: words.PAID_THEN_TAKEN_BACK,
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
    """Why a payment that never got a slot is refunded."""
    assert event.payment
    phrase = _REASONS[WhyRefunded(event.reason)] if event.pool else words.POOL_UNKNOWN
    if phrase in _IF_PAID_FIRST and _came_before_the_holds_end(event.payment):
        phrase = _IF_PAID_FIRST[phrase]
    return Voice.to(event.payment.holder, event.pool).message(phrase, price=event.payment.amount)


def _came_before_the_holds_end(payment: Payment) -> bool:
    """Telegram's dates are whole seconds, so within one second the order is not known."""
    latest = payment.paid_at + timedelta(seconds=1)
    return Claim.objects.filter(pk=payment.hold_id or 0, ended_at__gte=latest).exists()


def price_notices(pool: Pool) -> list[Message]:
    """For those with an open offer, whose card names the old price. A hold keeps its price.

    These name no claim, so that someone who accepts at once still gets one before the invoice.
    """
    offers = pool.claims.filter(
        state=Claim.State.OFFERED,
        holder__contact__in=Contact.objects.filter(of_this_bot(), blocked=False),
    )
    other = words.NEW_OUTSIDE_PRICE if pool.price else words.NOW_FREE
    phrase, notices = words.NEW_PRICE if pool.price_stars else other, []
    for offer in offers.select_related("holder").order_by("pk"):
        voice = Voice.to(offer.holder, pool)
        text = voice.message(phrase, price=pool.price_stars * offer.party, amount=pool.price)
        chat_id = offer.holder.telegram_id or 0
        notices.append(
            Message(chat_id=chat_id, kind=Message.Kind.NEWS, line=pool.pk, params=text.params())
        )
    return notices
