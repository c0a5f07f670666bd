"""A pool's times, and moving them together on the wall clock."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from pools.kit.localtime import on_wall_clock

DAY = timedelta(days=1)
# Pairs of times that must come in this order.
_ORDER = (("opens_at", "closes_at"), ("opens_at", "starts_at"), ("starts_at", "ends_at"))


def instant(wall: datetime, zone: ZoneInfo) -> datetime:
    """As RFC 5545 reads it: a skipped 02:30 is 03:30, and a repeated one is the first."""
    return wall.replace(tzinfo=zone, fold=0).astimezone(UTC)


def offset_of(at: datetime | None, occurrence: datetime, zone: ZoneInfo) -> float | None:
    return (on_wall_clock(at, zone) - occurrence).total_seconds() if at else None


def times_at(
    occurrence: datetime, offsets: Mapping[str, float | None], zone: ZoneInfo
) -> dict[str, datetime]:
    """Those of a series' date. A time that it lacks is left out."""
    walls = {n: occurrence + timedelta(seconds=s) for n, s in offsets.items() if s is not None}
    times = {name: instant(wall, zone) for name, wall in walls.items()}
    if any(times[a] >= times[b] for a, b in _ORDER if a in times and b in times):
        # A skipped hour has pushed one past the next, so they keep their distances instead.
        return {n: times["starts_at"] + (wall - walls["starts_at"]) for n, wall in walls.items()}
    return times


def before(start: datetime, seconds: int, zone: ZoneInfo) -> datetime:
    """Whole days are counted on the wall clock, so a reminder keeps its hour when that changes."""
    lead = timedelta(seconds=seconds)
    return start - lead if lead % DAY else instant(on_wall_clock(start, zone) - lead, zone)


def printed(at: datetime, zone: ZoneInfo) -> str:
    return f"{at.astimezone(zone):%a %Y-%m-%d %H:%M %Z}"
