"""Changing an event's time or place, which is told to everybody who has a claim in it."""

from collections.abc import Collection, Mapping
from copy import copy
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from pools.books import Books
from pools.events.times import printed
from pools.models import Claim, Pool

# By field, what a preview calls it.
PLAN = {"starts_at": "Start", "ends_at": "End", "place": "Place"}
# A new start does not take these along, which is easily overlooked.
DEADLINES = {"closes_at": "Sign-up still closes", "cancel_until": "Cancelling still ends"}


def note_changes(books: Books, changed: Collection[str]) -> None:
    """Call it once they are saved. A new revision is what has people told."""
    pool = books.pool
    if PLAN.keys() & changed:
        pool.revision, pool.revised_at = pool.revision + 1, books.now
        pool.save(update_fields=["revision", "revised_at"])
    if {"starts_at", "closes_at"}.intersection(changed) and (end := pool.kind.waitlist_end):
        pool.claims.filter(state=Claim.State.OFFERED, expires_at__gt=end).update(expires_at=end)
        # The waitlist may have ended, and now goes on.
        books.slots_came_free = True


def concerned(pool: Pool) -> QuerySet[Claim]:
    return pool.claims.filter(state__in=Claim.LIVE)


def count_to_tell(pool: Pool, changes: Mapping[str, Any]) -> int:
    """How many people these changes concern. Putting a past event's record right concerns none."""
    if pool.called_off_at or not differences(pool, changes):
        return 0
    changed = copy(pool)
    vars(changed).update(changes)
    is_news = changed.is_event and not changed.is_over(timezone.now())
    return concerned(pool).count() if is_news else 0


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
