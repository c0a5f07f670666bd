"""Paying for holds. A charge counts once, and its payer gets the slot or the money back."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from django.db import transaction
from django.utils import timezone

from pools import ledger
from pools.admission import refusal_of_person
from pools.books import Books, open_books
from pools.claiming import own_claims_in
from pools.errors import Refusal
from pools.locks import lock_holder
from pools.models import Claim, Event, Holder, Payment, Pool, Reason

State = Claim.State
STARS = "XTR"
# After a checkout, Telegram only has to take the Stars. This also allows for a slow redelivery.
TIME_TO_FINISH = timedelta(minutes=2)
# This is enough for a payment that fails twice, but nobody can keep a slot by reopening the form.
MAX_EXTENSIONS = 3


class WhyRefunded(StrEnum):
    """The ledger's reason for a payment that got no slot."""

    WRONG_ORDER = "wrong_order"
    PAID_TWICE = "paid_twice"
    ALREADY_GRANTED = "already_granted"
    PRICE_CHANGED = "price_changed"
    PARTY_CHANGED = "party_changed"
    # The hold was ended by its holder, by an operator, or by the refund of an earlier payment.
    HOLD_CANCELLED = "hold_released"
    HOLD_TAKEN_BACK = "hold_taken_back"
    HOLD_REFUNDED = "hold_refunded"
    # The hold was over, and a newcomer would have been refused for this reason.
    BANNED = "banned"
    HAD_CODE = "had_code"
    CALLED_OFF = "called_off"
    CLOSED = "closed"
    NOT_OPEN = "not_open"
    PAUSED = "paused"
    TOO_LATE = "too_late"
    AT_LIMIT = "at_limit"
    NEEDS_SLOT = "needs_slot"


# By the ledger's reason for the release of the hold.
_RELEASED_HOLDS: dict[str, WhyRefunded] = {
    Reason.CANCELLED: WhyRefunded.HOLD_CANCELLED,
    Reason.SWITCHED: WhyRefunded.HOLD_CANCELLED,
    Reason.NEEDED_SLOT_ENDED: WhyRefunded.NEEDS_SLOT,
    Reason.REFUNDED: WhyRefunded.HOLD_REFUNDED,
    Reason.BANNED: WhyRefunded.BANNED,
}


@dataclass(frozen=True)
class Order:
    """What an invoice of ours was for."""

    pool_id: int
    hold_id: int
    buyer_key: str
    # For the whole party.
    stars: int
    party: int = 1


@dataclass(frozen=True)
class Charge:
    id: str
    payer_key: str
    amount: int
    currency: str
    at: datetime
    # None if Dibs did not invoice it.
    order: Order | None


@transaction.atomic
def check_out(order: Order, payer_key: str, amount: int, currency: str) -> Refusal | None:
    """Approve a payment that is about to be made, and give it time to finish."""
    if not _matches(order, payer_key, amount, currency):
        return Refusal.WRONG_ORDER
    payer = lock_holder(payer_key)
    if not Pool.objects.filter(pk=order.pool_id).exists():
        return Refusal.NO_CLAIM
    with open_books(order.pool_id, "holder") as books:
        if books.pool.called_off_at:
            return Refusal.CALLED_OFF
        hold = books.live_claim(payer)
        if hold and hold.state == State.GRANTED:
            return Refusal.PAID
        if not hold or hold.pk != order.hold_id or not hold.has_invoice:
            return Refusal.NO_CLAIM
        if not hold.expires_at:
            books.start_clock(hold)
        finish_by = books.now + TIME_TO_FINISH
        if hold.expires_at and hold.expires_at < finish_by and hold.extensions < MAX_EXTENSIONS:
            hold.expires_at = finish_by
            hold.extensions += 1
        hold.save(update_fields=["expires_at", "extensions"])
    return None


@transaction.atomic
def record_payment(charge: Charge, actor: str) -> Payment | None:
    """Grant the slot or owe a refund. None if the charge is already known."""
    payer = lock_holder(charge.payer_key)
    if Payment.objects.filter(charge_id=charge.id).exists():
        return None
    payment = _new_payment(charge, payer)
    if not charge.order:
        payment.save()
    elif not payment.pool_id:
        # The pool was made after the backup that this database was restored from.
        payment.state = Payment.State.REFUND_OWED
        payment.save()
        ledger.append([_poolless(Event.Kind.REFUND_OWED, payment, actor, WhyRefunded.TOO_LATE)])
    else:
        with open_books(payment.pool_id, actor) as books:
            claim = _claim_to_grant(books, charge, charge.order, payer)
            if isinstance(claim, str):
                books.owe_refund(payment, claim)
            else:
                _keep(books, payment, claim)
    return payment


@transaction.atomic
def record_refund(charge: Charge, actor: str) -> Payment | None:
    """Note that the money went back, and end the claim it paid for. None if already noted.

    A refund that overtakes its payment is stored, so the payment then changes nothing.
    """
    known = Payment.objects.filter(charge_id=charge.id).select_related("holder")
    earlier = known.first()
    payer = lock_holder(earlier.holder.key if earlier else charge.payer_key)
    payment = known.first() or _new_payment(charge, payer)
    if payment.state == Payment.State.REFUNDED:
        return None
    overtook = payment.pk is None
    payment.state = Payment.State.REFUNDED
    payment.refunded_at = timezone.now()
    payment.save()
    if not payment.pool_id:
        ledger.append([_poolless(Event.Kind.REFUNDED, payment, actor)])
        return payment
    with open_books(payment.pool_id, actor) as books:
        books.record(Event.Kind.REFUNDED, holder=payer, payment=payment)
        if claim := books.live_claim(payer):
            was_for_hold = overtook and claim.state == State.HELD and claim.pk == payment.hold_id
            if claim.pk == payment.claim_id or was_for_hold:
                books.move(claim, State.RELEASED, Reason.REFUNDED, payment=payment)
    return payment


def _matches(order: Order, payer_key: str, amount: int, currency: str) -> bool:
    return (payer_key, amount, currency) == (order.buyer_key, order.stars, STARS)


def _new_payment(charge: Charge, payer: Holder) -> Payment:
    order = charge.order
    return Payment(
        charge_id=charge.id,
        holder=payer,
        pool=Pool.objects.filter(pk=order.pool_id).first() if order else None,
        hold_id=order.hold_id if order else None,
        amount=charge.amount,
        currency=charge.currency[:16],
        state=Payment.State.FOREIGN,
        paid_at=charge.at,
    )


def _poolless(kind: str, payment: Payment, actor: str, reason: str = "") -> Event:
    return Event(kind=kind, reason=reason, holder=payment.holder, payment=payment, actor=actor)


def _claim_to_grant(
    books: Books, charge: Charge, order: Order, payer: Holder
) -> Claim | WhyRefunded:
    if not _matches(order, charge.payer_key, charge.amount, charge.currency):
        return WhyRefunded.WRONG_ORDER
    pool = books.pool
    if pool.called_off_at:
        return WhyRefunded.CALLED_OFF
    current = own_claims_in(pool, [payer.pk]).get(payer.pk)
    if current and current.state == State.GRANTED:
        return WhyRefunded.PAID_TWICE if current.price_stars else WhyRefunded.ALREADY_GRANTED
    # The pool is checked in Python, or the database might scan all of the pool's payments.
    earlier = Payment.objects.filter(hold_id=order.hold_id)
    if any(p.claim_id and (p.pool_id, p.holder_id) == (pool.pk, payer.pk) for p in earlier):
        return WhyRefunded.PAID_TWICE
    hold = pool.claims.filter(pk=order.hold_id, holder=payer).first()
    if hold and hold.state == State.RELEASED:
        reason = hold.events.get(kind=Event.Kind.RELEASED).reason
        return _RELEASED_HOLDS.get(reason, WhyRefunded.HOLD_TAKEN_BACK)
    is_held = current and current.state == State.HELD
    if not is_held and (refusal := books.refusal_to_seat(payer)):
        return WhyRefunded(refusal.value)
    if current and current.state in Claim.TIMED:
        if current.party != order.party:
            return WhyRefunded.PARTY_CHANGED
        price = current.price_stars if is_held else pool.price_stars * current.party
        return current if price == charge.amount else WhyRefunded.PRICE_CHANGED

    if hold:
        # It has lapsed, so its buyer gets no more than a newcomer would.
        shut = pool.shut_because(books.now)
        shut = Refusal.NOT_OPEN if shut is Refusal.NO_STOCK else shut
    else:
        # A restored backup has forgotten a sale, which stands if it was made before the close.
        shut = Refusal.CLOSED if pool.closing and charge.at >= pool.closing else None
    if refusal := refusal_of_person(payer, had_code=bool(current and not current.is_live)) or shut:
        return WhyRefunded(refusal.value)
    # A party that is too large for the free slots is passed, as it would be by a newcomer.
    ahead = pool.claims.filter(state=State.WAITING, party__lte=pool.room)
    # In a lineup, someone who waits beside a free slot is one who cannot be served.
    if current or pool.room < order.party or (not pool.lineup_id and ahead.exists()):
        return WhyRefunded.TOO_LATE
    claim = books.new_claim(payer, order.party)
    if hold:
        claim.source, claim.ref = hold.source, hold.ref
    return claim


def _keep(books: Books, payment: Payment, claim: Claim) -> None:
    claim.price_stars, claim.price = payment.amount, ""
    if not books.move(claim, State.GRANTED, Reason.PAID):
        books.owe_refund(payment, WhyRefunded.TOO_LATE)
        return
    books.write()
    payment.claim = claim
    payment.state = Payment.State.KEPT
    payment.save()
    books.record(Event.Kind.PAID, claim=claim, payment=payment)
