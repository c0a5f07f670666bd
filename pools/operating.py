"""What an operator can do to one claim or one holder."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from pools import ledger
from pools.admission import refusal_of_person
from pools.books import Books, open_books
from pools.errors import Refusal, Refused
from pools.locks import lock_holder, lock_pools
from pools.models import Claim, Code, Event, Holder, Pool

State = Claim.State


@contextmanager
def _locked(claim: Claim, actor: str) -> Iterator[tuple[Books, Claim]]:
    with transaction.atomic():
        lock_holder(claim.holder.key)
        with open_books(claim.pool_id, actor) as books:
            yield books, books.claims.get(pk=claim.pk)


def grant(pool: Pool, holder_key: str, actor: str) -> Claim:
    """Give a slot for free, past the gate, the opening times and a pause, but never capacity."""
    with transaction.atomic():
        holder = lock_holder(holder_key)
        if refusal := refusal_of_person(holder):
            raise Refused(refusal.label)
        with open_books(pool.pk, actor) as books:
            books.pool.refuse_if_called_off()
            claim = books.live_claim(holder) or books.new_claim(holder)
            if claim.state != State.GRANTED:
                claim.price_stars = 0
                if not books.move(claim, State.GRANTED, "operator"):
                    raise Refused(Refusal.SOLD_OUT.label)
        return claim


def release(claim: Claim, actor: str, reason: str = "operator") -> bool:
    """End a claim and refund it if it was paid for. False if it had already ended."""
    with _locked(claim, actor) as (books, current):
        if not current.is_live:
            return False
        books.end(current, reason)
        return True


def move_to_head(claim: Claim, actor: str) -> None:
    with _locked(claim, actor) as (books, current):
        if current.state != State.WAITING:
            raise Refused("Only someone who is waiting can be moved up.")
        line = books.pool.claims.filter(state=State.WAITING)
        current.rank = line.aggregate(head=Min("rank"))["head"] - 1
        current.save(update_fields=["rank"])
        books.record(Event.Kind.MOVED_UP, claim=current)


def replace_code(claim: Claim, actor: str) -> None:
    """Retire the code that `claim` was read with, and give the next in stock."""
    with _locked(claim, actor) as (books, current):
        books.pool.refuse_if_called_off()
        dead = current.code
        if current.state != State.GRANTED or not dead:
            raise Refused("Only a granted claim with a code can have it replaced.")
        if dead.pk != claim.code_id:
            raise Refused("That code has already been replaced.")
        if not books.pool.remaining:
            raise Refused("No spare code is in stock. Pause the pool, import some and try again.")
        Code.objects.filter(pk=dead.pk).update(state=Code.State.RETIRED)
        books.resize(-1, "code replaced")
        books.assign_codes([current])
        current.save(update_fields=["code"])
        books.record(Event.Kind.CODE_REPLACED, claim=current, code=dead)


@transaction.atomic
def set_banned(holder: Holder, banned: bool, actor: str) -> None:
    """A ban ends holds, offers and places in line. Granted slots stay until they are released."""
    holder = lock_holder(holder.key)
    if not Holder.objects.filter(pk=holder.pk, banned=not banned).update(banned=banned):
        return
    kind = Event.Kind.BANNED if banned else Event.Kind.UNBANNED
    ledger.append([Event(holder=holder, kind=kind, actor=actor)])
    pending = holder.claims.filter(state__in=[State.WAITING, *Claim.TIMED])
    for pool in lock_pools(list(pending.values_list("pool", flat=True)) if banned else []):
        with open_books(pool.pk, actor) as books:
            claim = books.live_claim(holder)
            if claim and claim.state != State.GRANTED:
                books.end(claim, "banned")


@transaction.atomic
def erase(holder: Holder, actor: str) -> None:
    """Blank personal data. The key and the claims stay, so this opens no way to a second slot."""
    holder = lock_holder(holder.key)
    Holder.objects.filter(pk=holder.pk).update(name="", username="", erased_at=timezone.now())
    ledger.append([Event(holder=holder, kind=Event.Kind.ERASED, actor=actor)])
