"""Adding up a series of 429s. A call that gets through between two does not end the series."""

from datetime import datetime, timedelta

from bot.models import Flood

# A series is over once sending has been free for this long.
CALM = timedelta(minutes=1)


def note_wait(now: datetime, until: datetime) -> None:
    """The caller has locked the pace row."""
    flood = Flood.objects.filter(until__gt=now - CALM).first() or Flood(pk=1, until=now)
    # The calls that were in flight together are all told of the same wait.
    if until > flood.until:
        flood.waited += until - max(flood.until, now)
        flood.until = until
        flood.save()
