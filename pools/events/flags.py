"""The reading of a command's times, and what commands print of an event."""

from argparse import ArgumentParser
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.core.management import CommandError

from pools.events import recurrence, series
from pools.events.changing import Unconfirmed
from pools.events.times import printed
from pools.fields import TIMES
from pools.kit.localtime import in_zone
from pools.models import Pool

DATES_LISTED = 6


def time(text: str) -> datetime:
    """Its name is what argparse calls a value that it cannot read."""
    return datetime.fromisoformat(text)


def add_confirming_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tell-holders", action="store_true", help="go ahead although people will be told"
    )


def zoned(fields: Mapping[str, Any], zone: ZoneInfo) -> dict[str, Any]:
    return {
        n: in_zone(value, zone) if value and n in TIMES else value for n, value in fields.items()
    }


def how_to_confirm(preview: Unconfirmed) -> CommandError:
    return CommandError(f"{preview} To go ahead, add --tell-holders.")


def dates_of(pool: Pool) -> str:
    """Its series, with the dates to come."""
    its = series.series_of(pool)
    its.refresh_from_db()
    rule = recurrence.in_words(its.rule) if its.rule else "It no longer repeats"
    lines = [f"{rule}. In the bot, {its.slug} leads to the next date."]
    for date in series.coming_dates(its, DATES_LISTED):
        name = date.pool.slug if date.pool else "not made yet"
        lines.append(
            f"{printed(date.starts_at, pool.zone)}  {'skipped' if date.is_skipped else name}"
        )
    return "\n".join(lines)
