"""Values as they stand in a text: escaped, in the reader's language, and in their own direction."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import cache, lru_cache
from html import escape

from babel import Locale
from babel.dates import format_skeleton
from babel.numbers import format_decimal
from babel.units import format_unit
from django.utils import timezone

from bot.telegram.markup import FURTHEST_TIME, MAX_FORMATTED_TIME, units

# An isolate keeps what it holds from being reordered with the words around it. Telegram strips the
# older embedding marks.
FIRST_STRONG, LEFT_TO_RIGHT, END_ISOLATE = "\u2068", "\u2066", "\u2069"
# Telegram takes a time as a signed 32-bit number.
LAST_UNIX_TIME = 2**31 - 1
SECONDS_IN = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}

# Code, tags and addresses are matched to be passed over: a mark would become part of them.
_COMMAND = re.compile(
    r"<(?P<code>code|pre)\b.*?</(?P=code)>|<[^<>]*>|\w+://[^\s<]+"
    r"|(?P<command>(?<![\w/:.}])/[a-z0-9_]+)",
    re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Code:
    """Shown so that a tap copies it, and masked for operators who may not see codes."""

    value: str


@dataclass(frozen=True, slots=True)
class Html:
    """Text that is safe already, and is put in as it is."""

    source: str


# A datetime is shown on the clock of its own zone.
Value = str | int | datetime | timedelta | Code | Html


def as_html(value: Value, language: str) -> str:
    match value:
        case str():
            return _isolated(escape(value), language, FIRST_STRONG)
        case Html(source):
            return source
        case Code(code):
            # Outside the entity, so that what is copied is the code alone.
            return _isolated(f"<code>{escape(code)}</code>", language, LEFT_TO_RIGHT)
        case datetime():
            return _moment(value, language)
        case timedelta():
            return _duration(int(value.total_seconds()), language)
        case int():
            return _number(value, language)


# Babel takes longer over a number than Dibs does over the rest of its line.
@lru_cache(maxsize=1024)
def _number(value: int, language: str) -> str:
    return format_decimal(value, locale=locale_of(language))


def day_of(moment: datetime, zone: tzinfo, language: str) -> str:
    return format_skeleton("MMMd", moment.astimezone(zone), zone, locale=locale_of(language))


def isolate_commands(source: str, language: str) -> str:
    """Among words that run from the right, a command's slash would jump to its other end."""
    if not runs_from_the_right(language):
        return source
    upright = f"{LEFT_TO_RIGHT}{{}}{END_ISOLATE}".format
    return _COMMAND.sub(lambda found: upright(found[0]) if found["command"] else found[0], source)


@cache
def locale_of(language: str) -> Locale:
    # International English puts the day before the month.
    return Locale.parse("en-001" if language == "en" else language, sep="-")


@cache
def runs_from_the_right(language: str) -> bool:
    return locale_of(language).text_direction == "rtl"


def _isolated(html: str, language: str, mark: str) -> str:
    return f"{mark}{html}{END_ISOLATE}" if html and runs_from_the_right(language) else html


def _moment(moment: datetime, language: str) -> str:
    """The apps replace the text with the reader's own time, so the zone must be inside it.

    The text is for apps that cannot do that. Where the month's name makes it longer than
    Telegram allows, the date is given in figures.
    """
    clock = _isolated(f"{moment:%H:%M} {_offset_of(moment)}", language, LEFT_TO_RIGHT)
    for skeleton in ("yMMMd", "yMd"):
        day = format_skeleton(skeleton, moment, moment.tzinfo, locale=locale_of(language))
        if units(text := f"{day}, {clock}") <= MAX_FORMATTED_TIME:
            break
    unix = int(moment.timestamp())
    if not 0 < unix <= LAST_UNIX_TIME or moment > timezone.now() + FURTHEST_TIME:
        return text
    return f'<tg-time unix="{unix}" format="Dt">{text}</tg-time>'


def _offset_of(moment: datetime) -> str:
    """Such as UTC, UTC-8 or UTC+5:45. A zone's own name is English, and often too long."""
    sign, hours, minutes = (offset := f"{moment:%z}")[0], int(offset[1:3]), offset[3:5]
    if minutes != "00":
        return f"UTC{sign}{hours}:{minutes}"
    return f"UTC{sign}{hours}" if hours else "UTC"


def _duration(seconds: int, language: str) -> str:
    parts = []
    for unit, length in SECONDS_IN.items():
        count, seconds = divmod(seconds, length)
        if count:
            parts.append(format_unit(count, f"duration-{unit}", locale=locale_of(language)))
    return " ".join(parts)
