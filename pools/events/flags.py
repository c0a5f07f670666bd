"""The flags that the commands about events share, and what they print."""

from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from django.core.management import CommandError

from pools.events import dates, series
from pools.events.changing import DATES_SHOWN, Ask, Preview, Unconfirmed
from pools.kit.localtime import parse_time
from pools.models import Pool


def time(text: str) -> datetime:
    """When argparse cannot read a value, its message names this function."""
    return parse_time(text)


def add_preview_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--tell-holders", action="store_true", help="go ahead although people will be told")
    add("--preview", action="store_true", help="only show what would change")


def with_preview(options: Mapping[str, Any], change: Callable[[Ask], Preview]) -> list[str]:
    """Make the change as far as those flags allow. Returns the lines to print."""
    try:
        preview = change(Ask.given(confirmed=options["tell_holders"], preview=options["preview"]))
    except Unconfirmed as stopped:
        if not options["preview"]:
            raise CommandError(f"{stopped} To go ahead, add --tell-holders.") from None
        preview = stopped.preview
    lines = ["Nothing was changed yet."] if options["preview"] else []
    lines += preview.warnings
    for each in preview.shown:
        lines += [each.headline, *(f"  {line}" for line in (*each.lines, *each.notes))]
    return lines + (_listing(preview.pool, preview.rule, preview.coming) if preview.rule else [])


def dates_of(pool: Pool) -> str:
    """Its series, with the dates to come."""
    its = series.series_of(pool)
    return "\n".join(_listing(pool, dates.rule_in_words(its), dates.listed(its, DATES_SHOWN)))


def _listing(pool: Pool, rule: str, coming: list[dates.Date]) -> list[str]:
    # A series that was started only for a preview is no longer there to be read.
    name = coming[0].series.slug if coming else pool.slug
    leads_to = "the time slots" if coming and coming[0].series.lineup_id else "the next date"
    lines = [f"{rule}. In the bot, {name} leads to {leads_to}." if coming else f"{rule}."]
    for date in coming:
        name = (
            date.pool.slug + (" (moved)" if date.is_moved else "") if date.pool else "not made yet"
        )
        lines.append(f"{date}  {'skipped' if date.is_skipped else name}")
    return lines
