"""When an event's reminders are due, and for whom."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet

from pools.events.times import before
from pools.models import Claim, Event, Pool

# "Only just" is the last tenth of the sign-up before a reminder, and at most this long.
LONGEST_JUST_NOW = timedelta(minutes=15)


def due_lead(pool: Pool, now: datetime) -> int | None:
    """The reminder to go now, as its seconds before the start. It replaces any earlier one."""
    if not pool.starts_at or now >= pool.starts_at or pool.called_off_at:
        return None
    due = (lead for lead in pool.remind_seconds if before(pool.starts_at, lead, pool.zone) <= now)
    lead: int | None = min(due, default=None)
    # News of a change has just told them all the same.
    return None if lead and pool.revised_at and pool.revised_at > _cutoff(pool, lead) else lead


def to_remind(pool: Pool, lead: int) -> QuerySet[Claim]:
    """Those who hold a seat, unless they have only just got it."""
    granted = Event.objects.filter(claim=OuterRef("pk"), kind=Event.Kind.GRANTED)
    lately = granted.filter(at__gt=_cutoff(pool, lead))
    return pool.claims.filter(~Exists(lately), state=Claim.State.GRANTED)


def _cutoff(pool: Pool, lead: int) -> datetime:
    assert pool.starts_at
    due = before(pool.starts_at, lead, pool.zone)
    sign_up = max(due - max(pool.created_at, pool.opens_at or pool.created_at), timedelta())
    return due - min(sign_up / 10, LONGEST_JUST_NOW)
