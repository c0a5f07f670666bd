"""Letting a claim's party in, once or once a day, and taking that back."""

from dataclasses import dataclass

from django.db import models

from pools.door.attendance import AT_THE_DOOR, is_inside
from pools.door.days import days_of
from pools.door.doors import Door, is_for
from pools.door.passes import claim_with, suggests_another_layout
from pools.errors import Refused
from pools.models import Claim, Event, Pool
from pools.operating import locked_claim

LAYOUT_HINT = "If a scanner typed it, switch the keyboard to English (US) and scan again."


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
    # This is None for a pass of another pool, whose guests this door may not see.
    claim: Claim | None = None
    # The ledger's event that let them in, now or earlier.
    check_in: Event | None = None
    # What the doorkeeper can do about a pass that was not accepted.
    hint: str = ""

    @property
    def explanation(self) -> str:
        if self.verdict is Verdict.ALREADY_IN and self.claim and self.check_in:
            at = self.check_in.at.astimezone(self.claim.pool.zone).isoformat(timespec="seconds")
            today = " today" if days_of(self.claim.pool) else ""
            return f"They were first let in{today} at {at}, by {self.check_in.actor}."
        return f"{self.verdict.label} {self.hint}".strip()


def present_pass(door: Door, typed: str, actor: str) -> Arrival:
    """The pool's times and a pause make no difference."""
    if not (claim := claim_with(typed)):
        return Arrival(Verdict.UNKNOWN, hint=LAYOUT_HINT if suggests_another_layout(typed) else "")
    if not is_for(door, claim):
        lineup, hint = claim.pool.lineup, ""
        if lineup and isinstance(door, Pool) and door.lineup_id == lineup.pk:
            hint = f"It is for “{claim.pool.title}”. The door of “{lineup.title}” takes both."
        return Arrival(Verdict.OTHER_POOL, hint=hint)
    return check_in(claim, actor, "pass")


def check_in(claim: Claim, actor: str, reason: str = "list") -> Arrival:
    """With daily entry the ledger's reason ends with the day, as in `pass 2027-03-26`."""
    with locked_claim(claim, actor) as (books, current):
        if books.pool.called_off_at:
            return Arrival(Verdict.CALLED_OFF, current)
        if current.state != Claim.State.GRANTED:
            return Arrival(Verdict.NO_SLOT, current)
        if is_inside(current, books.now):
            return Arrival(Verdict.ALREADY_IN, current, check_ins_of(current)[-1])
        if days := days_of(books.pool):
            reason = f"{reason} {days.at(books.now)}"
        current.checked_in_at = books.now
        current.save(update_fields=["checked_in_at"])
        books.record(Event.Kind.CHECKED_IN, reason, current)
        books.write()
        return Arrival(Verdict.ADMITTED, current, check_ins_of(current)[-1])


def undo(claim: Claim, actor: str, only_event: int | None = None) -> bool:
    """Returns False if they were not in. With daily entry, earlier days stay as they are.

    A button passes the check-in that it was shown for as `only_event`, and undoes no other.
    """
    with locked_claim(claim, actor) as (books, current):
        standing = check_ins_of(current)
        is_latest = bool(standing) and standing[-1].pk == only_event
        if not (is_latest or is_inside(current, books.now)):
            return False
        if only_event is not None and not is_latest:
            raise Refused("They have been let in again since, and that check-in stays.")
        days = days_of(books.pool)
        day = days and days.at(standing[-1].at)
        # A claim has several for one day if daily entry was switched off, or the event was moved.
        while standing and (not days or days.at(standing[-1].at) == day):
            books.record(Event.Kind.CHECK_IN_UNDONE, day_in(standing.pop().reason), current)
        current.checked_in_at = standing[-1].at if standing else None
        current.save(update_fields=["checked_in_at"])
        return True


def check_ins_of(claim: Claim) -> list[Event]:
    """Its check-ins that were not undone, the oldest first."""
    standing: list[Event] = []
    if claim.checked_in_at:
        for event in claim.events.filter(kind__in=AT_THE_DOOR).order_by("pk"):
            standing = [*standing, event] if event.kind == Event.Kind.CHECKED_IN else standing[:-1]
    return standing


def day_in(reason: str) -> str:
    """The day in a check-in's reason. It is empty for one that was made without daily entry."""
    return reason.partition(" ")[2]
