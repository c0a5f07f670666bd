"""The days of an event at whose door each pass works once a day."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo

from pools.models import Pool

# A night belongs to the day on which it began, so the door's day changes in the morning.
DAY_CHANGES_AT = timedelta(hours=6)
# A door may well open this long before the start.
EARLY = timedelta(hours=3)


@dataclass(frozen=True)
class Days:
    first: date
    last: date
    zone: tzinfo
    # When a day begins, on the wall clock. A negative time is one on the evening before.
    changes_at: timedelta

    def at(self, moment: datetime) -> date:
        """The door works at any time, so a moment outside the event counts for its nearest day."""
        return min(max(_day(moment, self.zone, self.changes_at), self.first), self.last)

    def all(self) -> list[date]:
        return [self.first + timedelta(days=n) for n in range((self.last - self.first).days + 1)]


def days_of(pool: Pool) -> Days | None:
    """None unless the pool lets each pass in once a day, and lasts several days."""
    if not (pool.daily_entry and pool.starts_at and pool.kind.end):
        return None
    start = pool.starts_at.astimezone(pool.zone)
    clock = timedelta(hours=start.hour, minutes=start.minute)
    # If the event starts at dawn, those who come early on a later day must not count for the night.
    changes_at = min(DAY_CHANGES_AT, clock - EARLY) if clock else DAY_CHANGES_AT
    last = _day(pool.kind.end - timedelta(seconds=1), pool.zone, changes_at)
    return Days(start.date(), last, pool.zone, changes_at) if last > start.date() else None


def _day(moment: datetime, zone: tzinfo, changes_at: timedelta) -> date:
    return (moment.astimezone(zone).replace(tzinfo=None) - changes_at).date()
