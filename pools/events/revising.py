"""Changing an event's time or place, which is told to everybody who has a claim in it."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils import timezone

from pools.books import Books
from pools.events.times import printed
from pools.models import Claim, Pool

# By field, what a preview calls it.
PLAN = {"starts_at": "Start", "ends_at": "End", "place": "Place"}
# A new start does not take these along, which is easily overlooked.
DEADLINES = {"closes_at": "Sign-up still closes", "cancel_until": "Cancelling still ends"}


def refuse_changes(pool: Pool, changes: Mapping[str, Any]) -> None:
    """Call it with the pool locked, and as yet unchanged."""
    if pool.is_event and not changes.get("starts_at", True):
        if pool.series_id:
            raise ValidationError({"starts_at": "A date of a series needs its start."})
        if pool.claims.filter(state__in=Claim.LIVE).exists():
            raise ValidationError({"starts_at": "People have signed up, so it stays an event."})


def note_changes(books: Books, changed: Collection[str]) -> None:
    """Call it once they are saved. A new revision is what has people told."""
    pool = books.pool
    if PLAN.keys() & changed:
        pool.revision, pool.revised_at = pool.revision + 1, books.now
        pool.save(update_fields=["revision", "revised_at"])
    if {"starts_at", "closes_at"}.intersection(changed) and (end := pool.line_ends_at):
        pool.claims.filter(state=Claim.State.OFFERED, expires_at__gt=end).update(expires_at=end)
        # The waitlist may have ended, and now goes on.
        books.slots_came_free = True


def not_over(now: datetime) -> Q:
    """Events of which news still matters. The same as `is_over`, for a query."""
    return Q(ends_at__gt=now) | Q(ends_at=None, starts_at__gt=now)


def is_over(ends_at: datetime | None, starts_at: datetime | None, now: datetime) -> bool:
    end = ends_at or starts_at
    return not end or end <= now


def concerned(pool: Pool) -> QuerySet[Claim]:
    return pool.claims.filter(state__in=Claim.LIVE)


def count_to_tell(pool: Pool, changes: Mapping[str, Any]) -> int:
    """How many people these changes concern. Putting a past event's record right concerns none."""
    new = {name: changes.get(name, getattr(pool, name)) for name in PLAN}
    if pool.called_off_at or not differences(pool, changes):
        return 0
    return (
        0 if is_over(new["ends_at"], new["starts_at"], timezone.now()) else concerned(pool).count()
    )


def differences(pool: Pool, changes: Mapping[str, Any]) -> list[str]:
    def shown(value: datetime | str | None) -> str:
        return printed(value, pool.zone) if isinstance(value, datetime) else value or "none"

    changed = {name for name, value in changes.items() if value != getattr(pool, name, value)}
    lines = [
        f"{label}: {shown(getattr(pool, name))} → {shown(changes[name])}"
        for name, label in PLAN.items()
        if name in changed
    ]
    if pool.is_event and "starts_at" in changed:
        kept = [name for name in DEADLINES if getattr(pool, name) and name not in changed]
        lines += [f"{DEADLINES[name]} {shown(getattr(pool, name))}" for name in kept]
    return lines


def with_length_kept(pool: Pool, changes: Mapping[str, Any]) -> dict[str, Any]:
    """For a command or a request that gives a new start and says nothing of the end."""
    if changes.get("starts_at") and pool.starts_at and pool.ends_at:
        return {"ends_at": changes["starts_at"] + (pool.ends_at - pool.starts_at), **changes}
    return dict(changes)
