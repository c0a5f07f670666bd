"""Ledger events turned into messages, so a person is told the same whoever caused the change.

This runs inside the change's transaction. It locks no holder or pool: it writes only messages, and
the claims that the change has already locked.
"""

from collections.abc import Sequence
from typing import Any

from bot import queries, wording
from bot.models import Message
from bot.outbox.queue import cancel, enqueue
from bot.payments.invoices import invoice_for
from pools.claiming import collect, places_in_line
from pools.deadlines import stop_clocks
from pools.models import Claim, Event, Payment

Kind = Event.Kind
ABOUT_A_CLAIM = (*Claim.State.values, Kind.CODE_REPLACED)


def tell(events: Sequence[Event], **kwargs: Any) -> None:
    owed = [e.payment for e in events if e.kind == Kind.REFUND_OWED and e.payment]
    enqueue([_refund(payment) for payment in owed if payment.holder.telegram_id])

    worth_telling = [event for event in events if _is_news(event)]
    if not worth_telling:
        return
    unpaid = [e.claim for e in events if e.claim and e.claim.price_stars and not e.claim.is_live]
    if unpaid:
        cancel(
            Message.objects.filter(claim__in=unpaid, kind=Message.Kind.INVOICE), "The hold ended."
        )
    # No message for someone who blocked the bot or never started it: /mine will show them.
    holder_ids = {event.holder_id for event in worth_telling if event.holder_id}
    contacts = [contact for contact in queries.contacts_of(holder_ids) if not contact.blocked]
    chats = {contact.pk: contact.chat_id for contact in contacts}
    told = [(e, chats[e.holder_id]) for e in worth_telling if e.holder_id in chats]
    claims = [event.claim for event, _ in told if event.claim]
    places = places_in_line(claims)
    collect(claims)
    stop_clocks([claim for claim in claims if claim.state in Claim.TIMED])
    enqueue([_notice(event, chat_id, places) for event, chat_id in told])


def _is_news(event: Event) -> bool:
    if event.kind == Kind.REFUND_OWED:
        # The notice of the release itself speaks of the refund.
        return event.reason != "released"
    return event.kind in ABOUT_A_CLAIM


def _notice(event: Event, chat_id: int, places: dict[int, int]) -> Message:
    claim = event.claim
    notice = Message(chat_id=chat_id, kind=Message.Kind.NEWS, claim=claim)
    details = {"reason": event.reason, "payment": event.payment}
    if not claim:
        text = wording.render("refund", pool=event.pool, **details)
    elif claim.state == Claim.State.HELD:
        return invoice_for(claim, chat_id, first=True)
    elif claim.is_live:
        text = wording.render_claim(
            claim,
            news=True,
            replaced=event.kind == Kind.CODE_REPLACED,
            place=places.get(claim.pk),
            **details,
        )
        notice.needs_pointer = claim.state in Claim.TAKING
    else:
        text = wording.render("ended", claim=claim, pool=claim.pool, **details)
    # A crowd joining or leaving a waitlist must not hold up the winners' news.
    if event.kind == Kind.WAITING or event.reason == "left":
        notice.kind = Message.Kind.REPLY
    notice.params = text.params()
    return notice


def _refund(payment: Payment) -> Message:
    user_id = payment.holder.telegram_id or 0
    return Message(
        chat_id=user_id,
        kind=Message.Kind.REFUND,
        payment=payment,
        key=f"refund:{payment.pk}",
        params={"user_id": user_id, "telegram_payment_charge_id": payment.charge_id},
    )
