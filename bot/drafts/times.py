"""Times as people type them, in their own language.

dateparser reads the day. It drops or misreads an hour that has no colon, and says nothing, so the
hour is taken out first, and a text whose hour cannot be found is asked for again.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from pools.kit.localtime import in_zone, on_wall_clock

DAY = timedelta(days=1)
FURTHEST = timedelta(days=3 * 365)
LONGEST_TEXT = 80

_AT = r"(?:\b(?:at|в|о|об|um|às|as|a las?|jam|pukul|ساعت)\s+)"
_HOUR = r"(?<![\d./:-])(?P<hour>\d\d?)"
_HALF = r"\s*(?P<half>[ap]\.?m\b\.?|утра|ранку|дня|вечера|вечора)"
_UNIT = r"(?:\s*(?:uhr|h|ч|час\w*|horas?)\b)?"
_CLOCKS = [
    rf"{_AT}?{_HOUR}:(?P<minute>\d\d)(?:{_HALF})?{_UNIT}",
    rf"{_AT}{_HOUR}(?:[.h](?P<minute>\d\d))?(?![\d./])(?:{_HALF})?{_UNIT}",
    rf"{_HOUR}(?:\.(?P<minute>\d\d))?\s*(?:uhr\b|(?P<half>[ap]\.?m\b\.?))",
    # After a day, 18.30 is an hour. Alone it could be a day.
    rf"(?<=\S)\s+{_HOUR}(?:[.h](?P<minute>\d\d)|h)$",
]
_LATE = re.compile(
    "evening|night|noon|abend|mittag|nacht|tarde|noche|noite|sore|malam|веч|ноч|днём|عصر|شب|ظهر"
)
# From one hour to another, but not the hyphens of 2027-03-26.
_RANGE = re.compile(r"(?<![\d-])\d\d?(?::\d\d)?\s*[-–—]\s*\d\d?(?![\d-])")
_MORNING = ("a", "у", "р")
# A time that is counted from now keeps these microseconds, and a date does not.
_MARK = 123


def readings(text: str, language: str, zone: ZoneInfo, now: datetime) -> list[datetime]:
    """The times that it may mean, which can be past. Raises Refused for an hour that is skipped."""
    text = "".join(str(unicodedata.decimal(c, c)) for c in text.lower().strip())
    wall = on_wall_clock(now, zone)
    if len(text) > LONGEST_TEXT or not (found := _clock_in(text)):
        return []
    clocks, rest = found
    if _clock_in(rest) or _RANGE.search(text):
        return []
    walls = sorted(
        {datetime.combine(day, at) for at in clocks for day in _days(rest, language, wall, at)}
    )
    return [in_zone(each, zone) for each in walls if abs(each - wall) < FURTHEST]


def from_now(text: str, language: str, zone: ZoneInfo, now: datetime) -> datetime | None:
    """For a text such as "in 3 days". Whole days keep the hour when the clocks change."""
    if (
        len(text) > LONGEST_TEXT
        or text.rstrip()[-1:].isdigit()
        or readings(text, language, zone, now)
    ):
        return None
    if _RANGE.search(text) or re.search(r"\d\s*[ap]\.?m\b", text.lower()):
        return None
    wall = on_wall_clock(now, zone).replace(microsecond=_MARK)
    then = _parse(text, language, wall, PARSERS=["relative-time"])
    if not then or then.microsecond != _MARK or abs(lapse := then - wall) > FURTHEST:
        return None
    return now + lapse if lapse % DAY else then.replace(microsecond=0, tzinfo=zone)


def _clock_in(text: str) -> tuple[list[time], str] | None:
    """The times of day that it may mean, and the rest of the text."""
    if not (found := next(filter(None, (re.search(each, text) for each in _CLOCKS)), None)):
        return None
    hour, minute, half = (
        int(found["hour"]),
        int(found["minute"] or 0),
        found.groupdict().get("half"),
    )
    rest = f"{text[: found.start()]} {text[found.end() :]}".strip(" ,")
    if half and hour <= 12:
        hours = [hour % 12 + (0 if half.startswith(_MORNING) else 12)]
    else:
        # "At 7" can be either, and so can "7:00" beside a word for the evening.
        is_loose = not found["minute"] or _LATE.search(rest)
        hours = [hour, hour + 12] if 0 < hour < 12 and is_loose else [hour]
    return ([time(each, minute) for each in hours], rest) if hour < 24 and minute < 60 else None


def _days(text: str, language: str, wall: datetime, clock: time) -> list[date]:
    first = wall if clock > wall.time() else wall + DAY
    if not text:
        return [first.date()]
    with suppress(ValueError):
        return [date.fromisoformat(text)]
    if counted := _parse(text, language, wall, PARSERS=["relative-time"]):
        return [counted.date()]
    # In English, 3/4 is March or April according to the country.
    orders = ("DMY", "MDY") if language == "en" and "." not in text else ("DMY",)
    text = re.sub(r"(?<=\d)\.(?=\d)", "/", text).removesuffix(".")
    # It looks for the first such day after its base.
    base = datetime.combine(first - DAY, time(12))
    days = (_parse(text, language, base, PARSERS=["absolute-time"], DATE_ORDER=o) for o in orders)
    return [day.date() for day in days if day]


def _parse(text: str, language: str, base: datetime, **options: Any) -> datetime | None:
    # It is slow to load, and most processes never read a time.
    from dateparser.date import DateDataParser

    settings: Any = {"RELATIVE_BASE": base, "PREFER_DATES_FROM": "future", "TIMEZONE": "UTC"}
    languages = list(dict.fromkeys([language[:2], "en"]))
    parser = DateDataParser(languages, use_given_order=True, settings=settings | options)
    found = parser.get_date_data(text).date_obj
    # A zone in the text would be one more thing to get wrong.
    return found if found and not found.tzinfo else None
