"""An event's times belong to its start, and move with it on the wall clock.

An event of whole days starts at the midnight before its first day, and ends at the midnight after
its last.
"""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError

from pools.errors import Refused
from pools.fields import TIMES
from pools.kit.localtime import Day, in_zone, on_wall_clock
from pools.models import Pool
from pools.validators import validate_time_zone

DAY = timedelta(days=1)
# Pairs of times that must come in this order.
_ORDER = (("opens_at", "closes_at"), ("opens_at", "starts_at"), ("starts_at", "ends_at"))

# For each time, the seconds on the wall clock from the start, or None if the event lacks it.
Offsets = dict[str, float | None]


def instant(wall: datetime, zone: ZoneInfo) -> datetime:
    """As RFC 5545 reads it: a skipped 02:30 is 03:30, and a repeated one is the first."""
    return wall.replace(tzinfo=zone, fold=0).astimezone(UTC)


def midnight(day: date) -> datetime:
    return datetime.combine(day, time())


def planned_time(pool: Pool, name: str) -> datetime | None:
    """A giveaway that was drawn early still counts from the close that was planned."""
    return (pool.planned_close if name == "closes_at" else None) or getattr(pool, name)


def wall_time(pool: Pool, name: str) -> datetime:
    """Where the clocks skip midnight, a whole day begins at 01:00, which must not move with it."""
    at = planned_time(pool, name)
    assert at
    wall = on_wall_clock(at, pool.zone)
    return midnight(wall) if pool.all_day and name in ("starts_at", "ends_at") else wall


def offsets_of(pool: Pool, start: datetime) -> Offsets:
    found = {n: getattr(pool, n) and (wall_time(pool, n) - start).total_seconds() for n in TIMES}
    return found | {pool.kind.date_field: 0}


def times_at(start: datetime, offsets: Offsets, zone: ZoneInfo) -> dict[str, datetime]:
    """The times of an event that starts then on the wall clock, without those that it lacks."""
    walls = {n: start + timedelta(seconds=s) for n, s in offsets.items() if s is not None}
    times = {name: instant(wall, zone) for name, wall in walls.items()}
    if any(times[a] >= times[b] for a, b in _ORDER if a in times and b in times):
        # A skipped hour has pushed one past the next, so they keep their distances instead.
        return {name: instant(start, zone) + (wall - start) for name, wall in walls.items()}
    return times


def read_times(given: Mapping[str, Any], pool: Pool | None = None) -> dict[str, Any]:
    """The settings of a new pool, or the changes to `pool`, with their times placed in its zone.

    Days with no hour make an event of whole days, of which the last is included. But a new day
    alone keeps the hour of an event that has one.
    """
    values, current = dict(given), pool or Pool()
    zone, start, end = _zone(current, given), given.get("starts_at"), given.get("ends_at")
    if start and "all_day" not in given:
        keeps_hour = current.starts_at and not current.all_day and not isinstance(end, Day)
        if isinstance(start, Day) and keeps_hour:
            values["starts_at"] = datetime.combine(start, wall_time(current, "starts_at").time())
        elif isinstance(start, Day) and (not end or isinstance(end, Day)):
            values["all_day"] = True
        elif current.all_day and not _is_midnight(read_time("starts_at", start, zone), zone):
            values["all_day"] = False
    values |= {name: read_time(name, values[name], zone) for name in TIMES if values.get(name)}
    return values if pool else complete(current, values)


def read_time(name: str, value: datetime, zone: ZoneInfo) -> datetime:
    try:
        if not isinstance(value, Day):
            return in_zone(value, zone)
        # Noon exists on every day, so this refuses only a year that is out of range.
        in_zone(value.replace(hour=12), zone)
    except Refused as refusal:
        raise ValidationError({name: str(refusal)}) from None
    return instant(midnight(value + DAY if name == "ends_at" else value), zone)


def complete(pool: Pool, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes, and new values for the times that follow the start and are not among them."""
    if not (start := changes.get("starts_at", pool.starts_at)):
        return {"all_day": False, **changes} if pool.all_day else dict(changes)
    zone, all_day = _zone(pool, changes), changes.get("all_day", pool.all_day)
    whole = dict(changes)
    if all_day:
        # In another zone it stays on the same days.
        day = start.astimezone(zone if "starts_at" in changes else pool.zone)
        start = whole["starts_at"] = instant(midnight(day), zone)
    try:
        if pool.starts_at and start != pool.starts_at:
            whole = _following(pool, on_wall_clock(start, zone), zone, all_day) | whole
        if all_day:
            last = (whole.get("ends_at", pool.ends_at) or start + timedelta(hours=1)).astimezone(
                UTC
            )
            last_day = (last - timedelta.resolution).astimezone(zone).date()
            whole["ends_at"] = instant(midnight(last_day + DAY), zone)
    except OverflowError:
        raise ValidationError({"starts_at": "The other times would be out of range."}) from None
    return whole


def _following(pool: Pool, start: datetime, zone: ZoneInfo, all_day: bool) -> dict[str, Any]:
    old = wall_time(pool, "starts_at")
    if all_day or pool.all_day:
        # One of the two starts has no hour, so the other times move by whole days.
        start = datetime.combine(start, old.time())
    return times_at(start, offsets_of(pool, old), zone)


def _zone(pool: Pool, changes: Mapping[str, Any]) -> ZoneInfo:
    try:
        validate_time_zone(name := changes.get("time_zone", pool.time_zone))
    except ValidationError as error:
        raise ValidationError({"time_zone": error}) from None
    return ZoneInfo(name)


def _is_midnight(at: datetime, zone: ZoneInfo) -> bool:
    return at == instant(midnight(at.astimezone(zone)), zone)


def before(start: datetime, seconds: int, zone: ZoneInfo) -> datetime:
    """Whole days are counted on the wall clock, so a reminder keeps its hour when that changes."""
    lead = timedelta(seconds=seconds)
    return start - lead if lead % DAY else instant(on_wall_clock(start, zone) - lead, zone)


def printed(at: datetime, zone: ZoneInfo, all_day: bool = False) -> str:
    return at.astimezone(zone).strftime("%a %Y-%m-%d" if all_day else "%a %Y-%m-%d %H:%M %Z")


def printed_time(pool: Pool, name: str) -> str:
    if not (at := getattr(pool, name)):
        return "none"
    if pool.all_day and name in ("starts_at", "ends_at"):
        return printed(at - timedelta(hours=12) if name == "ends_at" else at, pool.zone, True)
    return printed(at, pool.zone)
