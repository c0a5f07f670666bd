"""Time slots: a series whose coming dates are the options of a lineup."""

from datetime import date, datetime, time, timedelta
from itertools import count, islice, takewhile
from typing import Any
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from pools import lifecycle
from pools.events import dates, recurrence, series
from pools.events.times import instant, midnight, times_at
from pools.lineups.changing import change_lineup, create_lineup, over_the_limit
from pools.models import Lineup, Pool

DAYS_AHEAD = 14
MOST_DAYS_AHEAD = 365
# A lineup and a pool cannot share a name, so the series gets the lineup's with this.
SUFFIX = "-slots"


def starts_between(first: time, end: time, minutes: int) -> list[time]:
    """The starts of the time slots that fit. An end of 00:00 is the end of the day."""
    day, length = date(2001, 1, 1), timedelta(minutes=minutes)
    last = datetime.combine(day + timedelta(days=end == time()), end) - length
    starts = (datetime.combine(day, first) + number * length for number in count())
    return [at.time() for at in takewhile(last.__ge__, starts)]


@transaction.atomic
def offer(
    pool: Pool, slug: str, actor: str, days_ahead: int | None = None, **fields: Any
) -> Lineup:
    """Offer the series' dates in the lineup of this name, which is made if it does not exist.

    `fields` are the lineup's, such as `limit` and `weekly`.
    """
    its = dates.lock(series.series_of(pool).pk)
    if not pool.is_event:
        raise ValidationError({"lineup": "Only the dates of an event can be time slots."})
    days_ahead = (its.days_ahead or DAYS_AHEAD) if days_ahead is None else days_ahead
    if not 1 <= days_ahead <= MOST_DAYS_AHEAD:
        raise ValidationError({"days_ahead": f"Give from 1 to {MOST_DAYS_AHEAD} days."})
    if its.lineup and its.lineup.slug != slug.lower():
        raise ValidationError({"lineup": f"Its dates are offered in {its.lineup.slug} already."})
    options = list(dates.coming(its))
    if lineup := Lineup.objects.filter(slug=slug.lower()).first():
        lineup = change_lineup(lineup, actor, add=options, **fields)
    else:
        shared = {n: getattr(pool, n) for n in ("title", "description", "translations", "listed")}
        lineup = create_lineup(slug, actor, options, **shared | fields)
    # The lineup has one post for them all, so no date gets one of its own.
    its.lineup, its.days_ahead, its.is_posted = lineup, days_ahead, False
    its.save(update_fields=["lineup", "days_ahead", "is_posted"])
    dates.make_dates(its.pk)
    return lineup


@transaction.atomic
def create(
    slug: str,
    actor: str,
    *,
    rule: str,
    minutes: int,
    first_day: date | None,
    settings: dict[str, Any],
    **terms: Any,
) -> Lineup:
    """Make the series and its lineup at once. `settings` are each date's, and `terms` `offer`'s."""
    zone = ZoneInfo(settings["time_zone"])
    day = max(first_day or date.min, timezone.localdate(timezone=zone))
    # The time from which a rule begins always counts as a date, so it is left out.
    begin = midnight(day) - timedelta(minutes=1)
    starts = islice(recurrence.occurrences(recurrence.read(rule), begin, zone), 1, None)
    first = next(at for at in starts if instant(at, zone) > timezone.now())
    times = times_at(first, {"starts_at": 0, "ends_at": minutes * 60}, zone)
    if Lineup.objects.filter(slug=slug.lower()).exists():
        raise ValidationError({"slug": f"A lineup named {slug} already exists."})
    pool = lifecycle.create_pool(slug + SUFFIX, actor, **settings | times)
    return offer(series.repeat(pool, rule, actor), slug, actor, **terms)


@transaction.atomic
def change_hours(pool: Pool, rule: str, minutes: int, actor: str) -> None:
    """For the time slots that are yet to be made."""
    its = dates.lock(series.series_of(pool).pk)
    its.offsets["ends_at"] = minutes * 60
    its.save(update_fields=["offsets"])
    series.repeat(pool, rule, actor)


def report(lineup: Lineup) -> str:
    done = f"The dates are offered as time slots in {lineup.slug}."
    over = len(over_the_limit(lineup))
    return (
        f"{done} People who are over the limit, and keep their seats: {over:,}." if over else done
    )
