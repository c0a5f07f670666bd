"""What a drop, a giveaway and an event each do. `pool.kind` is one of these."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from django.db.models import Q
from django.db.models.functions import Coalesce

from pools import fields

if TYPE_CHECKING:
    from pools.books import Books
    from pools.models import Claim, Holder, Pool

# How long an event is taken to last if it names no end.
USUAL_LENGTH = timedelta(hours=6)
# `kind.date` of an event or a giveaway, for a query.
DATE = Coalesce("starts_at", "closes_at")


class Drop:
    """First come, first served."""

    name = fields.DROP
    # What it gives out.
    unit = "slot"
    # Whether a claim takes its slot at once. If not, required chats can be checked later too.
    first_come = True
    # The time that its day is known by, and that a series repeats. A drop has none.
    date_field = ""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool

    # Times

    @property
    def date(self) -> datetime | None:
        return getattr(self.pool, self.date_field, None)

    @property
    def closing(self) -> datetime | None:
        """When claiming ends."""
        return self.pool.closes_at

    @property
    def end(self) -> datetime | None:
        """When it is over. From then on nothing is sold or cancelled, and nobody is told news."""
        return None

    @property
    def waitlist_end(self) -> datetime | None:
        """When the waitlist and its offers end. A drop's outlast its close."""
        return None

    def last_moment_to_cancel(self, *, paid: bool) -> datetime | None:
        return self.pool.cancel_until

    # Admission and allocation

    def has_room_for(self, party: int) -> bool:
        return party <= self.pool.remaining or self.pool.waitlist or self.pool.needs_approval

    def allocate(
        self, books: Books, holder: Holder, party: int, earlier: Claim | None, **details: Any
    ) -> Claim | None:
        """Take an application, or give slots if enough are left, or else a place in line.

        Whoever waits while slots are free does not fit them, so this takes nothing from the line.
        """
        claim = books.new_claim(holder, party, **details)
        if self.pool.needs_approval:
            return claim if books.move(claim, claim.State.APPLIED) else None
        won = self.pool.room >= party and books.award(claim)
        if won or (self.pool.waitlist and books.move(claim, claim.State.WAITING)):
            return claim
        return None

    # Validation

    def flaws(self) -> dict[str, str]:
        """What is wrong with the settings, by field."""
        unset = type(self.pool)()
        return {
            setting.name: setting.why_not
            for setting in fields.lacked_by(self.name)
            if setting.why_not
            and getattr(self.pool, setting.name)
            and getattr(self.pool, setting.name) != getattr(unset, setting.name)
        }

    def fixed(self) -> dict[str, str]:
        """The settings that must keep their values, each with the reason."""
        if self.pool.sealed or self.pool.claims.exists():
            return {"is_draw": "This cannot be changed once a pool has had claims or entries."}
        return {}

    def flaws_of_change(self, changed: Pool) -> dict[str, str]:
        """What forbids this pool to become `changed`, by field."""
        pool = self.pool
        flaws = {
            name: why
            for name, why in self.fixed().items()
            if getattr(pool, name) != getattr(changed, name)
        }
        if pool.series_id and pool.is_draw != changed.is_draw:
            flaws["is_draw"] = "A date of a series keeps its kind."
        # A value of the wrong shape is refused by itself.
        rules = changed.entry_rules if isinstance(changed.entry_rules, list) else []
        if any(rule not in pool.entry_rules for rule in rules) and pool.claims.exists():
            flaws["entry_rules"] = "People have taken part without it, so no rule can be added."
        return flaws


class Giveaway(Drop):
    """People enter until it closes, and a draw gives out the slots."""

    name = fields.GIVEAWAY
    unit = "prize"
    first_come = False
    date_field = "closes_at"

    def has_room_for(self, party: int) -> bool:
        return True

    def allocate(
        self, books: Books, holder: Holder, party: int, earlier: Claim | None, **details: Any
    ) -> Claim:
        """Give a ticket. Someone who withdrew and returns gets their old one."""
        claim = earlier or books.new_entry(holder, **details)
        books.move(claim, claim.State.ENTERED)
        return claim

    def flaws(self) -> dict[str, str]:
        needs = {} if self.pool.closes_at else {"closes_at": "A giveaway needs a close."}
        return super().flaws() | needs

    def fixed(self) -> dict[str, str]:
        pool, fixed = self.pool, super().fixed()
        if pool.tickets_issued or pool.sealed:
            terms = ("exclude_winners_days", "invites")
            fixed |= dict.fromkeys(terms, "People have entered on these terms, so they stay.")
            if not pool.show_winners:
                fixed["show_winners"] = (
                    "People have entered without being told that names are shown."
                )
        if pool.sealed:
            sealed = ("capacity", "prizes", "opens_at", "closes_at", "collect_seconds")
            fixed |= dict.fromkeys(sealed, "The entries are sealed, so this stays as it is.")
        return fixed

    def flaws_of_change(self, changed: Pool) -> dict[str, str]:
        flaws, before = super().flaws_of_change(changed), self.pool.required_chats
        # Dropping a chat is the way out when it is gone, but a new one would choose the winners.
        if self.pool.sealed and set(changed.required_chats) - set(before):
            field = "more_chats" if changed.required_chat in before else "required_chat"
            flaws[field] = "The entries are sealed, so a chat can only be dropped."
        return flaws


class Event(Drop):
    """A drop that takes place at a time, and so has reminders and a door."""

    name = fields.EVENT
    date_field = "starts_at"

    def __init__(self, pool: Pool, start: datetime) -> None:
        self.pool, self.start = pool, start

    @property
    def closing(self) -> datetime:
        return min(self.pool.closes_at or self.start, self.end)

    @property
    def end(self) -> datetime:
        """One that names no end lasts as long as usual, or as long as it takes latecomers."""
        pool = self.pool
        return pool.ends_at or max(self.start + USUAL_LENGTH, pool.closes_at or self.start)

    @property
    def waitlist_end(self) -> datetime:
        return max(self.start, self.closing)

    def last_moment_to_cancel(self, *, paid: bool) -> datetime:
        """Unless the operator says otherwise, nobody gets a refund once the event has begun."""
        return min(self.pool.cancel_until or (self.start if paid else self.end), self.end)

    def flaws(self) -> dict[str, str]:
        pool, flaws = self.pool, super().flaws()
        if pool.ends_at and pool.ends_at <= self.start:
            flaws["ends_at"] = "The event must end after it starts."
        if pool.opens_at and not pool.closes_at and pool.opens_at >= self.start:
            flaws["opens_at"] = "Sign-up must open before the event starts."
        if len(pool.place.splitlines()) > 1:
            flaws["place"] = "Write the place on one line."
        return flaws

    def flaws_of_change(self, changed: Pool) -> dict[str, str]:
        flaws, claims = super().flaws_of_change(changed), self.pool.claims
        if not changed.starts_at and self.pool.series_id:
            flaws["starts_at"] = "A date of a series needs its start."
        elif not changed.starts_at and claims.filter(state__in=claims.model.LIVE).exists():
            flaws["starts_at"] = "People have signed up, so it stays an event."
        return flaws


def kind_of(pool: Pool) -> Drop:
    if pool.is_draw:
        return Giveaway(pool)
    return Event(pool, pool.starts_at) if pool.starts_at else Drop(pool)


def past_closing(now: datetime) -> Q:
    """The pools whose `closing` has come, for a query."""
    return Q(closes_at__lte=now) | Q(closes_at=None, starts_at__lte=now) | Q(ends_at__lte=now)


def not_over(now: datetime) -> Q:
    """The events whose `end` is yet to come, for a query."""
    running = Q(starts_at__gt=now - USUAL_LENGTH) | Q(closes_at__gt=now)
    return Q(ends_at__gt=now) | Q(running, ends_at=None, starts_at__isnull=False)
