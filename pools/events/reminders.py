"""When an event's reminders are due, and for whom."""

from datetime import datetime, time, timedelta

from django.db.models import Exists, OuterRef, QuerySet

from pools.events.times import before, instant, wall_time
from pools.models import Claim, Event, Pool

# Someone who has only just got their seat needs no reminder. That means within the last tenth of
# the time for which sign-up has been open, and at most this long.
LONGEST_JUST_NOW = timedelta(minutes=15)
# An event of whole days starts at midnight, when nobody wants a message.
MORNING = time(9)


def reminded_of(pool: Pool) -> datetime:
    """The moment from which reminders are counted back, and after which none goes."""
    assert pool.starts_at
    morning = datetime.combine(wall_time(pool, "starts_at"), MORNING)
    return instant(morning, pool.zone) if pool.all_day else pool.starts_at


def due_lead(pool: Pool, now: datetime) -> int | None:
    """The reminder to go now, as its seconds before the start. It replaces any earlier one."""
    if not pool.starts_at or now >= (start := reminded_of(pool)) or pool.called_off_at:
        return None
    due = (lead for lead in pool.remind_seconds if before(start, lead, pool.zone) <= now)
    lead: int | None = min(due, default=None)
    # The news of a change has all that a reminder has, so one that has just gone replaces it.
    return None if lead and pool.revised_at and pool.revised_at > _cutoff(pool, lead) else lead


def to_remind(pool: Pool, lead: int) -> QuerySet[Claim]:
    """Those who hold a seat, unless they have only just got it."""
    granted = Event.objects.filter(claim=OuterRef("pk"), kind=Event.Kind.GRANTED)
    lately = granted.filter(at__gt=_cutoff(pool, lead))
    return pool.claims.filter(~Exists(lately), state=Claim.State.GRANTED)


def _cutoff(pool: Pool, lead: int) -> datetime:
    due = before(reminded_of(pool), lead, pool.zone)
    sign_up = max(due - max(pool.created_at, pool.opens_at or pool.created_at), timedelta())
    return due - min(sign_up / 10, LONGEST_JUST_NOW)
