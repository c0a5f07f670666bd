"""Times as people give them: on the wall clock of a pool's zone."""

from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from pools.kit.errors import Refused


class Day(datetime):
    """A day that was given with no hour. Where that makes no difference, it is its midnight."""


def parse_time(text: str) -> datetime:
    try:
        return Day.combine(date.fromisoformat(text), time())
    except ValueError:
        return datetime.fromisoformat(text)


def in_zone(moment: datetime, zone: ZoneInfo) -> datetime:
    """Read a time without an offset on the zone's clock, refusing one that it skips or repeats."""
    # Converting a time in the calendar's first or last year can overflow.
    if not MINYEAR < moment.year < MAXYEAR:
        raise Refused(f"The year {moment.year} is out of range.")
    if moment.tzinfo:
        return moment.astimezone(UTC)
    moment = datetime.combine(moment.date(), moment.time())
    earlier, later = (moment.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if earlier != later:
        problem = "does not exist" if earlier > later else "happens twice"
        raise Refused(
            f"{moment:%Y-%m-%d %H:%M} {problem} in {zone.key}, because the clocks change then. "
            "Choose another time."
        )
    return earlier


def on_wall_clock(moment: datetime, zone: ZoneInfo) -> datetime:
    return moment.astimezone(zone).replace(tzinfo=None)


@cache
def zone_names() -> set[str]:
    return available_timezones() - {"localtime", "Factory"}
