"""Changing an event or its series, with a preview.

To make a preview, the change is really made, compared with what was before, and rolled back. So it
shows exactly what will happen, and nobody confirms what would then be refused.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from pools import lifecycle
from pools.errors import Refused
from pools.events import dates, pattern, series
from pools.events.times import printed_time, wall_time
from pools.fields import TIMES
from pools.locks import lock_pools
from pools.models import Claim, Pool

DATES_SHOWN = 6
# The times that a preview lists, in the order in which it does.
_TIMES = ("starts_at", "ends_at", *(name for name in TIMES if name not in ("starts_at", "ends_at")))


class Ask(Enum):
    """When a change stops at its preview."""

    NEVER = auto()
    # People would be told, or two dates would be at one time.
    IF_IT_MATTERS = auto()
    # Also if a start moves, or if later dates are changed.
    IF_DATES_CHANGE = auto()
    ALWAYS = auto()

    @classmethod
    def given(cls, *, confirmed: bool, preview: bool) -> "Ask":
        """For the flags of a command, or the fields of a request."""
        return cls.ALWAYS if preview else cls.NEVER if confirmed else cls.IF_IT_MATTERS


@dataclass
class Revision:
    """What a change does to the time and place of one date."""

    before: Pool
    pool: Pool

    def __post_init__(self) -> None:
        pool = self.pool
        # Putting the record of a past event right is news to nobody.
        is_over = pool.called_off_at or pool.is_over(timezone.now())
        is_news = pool.is_event and pool.revision != self.before.revision and not is_over
        self.people = pool.claims.filter(state__in=Claim.LIVE).count() if is_news else 0

    @property
    def headline(self) -> str:
        who = f"{self.people:,} {'person' if self.people == 1 else 'people'}"
        return f"{who if self.people else 'Nobody'} in {self.pool.slug} will be told."

    @property
    def lines(self) -> list[str]:
        """Every time that it has, if any of them changes."""
        old, new = self.before, self.pool
        times = {n: (printed_time(old, n), printed_time(new, n)) for n in _TIMES}
        lines = [
            f"{pattern.label(name)}: {was} → {now}"
            if was != now
            else f"{pattern.label(name)}: {was}, as before"
            for name, (was, now) in times.items()
            if getattr(old, name) or getattr(new, name)
        ]
        if all(was == now for was, now in times.values()):
            lines = []
        if old.place != new.place:
            lines.append(f"Place: {old.place or 'none'} → {new.place or 'none'}")
        return lines

    @property
    def notes(self) -> list[str]:
        old, new, now, notes = self.before, self.pool, timezone.now(), []
        if not old.shut_because(now) and new.shut_because(now) and not new.paused:
            notes.append("Sign-up is open now, and this shuts it.")
        is_other_day = (
            old.starts_at
            and new.starts_at
            and wall_time(old, "starts_at").date() != wall_time(new, "starts_at").date()
        )
        if (
            is_other_day
            and self.people
            and new.claims.filter(Q(price_stars__gt=0) | Q(is_paid=True), state="granted").exists()
        ):
            notes.append(
                "Whoever has paid for the old day may cancel for a refund, until the start."
            )
        return notes

    def __str__(self) -> str:
        return " ".join([self.headline, *(f"{line}." for line in self.lines), *self.notes])


@dataclass
class Preview:
    # The pool that was named, as it is after the change.
    pool: Pool
    revisions: list[Revision]
    warnings: list[str] = field(default_factory=list)
    # For a change that reaches later dates: the rule in words, and the dates to come.
    rule: str = ""
    coming: list[dates.Date] = field(default_factory=list)

    @property
    def tells(self) -> bool:
        return any(each.people for each in self.revisions)

    @property
    def shown(self) -> list[Revision]:
        """Time slots have dozens of dates, of which most concern nobody."""
        return [each for n, each in enumerate(self.revisions) if each.people or n < DATES_SHOWN]

    def stops(self, ask: Ask) -> bool:
        matters = self.tells or bool(self.warnings)
        if ask is Ask.IF_DATES_CHANGE:
            moves = (
                each.before.starts_at not in (None, each.pool.starts_at) for each in self.revisions
            )
            return matters or bool(self.rule) or any(moves)
        return ask is Ask.ALWAYS or (ask is Ask.IF_IT_MATTERS and matters)

    def __str__(self) -> str:
        days = "; ".join(f"{each}{' (skipped)' if each.is_skipped else ''}" for each in self.coming)
        coming = [f"{self.rule}: {days or 'no date is to come'}."] if self.rule else []
        return " ".join([*self.warnings, *map(str, self.shown), *coming])


class Unconfirmed(Refused):
    def __init__(self, preview: Preview) -> None:
        super().__init__(f"Nothing was changed yet. {preview}".strip())
        self.preview = preview


def revise(pool: Pool, actor: str, changes: Mapping[str, Any], *, later: bool, ask: Ask) -> Preview:
    """With `later`, the change is for this and all later dates of the series."""
    save = series.change_from if later else lifecycle.change_pool
    return previewed(pool, lambda: save(pool, actor, **changes), later=later, ask=ask)


@transaction.atomic
def previewed(pool: Pool, act: Callable[[], object], *, later: bool, ask: Ask) -> Preview:
    """Call `act`, and undo it with Unconfirmed if `ask` wants its preview to be seen first."""
    if later and pool.series_id:
        pool = series.lock_from(pool)[1]
        before = [pool, *series.later_dates(pool)]
    else:
        before = lock_pools([pool.pk])
    act()
    after = Pool.objects.in_bulk([each.pk for each in before])
    revisions = [
        Revision(each, after[each.pk])
        for each in before
        if after[each.pk].is_event or each.series_id
    ]
    preview = Preview(after[pool.pk], [each for each in revisions if each.lines])
    if preview.pool.series_id:
        its = series.series_of(preview.pool)
        preview.warnings = _clashes(preview.revisions)
        if later:
            preview.rule, preview.coming = dates.rule_in_words(its), dates.listed(its, DATES_SHOWN)
    if preview.stops(ask):
        raise Unconfirmed(preview)
    return preview


def _clashes(revisions: list[Revision]) -> list[str]:
    """A warning for each date that is moved into the time of another."""
    warnings = []
    # Dates that move together keep their distances, so the first few show any clash.
    for revision in revisions[:DATES_SHOWN]:
        pool, start = revision.pool, revision.pool.starts_at
        if not start or start == revision.before.starts_at:
            continue
        for other in series.dates_on(series.series_of(pool), wall_time(pool, "starts_at").date()):
            its = other.as_pool()
            overlaps = start < (its.ends_at or start) and other.starts_at < (pool.ends_at or start)
            if (
                other.pool != pool
                and not other.is_skipped
                and (overlaps or other.starts_at == start)
            ):
                warnings.append(
                    f"{pool.link_name} would be at the same time as the series' date on {other}. "
                    "Both would be held, each with its own seats."
                )
    return warnings
