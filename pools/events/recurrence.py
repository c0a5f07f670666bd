"""A series' RRULE: reading it, the times that it gives, moving it, and saying it in plain words.

All times here are on the wall clock, with no zone.
"""

import calendar
import re
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import chain, islice, takewhile
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr
from django.core.exceptions import ValidationError
from django.utils.text import Truncator, get_text_list

from pools.kit.errors import Refused
from pools.kit.localtime import on_wall_clock

MAX_LENGTH = 200
EXAMPLE = "FREQ=WEEKLY or FREQ=MONTHLY;BYDAY=1TU;COUNT=6"
WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
# The rules that the admin offers whatever day the event is on.
USUAL = {
    "FREQ=DAILY": "Every day",
    "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR": "Every day from Monday to Friday",
    "FREQ=WEEKLY": "Every week",
    "FREQ=WEEKLY;INTERVAL=2": "Every two weeks",
    "FREQ=MONTHLY": "Every month, on the same date",
    "FREQ=YEARLY": "Every year",
}
_ORDINALS = {"1": "first", "2": "second", "3": "third", "4": "fourth", "-1": "last"}

_LIMITS = ("COUNT", "UNTIL")
_ALWAYS = ("FREQ", "INTERVAL", "WKST", *_LIMITS)
_BY_DAYS = ("BYDAY", "BYMONTH", "BYHOUR", "BYMINUTE")
# The parts that each frequency takes. With others, dateutil can search for hours for a date that
# never comes.
_PARTS = {
    "MINUTELY": (),
    "HOURLY": (),
    "DAILY": (*_BY_DAYS, "BYSETPOS"),
    "WEEKLY": _BY_DAYS,
    "MONTHLY": (*_BY_DAYS, "BYMONTHDAY", "BYSETPOS"),
    "YEARLY": (*_BY_DAYS, "BYMONTHDAY", "BYSETPOS", "BYYEARDAY", "BYWEEKNO"),
}
_PERIODS = {
    "MINUTELY": timedelta(minutes=1),
    "HOURLY": timedelta(hours=1),
    "DAILY": timedelta(days=1),
    "WEEKLY": timedelta(weeks=1),
}
_RANGES = {
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTH": (1, 12),
    "BYMONTHDAY": (1, 31),
    "BYWEEKNO": (1, 53),
    "BYYEARDAY": (1, 366),
    "BYSETPOS": (1, 366),
}
# A minus sign counts from the end of the month or year, which these parts cannot do.
_UNSIGNED = ("BYMINUTE", "BYHOUR", "BYMONTH")
# An endless rule stops here, because near the calendar's end a zone's offset would overflow.
_NEVER = "90000101"
_PART = "[A-Z]+=[A-Z0-9,+-]+"
_UNTIL = re.compile(r"[2-8][0-9]{7}(T[0-9]{6}Z?)?")

Parts = dict[str, str]


def read(text: str) -> str:
    """The rule as it is stored. Raises ValidationError, which names the part that is wrong."""
    rule = "".join(text.split()).upper().removeprefix("RRULE:").strip(";")
    try:
        _check(rule)
    except ValueError as error:
        raise refusal(text, str(error).removesuffix(".")) from None
    return rule


def refusal(rule: str, cause: str) -> ValidationError:
    quoted = Truncator(rule).chars(60)
    return ValidationError({"repeat": f"“{quoted}”: {cause}. Give an RRULE such as {EXAMPLE}."})


def occurrences(
    rule: str, first: datetime, zone: ZoneInfo, counted: int = 0, since: datetime | None = None
) -> Iterator[datetime]:
    """The times from `first` on. As in RFC 5545, that is one even if the rule would not give it.

    COUNT is for a whole series, of which `counted` dates came before `first`. With `since`, times
    before that may be left out.
    """
    if not rule:
        return iter(())
    parts = _parts(rule)
    last = _last(parts.get("UNTIL", _NEVER), zone)
    every = chain([first], (at for at in _expand(rule, _start(parts, first, since)) if at > first))
    left = max(int(parts["COUNT"]) - counted, 0) if "COUNT" in parts else None
    return islice(takewhile(lambda at: at.replace(microsecond=0) <= last, every), left)


def _start(parts: Parts, first: datetime, since: datetime | None) -> datetime:
    """Begun a whole number of periods later, a rule gives the same times from there on.

    Months and years differ in length, but are few. A rule with a COUNT has to be counted.
    """
    if not since or since <= first or "COUNT" in parts or parts["FREQ"] not in _PERIODS:
        return first
    period = _PERIODS[parts["FREQ"]] * int(parts.get("INTERVAL", 1))
    return first + (since - first) // period * period


def gives(rule: str, at: datetime) -> bool:
    """Whether the rule, begun at this time, gives that very time."""
    return next(_expand(rule, at), None) == at


def endless(rule: str) -> str:
    return rule and _joined({n: value for n, value in _parts(rule).items() if n not in _LIMITS})


def until(rule: str, last: datetime) -> str:
    """The rule with its UNTIL, if it has one, on this time."""
    parts = _parts(rule)
    if "UNTIL" in parts:
        parts["UNTIL"] = f"{last:%Y%m%dT%H%M%S}"
    return _joined(parts)


def part_with_hours(rule: str) -> str:
    """The part by which the rule itself says at what hours its dates are, if it has one."""
    return next((p for p in ("HOURLY", "MINUTELY", "BYHOUR", "BYMINUTE") if p in rule), "")


def period_of(rule: str, at: datetime) -> tuple[object, ...] | None:
    """The week or month of this time, for a rule that gives one date a week or a month."""
    parts = _parts(rule)
    if "," in rule:
        return None
    if parts.get("FREQ") == "WEEKLY":
        return ("week", *at.isocalendar()[:2])
    is_weekly = parts.get("BYDAY") in WEEKDAYS and not parts.keys() & {"BYSETPOS", "BYMONTHDAY"}
    return (
        ("month", at.year, at.month) if parts.get("FREQ") == "MONTHLY" and not is_weekly else None
    )


def on_the_same_weekday(first: datetime, *, from_the_end: bool = False) -> str:
    return f"FREQ=MONTHLY;BYDAY={_weekday_in_month(first, from_the_end)}"


def daily_at(weekdays: Collection[str], times: Sequence[time]) -> str:
    """The rule of time slots. BYHOUR and BYMINUTE give every pair, so BYSETPOS picks these."""
    hours, minutes = sorted({at.hour for at in times}), sorted({at.minute for at in times})
    pairs = [time(hour, minute) for hour in hours for minute in minutes]
    positions = [pairs.index(at) + 1 for at in times] if len(pairs) > len(times) else []
    parts: dict[str, Sequence[object]] = {
        "FREQ": ["DAILY"],
        "BYDAY": [day for day in WEEKDAYS if day in weekdays],
        "BYHOUR": hours,
        "BYMINUTE": minutes,
        "BYSETPOS": positions,
    }
    return _joined({name: ",".join(map(str, values)) for name, values in parts.items() if values})


def days_and_times(rule: str) -> tuple[list[str], list[time]]:
    """What `daily_at` was given. Both are empty for a rule of another shape."""
    parts = _parts(endless(rule))
    if parts.pop("FREQ", "") != "DAILY" or parts.keys() - {"BYSETPOS"} != {
        "BYDAY",
        "BYHOUR",
        "BYMINUTE",
    }:
        return [], []
    day = datetime.combine(date(2001, 1, 1), time())
    times = _expand(_joined(parts | {"FREQ": "DAILY", "BYDAY": WEEKDAYS[day.weekday()]}), day)
    return parts["BYDAY"].split(","), [
        at.time() for at in takewhile((day + timedelta(1)).__gt__, times)
    ]


def moved(rule: str, old: datetime, new: datetime) -> str:
    """The rule that a series has once its date `old`, and all later ones, move to `new`."""
    if gives(rule, new):
        return rule
    parts, days = _parts(rule), (new.date() - old.date()).days
    for name, by in (("BYHOUR", new.hour - old.hour), ("BYMINUTE", new.minute - old.minute)):
        if name in parts:
            parts[name] = ",".join(str(int(each) + by) for each in parts[name].split(","))
    if days:
        parts |= _days_moved(parts, new, days)
    try:
        if gives(result := read(_joined(parts)), new):
            return result
    except ValidationError:
        pass
    raise Refused(
        f"The rule {rule} cannot follow to {new:%Y-%m-%d %H:%M}. Move this date alone, and give "
        "the series a new rule."
    )


def in_words(rule: str) -> str:
    """The rule itself, if it is too unusual to say."""
    parts = _parts(rule)
    count, last, days = parts.pop("COUNT", ""), parts.pop("UNTIL", ""), parts.get("BYDAY", "")
    rest = _joined({name: value for name, value in parts.items() if name != "BYDAY"})
    words = USUAL.get(_joined(parts))
    if not words and rest in USUAL and set(days.split(",")) <= set(WEEKDAYS) and "WEEKLY" in rest:
        words = f"{USUAL[rest]}, on {get_text_list([*map(_day_name, days.split(','))], 'and')}"
    if rest == "FREQ=MONTHLY" and days[:-2] in _ORDINALS:
        words = f"Every month, on the {_ORDINALS[days[:-2]]} {_day_name(days[-2:])}"
    weekdays, times = days_and_times(rule)
    if times:
        on = "FREQ=DAILY" if len(set(weekdays)) == 7 else f"FREQ=WEEKLY;BYDAY={days}"
        words = f"{in_words(on)}, at {get_text_list([f'{at:%H:%M}' for at in times], 'and')}"
    if not words:
        return rule
    if last:
        return f"{words}, until {last[:4]}-{last[4:6]}-{last[6:8]}"
    return f"{words}, {count} times" if count else words


def _expand(rule: str, first: datetime) -> Iterator[datetime]:
    """Ask dateutil, in a form in which it agrees with RFC 5545."""
    parts = _parts(endless(rule))
    days = parts["BYDAY"].split(",") if "BYDAY" in parts else []
    if set(days) - set(WEEKDAYS):
        # Of 1TU,FR it would keep only the days that are both, so each Friday gets its number.
        numbers = range(1, _most_weeks(parts) + 1)
        days = [
            d
            for day in days
            for d in ([f"{n}{day}" for n in numbers] if day in WEEKDAYS else [day])
        ]
        parts["BYDAY"] = ",".join(days)
    if "BYWEEKNO" in parts and not parts.keys() & {"BYDAY", "BYMONTHDAY", "BYYEARDAY"}:
        # It would give all seven days, but what a rule leaves open is taken from the start.
        parts["BYDAY"] = WEEKDAYS[first.weekday()]
    times = rrulestr(_joined(parts), dtstart=first)
    return (at.replace(microsecond=first.microsecond) for at in times)


def _days_moved(parts: Parts, new: datetime, days: int) -> Parts:
    def turned(weekday: str) -> str:
        return WEEKDAYS[(WEEKDAYS.index(weekday) + days) % 7]

    changed, weekdays = {}, parts.get("BYDAY", "").split(",")
    if len(weekdays) == 1 and weekdays[0][:-2] and _most_weeks(parts) == 5:
        changed["BYDAY"] = _weekday_in_month(new, weekdays[0].startswith("-"))
    elif "BYDAY" in parts:
        changed["BYDAY"] = ",".join(day[:-2] + turned(day[-2:]) for day in weekdays)
    if len(weekdays) > 1 and parts["FREQ"] == "WEEKLY" and "INTERVAL" in parts:
        # The days of one week must stay in one week, or some would fall into a week that is off.
        changed["WKST"] = turned(parts.get("WKST", "MO"))
    if re.fullmatch(r"[+-]?[0-9]+", day := parts.get("BYMONTHDAY", "")):
        from_the_end = new.day - calendar.monthrange(new.year, new.month)[1] - 1
        changed["BYMONTHDAY"] = str(from_the_end if int(day) < 0 else new.day)
    if parts["FREQ"] == "YEARLY" and parts.get("BYMONTH", "").isdigit():
        changed["BYMONTH"] = str(new.month)
    return changed


def _weekday_in_month(at: datetime, from_the_end: bool) -> str:
    """Such as 2TU. Few months have a fifth Tuesday, so that is taken as the last."""
    week, is_last = (at.day - 1) // 7 + 1, (at + timedelta(days=7)).month != at.month
    return f"{-1 if week == 5 or (from_the_end and is_last) else week}{WEEKDAYS[at.weekday()]}"


def _numbers(parts: Parts, name: str, default: int) -> list[int]:
    return sorted({int(each) for each in parts.get(name, str(default)).split(",")})


def _day_name(weekday: str) -> str:
    return calendar.day_name[WEEKDAYS.index(weekday)]


def _most_weeks(parts: Parts) -> int:
    """A number in BYDAY counts within the year, unless the rule goes by months."""
    return 53 if parts["FREQ"] == "YEARLY" and "BYMONTH" not in parts else 5


def _parts(rule: str) -> Parts:
    return {name: value for name, _, value in (part.partition("=") for part in rule.split(";"))}


def _joined(parts: Parts) -> str:
    return ";".join(map("=".join, parts.items()))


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
    if [name for name in parts if name.startswith("BY")] == ["BYSETPOS"]:
        raise ValueError("BYSETPOS needs another BY part to choose from")
    _check_weekdays(parts)
    _check_numbers(parts)
    if frequency == "DAILY" and "BYSETPOS" in parts:
        count = len(_numbers(parts, "BYHOUR", 0)) * len(_numbers(parts, "BYMINUTE", 0))
        if any(abs(position) > count for position in _numbers(parts, "BYSETPOS", 1)):
            raise ValueError(f"A number in BYSETPOS must be from 1 to {count}, the times of a day")
    if "UNTIL" in parts and "COUNT" in parts:
        raise ValueError("Give COUNT or UNTIL, not both")
    try:
        if not _UNTIL.fullmatch(last := parts.get("UNTIL", "20000101")):
            raise ValueError
        datetime.fromisoformat(last)
    except ValueError:
        why = "UNTIL must be a day such as 20271231, or a time such as 20271231T180000Z"
        raise ValueError(why) from None


def _check_weekdays(parts: Parts) -> None:
    if parts.get("WKST", "MO") not in WEEKDAYS:
        raise ValueError(f"WKST must be one of {', '.join(WEEKDAYS)}")
    for day in parts.get("BYDAY", "MO").split(","):
        if not re.fullmatch(rf"([+-]?[0-9]+)?({'|'.join(WEEKDAYS)})", day):
            raise ValueError("BYDAY takes weekdays such as TU, 1TU or -1TU")
        if day[:-2] and (parts["FREQ"] not in ("MONTHLY", "YEARLY") or "BYWEEKNO" in parts):
            other = "BYWEEKNO" if "BYWEEKNO" in parts else f"FREQ={parts['FREQ']}"
            raise ValueError(f"A number in BYDAY, as in {day}, does not go with {other}")
        if day[:-2] and not 1 <= abs(int(day[:-2])) <= _most_weeks(parts):
            raise ValueError(f"A number in BYDAY must be from 1 to {_most_weeks(parts)}")


def _check_numbers(parts: Parts) -> None:
    for name in parts.keys() & {"INTERVAL", "COUNT"}:
        if not re.fullmatch(r"[1-9][0-9]{0,3}", parts[name]):
            raise ValueError(f"{name} must be a number from 1 to 9999")
    for name, (low, high) in _RANGES.items():
        number = "[0-9]+" if name in _UNSIGNED else "[+-]?[0-9]+"
        for each in parts[name].split(",") if name in parts else ():
            if not (re.fullmatch(number, each) and low <= abs(int(each)) <= high):
                raise ValueError(f"A number in {name} must be from {low} to {high}")


def _last(until: str, zone: ZoneInfo) -> datetime:
    """An UNTIL that is a day includes the whole of that day."""
    last = datetime.fromisoformat(until if "T" in until else f"{until}T235959")
    return on_wall_clock(last, zone) if last.tzinfo == UTC else last
