"""A series' RRULE: reading it, saying it in plain words, and the times that it gives.

All of it is on the wall clock, with no zone.
"""

import calendar
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr
from django.core.exceptions import ValidationError
from django.utils.text import Truncator

from pools.kit.localtime import on_wall_clock

MAX_LENGTH = 200
EXAMPLE = "FREQ=WEEKLY or FREQ=MONTHLY;BYDAY=1TU;COUNT=6"
WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
# The rules that need no date to be said.
USUAL = {
    "FREQ=DAILY": "Every day",
    "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR": "Every day from Monday to Friday",
    "FREQ=WEEKLY": "Every week",
    "FREQ=WEEKLY;INTERVAL=2": "Every two weeks",
    "FREQ=MONTHLY": "Every month, on the same date",
    "FREQ=YEARLY": "Every year",
}
_ORDINALS = {"1": "first", "2": "second", "3": "third", "4": "fourth", "-1": "last"}

_ALWAYS = ("FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST")
_BY_DAYS = ("BYDAY", "BYMONTH", "BYHOUR", "BYMINUTE")
# With others, dateutil can search for hours for a date that never comes.
_PARTS = {
    "MINUTELY": (),
    "HOURLY": (),
    "DAILY": _BY_DAYS,
    "WEEKLY": _BY_DAYS,
    "MONTHLY": (*_BY_DAYS, "BYMONTHDAY", "BYSETPOS"),
    "YEARLY": (*_BY_DAYS, "BYMONTHDAY", "BYSETPOS", "BYYEARDAY", "BYWEEKNO"),
}
# Less any sign. Outside these dateutil searches for long, or fails once it comes to some month.
_RANGES = {
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTHDAY": (1, 31),
    "BYMONTH": (1, 12),
    "BYWEEKNO": (1, 53),
    "BYYEARDAY": (1, 366),
    "BYSETPOS": (1, 366),
}
# Short of the calendar's end, where an offset would overflow.
_NEVER = "90000101"
_PART = "[A-Z]+=[A-Z0-9,+-]+"
_UNTIL = re.compile(r"[2-8][0-9]{7}(T[0-9]{6}Z?)?")


def read(text: str, first: datetime, zone: ZoneInfo) -> str:
    """The rule as it is stored. Raises ValidationError unless it gives a date after the first."""
    rule = "".join(text.split()).upper().removeprefix("RRULE:").strip(";")
    try:
        _check(rule)
        if not next(after(rule, first, zone), None):
            raise ValueError("It gives no date after the first")
    except ValueError as error:
        cause = str(error).removesuffix(".")
        quoted = Truncator(text).chars(60)
        advice = f"Give an RRULE such as {EXAMPLE}."
        raise ValidationError({"repeat": f"“{quoted}”: {cause}. {advice}"}) from None
    return rule


def after(rule: str, first: datetime, zone: ZoneInfo) -> Iterator[datetime]:
    """As in RFC 5545, the first date counts towards COUNT even if the rule would not give it."""
    if not rule:
        return iter(())
    parts = _parts(rule)
    count, until = parts.pop("COUNT", ""), parts.pop("UNTIL", "")
    last = _last(until or _NEVER, zone)
    endless = rrulestr(";".join(map("=".join, parts.items())), dtstart=first)
    later = takewhile(lambda at: at <= last, (at for at in endless if at > first))
    return islice(later, int(count) - 1 if count else None)


def on_the_same_weekday(first: datetime, *, from_the_end: bool = False) -> str:
    """Monthly. Few months have a fifth Tuesday, so that is taken as the last."""
    week = (first.day - 1) // 7 + 1
    return (
        f"FREQ=MONTHLY;BYDAY={-1 if from_the_end or week == 5 else week}{WEEKDAYS[first.weekday()]}"
    )


def in_words(rule: str) -> str:
    """The rule itself, if it is none of the usual ones."""
    parts = _parts(rule)
    count, until = parts.pop("COUNT", ""), parts.pop("UNTIL", "")
    endless = ";".join(map("=".join, parts.items()))
    words = USUAL.get(endless)
    monthly = re.fullmatch(r"FREQ=MONTHLY;BYDAY=([1-4]|-1)([A-Z]{2})", endless)
    if monthly:
        day = calendar.day_name[WEEKDAYS.index(monthly[2])]
        words = f"Every month, on the {_ORDINALS[monthly[1]]} {day}"
    if not words:
        return rule
    if until:
        return f"{words}, until {until[:4]}-{until[4:6]}-{until[6:8]}"
    return f"{words}, {count} times" if count else words


def _parts(rule: str) -> dict[str, str]:
    return {name: value for name, _, value in (part.partition("=") for part in rule.split(";"))}


def _check(rule: str) -> None:
    if len(rule) > MAX_LENGTH:
        raise ValueError(f"It has more than {MAX_LENGTH} characters")
    if "DTSTART" in rule:
        raise ValueError("Leave DTSTART out, since the event's start is the first date")
    parts = _parts(rule)
    if (frequency := parts.get("FREQ", "")) not in _PARTS:
        raise ValueError(f"FREQ must be one of {', '.join(_PARTS)}")
    if not re.fullmatch(rf"{_PART}(;{_PART})*", rule) or len(parts) != rule.count("="):
        raise ValueError("Give each part once, as NAME=VALUE, with semicolons between them")
    if stray := [name for name in parts if name not in (*_ALWAYS, *_PARTS[frequency])]:
        raise ValueError(f"{stray[0]} does not go with FREQ={frequency}")
    for name in parts.keys() & {"INTERVAL", "COUNT"}:
        if not re.fullmatch(r"[1-9][0-9]{0,3}", parts[name]):
            raise ValueError(f"{name} must be a number from 1 to 9999")
    weeks = 53 if frequency == "YEARLY" and "BYMONTH" not in parts else 5
    for name, (low, high) in (_RANGES | {"BYDAY": (1, weeks)}).items():
        if not all(low <= int(n) <= high for n in re.findall(r"[0-9]+", parts.get(name, ""))):
            raise ValueError(f"A number in {name} must be from {low} to {high}")
    if "UNTIL" in parts and "COUNT" in parts:
        raise ValueError("Give COUNT or UNTIL, not both")
    if "UNTIL" in parts and not _UNTIL.fullmatch(parts["UNTIL"]):
        raise ValueError("UNTIL must be a day such as 20271231, or a time such as 20271231T180000Z")


def _last(until: str, zone: ZoneInfo) -> datetime:
    """A day includes its evening."""
    last = datetime.fromisoformat(until if "T" in until else f"{until}T235959")
    return on_wall_clock(last, zone) if last.tzinfo == UTC else last
