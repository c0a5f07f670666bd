"""Confirming a hold. A reference counts once, and its payer gets the slot or is owed the money."""

import re
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from pools.admission import refusal_of_person
from pools.books import Books
from pools.claiming import own_claims_in
from pools.errors import Refused
from pools.locks import lock_holder
from pools.models import Claim, Event, Pool, Reason
from pools.operating import locked_claim
from pools.receipts.models import MAX_REFERENCE, Receipt

State, Awaits = Claim.State, Claim.Awaits
# The ledger's reasons for money that is owed although its claim has not just ended.
TOO_LATE, PAID_TWICE = "too_late", "paid_twice"
USED = "This reference has already been counted, for another claim."


class Lapsed(Refused):
    """A reservation has ended and its slot is gone. No money is known of, so none is owed."""


def claim_with(reference: str) -> Claim | None:
    """The claim whose own reference this is, however a bank has spaced it."""
    found = re.fullmatch(r"RF[0-9]{2}([0-9]{1,18})", typed := "".join(reference.upper().split()))
    claim = Claim.objects.filter(pk=int(found[1])).first() if found else None
    return claim if claim and claim.reference == typed else None


@transaction.atomic
def confirm(claim: Claim, actor: str, reference: str = "") -> Receipt:
    """A repeat returns the first receipt. Without a reference, the claim's own is used."""
    if len(reference := reference.strip()) > MAX_REFERENCE:
        raise ValidationError({"reference": f"Use at most {MAX_REFERENCE} characters."})
    if named := claim_with(reference):
        if named != claim:
            raise Refused("This is the reference of another claim.")
        reference = ""
    lock_holder(claim.holder.key)
    with locked_claim(_after_switches(claim), actor) as (books, claim):
        if earlier := _earlier(claim, reference):
            return earlier
        if not (claim.price or claim.awaits == Awaits.CONFIRMATION):
            raise Refused("This claim is not waiting to be paid for or confirmed.")
        if claim.state == State.HELD and claim.awaits == Awaits.ANSWERS:
            raise Refused("They must answer the required questions first.")
        receipt = Receipt(
            reference=reference or claim.reference,
            holder=claim.holder,
            pool=books.pool,
            hold=claim,
            price=claim.price,
            received_at=books.now,
        )
        _settle(books, receipt, claim)
        return receipt


def _after_switches(claim: Claim) -> Claim:
    """The claim that has taken its place. A transfer may have been sent before the switch."""
    if Receipt.objects.filter(hold=claim).exists():
        return claim
    switches = Event.objects.filter(holder=claim.holder_id, reason=Reason.SWITCHED).order_by("pk")
    left = switches.filter(claim=claim, kind=Event.Kind.RELEASED).first()
    taken = switches.filter(pk__gt=left.pk).first() if left else None
    return _after_switches(taken.claim) if taken and taken.claim else claim


def _earlier(claim: Claim, reference: str) -> Receipt | None:
    own = Receipt.objects.filter(holder=claim.holder_id).order_by("pk")
    its = [each for each in own if claim.pk in (each.hold_id, each.claim_id)]
    if same := next((each for each in its if each.reference == reference), None):
        return same
    if reference and Receipt.objects.filter(reference=reference).exists():
        raise Refused(USED)
    # Only a second reference beside a first one that was also given can be a second payment.
    is_second = reference and claim.price and all(not claim_with(each.reference) for each in its)
    return its[0] if its and not is_second else None


def _settle(books: Books, receipt: Receipt, hold: Claim) -> None:
    claim = _claim_to_grant(books, hold)
    if claim and claim.state != State.GRANTED:
        claim.price, claim.price_stars, claim.is_paid = hold.price, 0, bool(hold.price)
        reason = Reason.PAID if hold.price else Reason.CONFIRMED
        # A hold has its slot already, but any other claim can fail to get one.
        claim = claim if books.move(claim, State.GRANTED, reason) else None
        books.write()
    if not claim and not hold.price:
        raise Lapsed("The hold has ended, and its slot is gone.")
    receipt.claim, receipt.state = claim, Receipt.State.KEPT if claim else Receipt.State.OWED
    try:
        with transaction.atomic():
            receipt.save()
    except IntegrityError:
        # The same reference has come for a claim in another pool at this very moment.
        raise Refused(USED) from None
    books.record(Event.Kind.RECEIVED, claim=claim or hold)
    if not claim:
        books.record(Event.Kind.OWED, PAID_TWICE if hold.is_bought else TOO_LATE, hold)
    elif hold.price:
        Claim.objects.filter(pk=claim.pk).update(is_paid=True)
        claim.is_paid = True


def _claim_to_grant(books: Books, hold: Claim) -> Claim | None:
    pool = books.pool
    if pool.called_off_at or hold.is_paid:
        return None
    if hold.state in (State.HELD, State.GRANTED):
        pool.refuse_if_in_doubt()
        return hold
    if hold.state != State.EXPIRED:
        return None
    current = own_claims_in(pool, [hold.holder_id]).get(hold.holder_id)
    if current and current.state in (State.HELD, State.GRANTED):
        # They have claimed again, and paid by the earlier reference.
        is_alike = (current.price, current.party) == (hold.price, hold.party)
        is_due = current.awaits == hold.awaits and not current.receipts.exists()
        return current if is_alike and is_due and current.state == State.HELD else None
    # Its hold has lapsed, so they get no more than a newcomer would. But a transfer is slow, and
    # the operator may see it only after the close, so that alone is no bar.
    ahead = pool.claims.filter(state=State.WAITING, party__lte=pool.room)
    barred = refusal_of_person(hold.holder) or pool.is_over(books.now)
    # In a lineup, someone who waits beside a free slot is one who cannot be served.
    if barred or hold.awaits == Awaits.ANSWERS or (not pool.lineup_id and ahead.exists()):
        return None
    if pool.paused and hold.party <= pool.room:
        raise Refused("The hold has lapsed and the pool is paused. Resume it first.")
    if current:
        # The news of the lapse has a button that asks again, which must not cost them the slot.
        has_asked = current.state in (State.OFFERED, State.APPLIED)
        return current if has_asked and current.party == hold.party else None
    carried = {"source": hold.source, "ref": hold.ref, "metadata": hold.metadata}
    return books.new_claim(hold.holder, hold.party, awaits=hold.awaits, **carried)


def owe_for_ended(pool: Pool, events: Sequence[Event]) -> list[Event]:
    """Mark the money of paid claims that have just ended as owed, and return the events of that."""
    ended = {
        event.claim.pk: event
        for event in events
        if event.kind == Event.Kind.RELEASED and event.reason != Reason.SWITCHED
        if event.claim and event.claim.is_paid
    }
    if not ended:
        return []
    Receipt.objects.filter(claim__in=ended, state=Receipt.State.KEPT).update(
        state=Receipt.State.OWED
    )
    return [
        Event(
            pool=pool,
            kind=Event.Kind.OWED,
            reason=Reason.RELEASED,
            claim=each.claim,
            holder=each.holder,
            party=each.party,
            actor=each.actor,
            at=each.at,
        )
        for each in ended.values()
    ]


def mark_repaid(receipt: Receipt, actor: str) -> bool:
    """The operator has returned the money. False if that was already noted."""
    with locked_claim(receipt.claim or receipt.hold, actor) as (books, claim):
        receipt.refresh_from_db()
        if receipt.state == Receipt.State.KEPT:
            raise Refused("This money is not owed. Release its claim first.")
        if receipt.state == Receipt.State.REPAID:
            return False
        receipt.state, receipt.repaid_at = Receipt.State.REPAID, books.now
        receipt.save(update_fields=["state", "repaid_at"])
        books.record(Event.Kind.REPAID, claim=claim)
        return True
