"""Finding an operator's time zone. Telegram does not tell a bot, so they are asked once."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from babel.core import get_global
from babel.dates import get_timezone_location

from bot.words.values import locale_of
from pools.kit.localtime import zone_names

MOST_OFFERED = 12
# Their clock and Telegram's differ a little, and zones differ by at least a quarter of an hour.
SLACK = timedelta(minutes=7)
_CLOCK = re.compile(r"(\d\d?)[:.](\d\d)\s*([ap])?\.?m?\.?")
_OFFSET = re.compile(r"(?:utc|gmt)?\s*([+-])(\d\d?)(?::(\d\d))?")


def city_of(zone: str, language: str) -> str:
    return get_timezone_location(ZoneInfo(zone), locale_of(language), return_city=True)


def zones_meant_by(text: str, language: str, now: datetime) -> list[str]:
    """By a city, a zone's name, an offset or what their clock shows. The likeliest come first."""
    text = text.strip().casefold()
    if named := [name for name in zone_names() if name.casefold() == text]:
        return named
    if clock := _CLOCK.fullmatch(text):
        hour = int(clock[1]) % 12 + 12 * (clock[3] == "p") if clock[3] else int(clock[1])
        shown = timedelta(hours=hour - now.hour, minutes=int(clock[2]) - now.minute)
    elif offset := _OFFSET.fullmatch(text):
        shown = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)) * int(f"{offset[1]}1")
    else:
        cities = _by_likelihood(language)
        return [
            z for z in cities if text in (city_of(z, each).casefold() for each in (language, "en"))
        ]
    return _of_each_rule((z for z in _by_likelihood(language) if _shows(z, shown, now)), now)


def _shows(zone: str, offset: timedelta, now: datetime) -> bool:
    own = now.astimezone(ZoneInfo(zone)).utcoffset() or timedelta()
    return (own - offset + SLACK) % timedelta(days=1) <= 2 * SLACK


def _of_each_rule(zones: Iterable[str], now: datetime) -> list[str]:
    """A few for each way of changing the clocks, so that everybody finds one that suits them."""
    alike: dict[object, list[str]] = {}
    for zone in zones:
        year = (now + timedelta(weeks=week) for week in range(53))
        alike.setdefault(
            tuple(at.astimezone(ZoneInfo(zone)).utcoffset() for at in year), []
        ).append(zone)
    return [zone for group in alike.values() for zone in group[: MOST_OFFERED // len(alike) or 1]]


@cache
def _by_likelihood(language: str) -> list[str]:
    """First the zones that stand for their region, and then by how many speak the language."""
    spoken, countries = get_global("territory_languages"), get_global("zone_territories")
    # They are compared by city, because the two tables spell some zones differently.
    chief = {city_of(zone, "en") for zone in get_global("windows_zone_mapping").values()}

    def unlikelihood(zone: str) -> tuple[bool, float]:
        share = spoken.get(countries[zone], {}).get(language[:2], {}).get("population_percent", 0)
        return city_of(zone, "en") not in chief, -share

    return sorted(
        sorted(z for z in zone_names() if countries.get(z, "001") != "001"), key=unlikelihood
    )
