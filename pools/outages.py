"""An outage of Dibs's does not use up the time that a person has for an offer or a hold.

A press carries no date, and Telegram drops it after 150 s, so Dibs cannot tell afterwards who
answered in time. Everyone whose deadline fell in the outage therefore gets the lost time again.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pools.kit import clock
from pools.models import Uptime

# How often a process that takes in updates says so.
NOTE_SECONDS = 1.0
# A longer gap between two such notes is an outage.
LONGEST_GAP = timedelta(seconds=4)
# Outages that are closer together than this count as one, since no sweep may have run in between.
BRIEF_RETURN = timedelta(seconds=10)
# Telegram doubles its wait between tries of a webhook. So it comes back within about the length of
# the outage, and never takes longer than two minutes.
MARGIN = timedelta(seconds=5)
LONGEST_REDELIVERY = timedelta(minutes=2)


@dataclass(frozen=True)
class Outage:
    start: datetime
    end: datetime

    def time_to_give_back(self, full_time: timedelta) -> timedelta:
        """It counts from the end of the outage. `full_time` is what a new offer or hold gets."""
        return min(self.end - self.start + MARGIN, max(full_time, LONGEST_REDELIVERY))


def note_listening() -> None:
    """Say that this process is taking in updates now."""
    now = clock.now()
    row, _ = Uptime.objects.get_or_create(pk=1, defaults={"listening_at": now})
    # Of several processes, about one a second needs to write.
    if abs(now - row.listening_at).total_seconds() > NOTE_SECONDS / 2:
        outage = _latest(row, now)
        span = {"down_since": outage.start, "back_at": outage.end} if outage else {}
        Uptime.objects.filter(listening_at=row.listening_at).update(listening_at=now, **span)


def listened_until(now: datetime) -> datetime:
    """A press that was made after this time may still be waiting at Telegram."""
    return min([now, *Uptime.objects.values_list("listening_at", flat=True)])


def latest(now: datetime) -> Outage | None:
    """An outage that is still going on is given as ending now."""
    row = Uptime.objects.first()
    return _latest(row, now) if row else None


def _latest(row: Uptime, now: datetime) -> Outage | None:
    last = Outage(row.down_since, row.back_at) if row.down_since and row.back_at else None
    if now - row.listening_at <= LONGEST_GAP:
        return last
    goes_on = last and row.listening_at - last.end < BRIEF_RETURN
    return Outage(last.start if last and goes_on else row.listening_at, now)
