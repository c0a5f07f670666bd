"""What an operator can do to one claim or one holder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Min

from pools import ledger, parties, queries, stock
from pools.actions import erasing, running
from pools.admission import refusal_of_person
from pools.books import Books, open_books
from pools.errors import Refusal, Refused
from pools.locks import NAMELESS, lock_holder, lock_holders, lock_pools
from pools.models import Claim, Code, Event, Holder, Pool, Reason

State = Claim.State
PENDING = (State.WAITING, State.ENTERED, State.APPLIED, *Claim.TIMED)


def find_holder(key: str) -> Holder:
    if holder := Holder.objects.filter(key=key).first():
        return holder
    raise Refused(f"There is no holder {key}.")


def how_told(claim: Claim) -> str:
    """What an operator must know of a granted claim whose holder has not been written to."""
    if claim.holder.telegram_id is None:
        return "They are not on Telegram, so Dibs tells them nothing."
    if Claim.objects.filter(pk=claim.pk, collected_at=None).exists():
        return "The bot cannot write to them. Ask them to open it and send /mine."
    return ""


@contextmanager
def locked_claim(claim: Claim, actor: str) -> Iterator[tuple[Books, Claim]]:
    with transaction.atomic():
        lock_holder(claim.holder.key)
        with open_books(claim.pool_id, actor) as books:
            yield books, books.claims.get(pk=claim.pk)


def grant(pool: Pool, holder_key: str, actor: str, party: int | None = None) -> Claim:
    """Give a slot for free, past the gate, the opening times and a pause, but never capacity.

    Someone who has a claim already gets the party that they asked for.
    """
    with transaction.atomic():
        holder = lock_holder(holder_key)
        if refusal := refusal_of_person(holder):
            raise Refused(refusal.label)
        with open_books(pool.pk, actor) as books:
            books.pool.refuse_if_called_off()
            if books.pool.is_draw:
                raise Refused("The prizes of a giveaway go by its draw alone.")
            claim = books.live_claim(holder) or books.new_claim(holder, party or 1)
            if not claim.pk and party is not None and not 1 <= party <= books.pool.max_party:
                raise Refused(explain(pool.pk, Refusal.PARTY_SIZE))
            if party not in (None, claim.party):
                raise Refused(f"They have a claim for {claim.party} already. Change its size.")
            if claim.state != State.GRANTED:
                books.pool.refuse_if_in_doubt()
                if claim.state != State.HELD and (refusal := books.refusal_to_seat(holder)):
                    raise Refused(refusal.label)
                claim.price_stars, claim.price = 0, ""
                if not books.move(claim, State.GRANTED, Reason.OPERATOR):
                    short = Refusal.NO_ROOM if books.pool.room else Refusal.SOLD_OUT
                    raise Refused(explain(pool.pk, short))
        return claim


def resize_party(claim: Claim, size: int, actor: str) -> Refusal | None:
    """Whatever the pool's times or pause, but never past its capacity or its waitlist."""
    with locked_claim(claim, actor) as (books, current):
        return parties.resize(books, current, size) if current.is_live else Refusal.NO_CLAIM


def explain(pool_id: int, refusal: Refusal) -> str:
    """For an operator, with the figure that they need next."""
    if refusal not in (Refusal.PARTY_SIZE, Refusal.NO_ROOM):
        return refusal.label
    pool = Pool.objects.get(pk=pool_id)
    return f"{refusal.label} The largest is {pool.max_party}. Free: {pool.room:,}."


def release(claim: Claim, actor: str, reason: str = Reason.OPERATOR) -> bool:
    """End a claim and refund it if it was paid for. False if it had already ended."""
    with locked_claim(claim, actor) as (books, current):
        if not current.is_live:
            return False
        if current.is_sealed_in:
            raise Refused("The entries are sealed. To keep this person from winning, ban them.")
        books.end(current, reason)
        return True


def move_to_head(claim: Claim, actor: str) -> None:
    with locked_claim(claim, actor) as (books, current):
        if current.state != State.WAITING:
            raise Refused("Only someone who is waiting can be moved up.")
        line = books.pool.claims.filter(state=State.WAITING)
        current.rank = line.aggregate(head=Min("rank"))["head"] - 1
        current.save(update_fields=["rank"])
        books.record(Event.Kind.MOVED_UP, claim=current)


def replace_code(claim: Claim, actor: str) -> None:
    """Retire the code that `claim` was read with, and give the next in stock."""
    with locked_claim(claim, actor) as (books, current):
        books.pool.refuse_if_called_off()
        dead = current.code
        if current.state != State.GRANTED or not dead:
            raise Refused("Only a granted claim with a code can have it replaced.")
        if dead.pk != claim.code_id:
            raise Refused("That code has already been replaced.")
        books.pool.refuse_if_in_doubt()
        spare = stock.spare_codes(books).filter(prize=dead.prize).first() if dead.prize else None
        if not (spare if dead.prize else books.pool.remaining):
            raise Refused("No spare code is in stock. Pause the pool, import some and try again.")
        Code.objects.filter(pk=dead.pk).update(state=Code.State.RETIRED)
        stock.count_change(books, -1, Reason.CODE_REPLACED)
        if spare:
            current.code = spare
            Code.objects.filter(pk=spare.pk).update(state=Code.State.ASSIGNED)
        else:
            books.assign_codes([current])
        # Someone on Telegram collects the new code as they did the old one: by being told.
        current.collected_at = None if current.holder.telegram_id else books.now
        current.save(update_fields=["code", "collected_at"])
        books.record(Event.Kind.CODE_REPLACED, claim=current, code=dead)


def set_banned(holder: Holder, banned: bool, actor: str) -> None:
    """A ban ends holds, offers, places in line and entries. Granted slots stay until released.

    So does a sealed entry, which the draw passes over.
    """
    set_all_banned([holder], banned, actor)


@transaction.atomic
def set_all_banned(holders: Sequence[Holder], banned: bool, actor: str) -> list[Holder]:
    """Returns those whom it changed. Waitlists are served only once all of them have left."""
    locked = lock_holders({holder.key: NAMELESS for holder in holders}).values()
    changed = [holder for holder in locked if holder.banned != banned]
    Holder.objects.filter(pk__in=[holder.pk for holder in changed]).update(banned=banned)
    kind = Event.Kind.BANNED if banned else Event.Kind.UNBANNED
    ledger.append([Event(holder=holder, kind=kind, actor=actor) for holder in changed])
    theirs = queries.claims_of([holder.pk for holder in changed] if banned else [])
    pending = [claim for claim in theirs if claim.state in PENDING]
    for pool in lock_pools({claim.pool_id for claim in pending}):
        with open_books(pool.pk, actor) as books:
            here = books.numbered([claim.pk for claim in pending if claim.pool_id == pool.pk])
            ending = [claim for claim in here if claim.state in PENDING and not claim.is_sealed_in]
            books.end_all(ending, Reason.BANNED)
    return changed


def erase(holder: Holder, actor: str) -> None:
    """Blank personal data, and wait until all of it is gone."""
    running.finish(erasing.start(holder, actor))
