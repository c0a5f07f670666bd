"""Letting a claim's party in, once, and taking that back."""

from dataclasses import dataclass

from django.db import models

from pools.door.passes import claim_with
from pools.errors import Refused
from pools.models import Claim, Event, Pool
from pools.operating import locked_claim


class Verdict(models.TextChoices):
    ADMITTED = "admitted", "Let in."
    ALREADY_IN = "already_in", "They have been let in before."
    NO_SLOT = "no_slot", "The claim has no slot: it has ended, or is not granted yet."
    CALLED_OFF = "called_off", "The pool has been called off."
    OTHER_POOL = "other_pool", "This pass is for another pool."
    UNKNOWN = "unknown_pass", "This is not a pass."


@dataclass(frozen=True)
class Arrival:
    verdict: Verdict
    # Never a claim of another pool.
    claim: Claim | None = None
    # The ledger's line that let them in, now or earlier.
    check_in: Event | None = None

    @property
    def explanation(self) -> str:
        if self.verdict is Verdict.ALREADY_IN and self.claim and self.check_in:
            at = self.check_in.at.astimezone(self.claim.pool.zone).isoformat(timespec="seconds")
            return f"They were first let in at {at}, by {self.check_in.actor}."
        return str(self.verdict.label)


def present_pass(pool: Pool, typed: str, actor: str) -> Arrival:
    """The pool's times and a pause make no difference."""
    if not (claim := claim_with(typed)):
        return Arrival(Verdict.UNKNOWN)
    if claim.pool_id != pool.pk:
        return Arrival(Verdict.OTHER_POOL)
    return check_in(claim, actor, "pass")


def check_in(claim: Claim, actor: str, reason: str = "list") -> Arrival:
    with locked_claim(claim, actor) as (books, current):
        if books.pool.called_off_at:
            return Arrival(Verdict.CALLED_OFF, current)
        if current.state != Claim.State.GRANTED:
            return Arrival(Verdict.NO_SLOT, current)
        if current.checked_in_at:
            return Arrival(Verdict.ALREADY_IN, current, check_in_of(current))
        current.checked_in_at = books.now
        current.save(update_fields=["checked_in_at"])
        books.record(Event.Kind.CHECKED_IN, reason, current)
        books.write()
        return Arrival(Verdict.ADMITTED, current, check_in_of(current))


def undo(claim: Claim, actor: str, only_event: int | None = None) -> bool:
    """False if they were not in. With `only_event`, an old button spares a newer check-in."""
    with locked_claim(claim, actor) as (books, current):
        if not (standing := check_in_of(current)):
            return False
        if only_event not in (None, standing.pk):
            raise Refused("That was undone already, and they have been let in again since.")
        current.checked_in_at = None
        current.save(update_fields=["checked_in_at"])
        books.record(Event.Kind.CHECK_IN_UNDONE, claim=current)
        return True


def check_in_of(claim: Claim) -> Event | None:
    if not claim.checked_in_at:
        return None
    return claim.events.filter(kind=Event.Kind.CHECKED_IN).order_by("pk").last()
