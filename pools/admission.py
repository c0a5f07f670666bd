"""May this person take part? The one list of refusals, for the bot, the admin and the API."""

from datetime import datetime, timedelta

from django.db.models import F
from django.utils import timezone

from pools.errors import Refusal
from pools.models import Claim, Event, Holder, Pool

# How much one person can do in one pool in a day. Claiming and cancelling count once each.
CHANGES_A_DAY = 60


def refusal_of(
    pool: Pool, holder: Holder, now: datetime, *, had_code: bool, member: bool | None
) -> Refusal | None:
    """For someone with no live claim. `member` is None if it was not, or could not be, checked."""
    if refusal := refusal_of_person(holder, had_code) or refusal_of_everyone(pool, now):
        return refusal
    if member is None and not pool.kind.first_come:
        return None  # The draw checks again.
    if not member and pool.required_chats:
        return Refusal.UNCHECKED if member is None else Refusal.NOT_MEMBER
    return None


def refusal_of_person(holder: Holder, had_code: bool = False) -> Refusal | None:
    if holder.banned:
        return Refusal.BANNED
    return Refusal.HAD_CODE if had_code else None


def refusal_to_change_again(pool: Pool, holder: Holder, now: datetime) -> Refusal | None:
    """Each change of theirs is a line of the ledger for ever. Giving a slot up is never refused."""
    theirs = Event.objects.filter(holder=holder, actor="holder", at__gt=now - timedelta(days=1))
    # The sum keeps the planner to the holder's few lines, away from the pool's many.
    here = theirs.alias(place=F("pool") + 0).filter(place=pool.pk)
    return Refusal.TOO_OFTEN if here[CHANGES_A_DAY - 1 :].exists() else None


def refusal_of_everyone(pool: Pool, now: datetime) -> Refusal | None:
    if shut := pool.shut_because(now):
        return shut
    return None if pool.kind.has_room_for(1) else Refusal.SOLD_OUT


def refusal_of_party(pool: Pool, size: int) -> Refusal | None:
    if not 1 <= size <= pool.max_party:
        return Refusal.PARTY_SIZE
    return None if pool.kind.has_room_for(size) else Refusal.NO_ROOM


def membership_decides(pool: Pool, now: datetime) -> bool:
    """Whether a newcomer's result hangs on being in the required chats."""
    return bool(pool.required_chats) and not refusal_of_everyone(pool, now)


def refusal_to_cancel(claim: Claim) -> Refusal | None:
    if claim.is_sealed_in:
        return Refusal.SEALED
    if claim.checked_in_at:
        return Refusal.CHECKED_IN
    if claim.code and claim.collected_at:
        return Refusal.CODE_SEEN
    if is_moved_to_another_day(claim):
        return None
    if claim.is_bought and not claim.pool.buyer_may_cancel:
        return Refusal.PAID
    deadline = claim.state == Claim.State.GRANTED and last_moment_to_cancel(claim)
    return Refusal.TOO_LATE if deadline and timezone.now() >= deadline else None


def last_moment_to_cancel(claim: Claim) -> datetime | None:
    return claim.pool.kind.last_moment_to_cancel(paid=claim.is_priced)


def is_moved_to_another_day(claim: Claim) -> bool:
    """Whether the event, which has not begun, is on another day than the one they signed up for.

    They never agreed to that day, so the pool's terms for cancelling do not bind them.
    """
    pool = claim.pool
    if not (pool.moves and pool.starts_at and timezone.now() < pool.starts_at):
        return False
    known = pool.start_as_of(claim.claimed_at)
    return timezone.localdate(known, pool.zone) != timezone.localdate(pool.starts_at, pool.zone)
