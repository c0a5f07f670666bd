"""What an operator can do with a series. Each function takes any one of its dates."""

from collections.abc import Collection
from datetime import date, datetime, timedelta
from itertools import islice, takewhile
from operator import attrgetter
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from pools import lifecycle
from pools.actions import calling_off
from pools.books import open_books
from pools.errors import Refused
from pools.events import dates, recurrence
from pools.events.models import Series
from pools.events.times import offset_of, times_at
from pools.fields import CHANGEABLE, COPIED, TIMES
from pools.kit.localtime import on_wall_clock
from pools.locks import lock_pools
from pools.models import Event, LongAction, Pool, required

# How far ahead a day can be skipped, in dates.
FORESEEN = 5000


class Date(NamedTuple):
    starts_at: datetime
    # None until it is made.
    pool: Pool | None
    is_skipped: bool


def series_of(pool: Pool) -> Series:
    if not pool.series:
        raise Refused(f"{pool.slug} is no date of a series.")
    return pool.series


def locked_series_of(pool: Pool) -> Series:
    return dates.lock(series_of(pool).pk)


def lock_from(pool: Pool) -> tuple[Series, Pool]:
    """Lock its series, and then this date and the later ones."""
    series = locked_series_of(pool)
    onward = series.dates.filter(Q(pk=pool.pk) | Q(occurrence__gt=pool.occurrence))
    locked = lock_pools(list(onward.values_list("pk", flat=True)))
    return series, next(each for each in locked if each.pk == pool.pk)


def coming_dates(series: Series, most: int) -> list[Date]:
    made = series.dates.filter(starts_at__gt=timezone.now()).order_by("starts_at")[:most]
    found = [
        Date(each.starts_at, each, bool(each.called_off_at)) for each in made if each.starts_at
    ]
    unmade = islice(dates.planned(series), most - len(found))
    return found + [Date(each.starts_at, None, each.day in series.skipped) for each in unmade]


@transaction.atomic
def repeat(pool: Pool, rule: str, actor: str) -> Pool:
    """Start a series, or give one a new rule, which counts from the last date that is made.

    An empty rule stops it. Dates that are made stay.
    """
    if pool.series_id:
        series = dates.lock(pool.series_id)
        # The rule is meant of the starts as they now are, which a change may have moved.
        anchor = last_start(series)
        rule = rule and recurrence.read(rule, anchor, dates.zone_of(series))
        if rule == series.rule:
            return pool
        _move_occurrences(series, _shift_of(series))
        series.rule, series.anchor = rule, anchor.isoformat()
        series.save()
    elif rule:
        series = _start(pool, rule)
    else:
        return pool
    _note(pool, actor, "repeat")
    dates.make_dates(series.pk)
    return Pool.objects.get(pk=pool.pk)


def last_start(series: Series) -> datetime:
    """On the wall clock, that of the last date that is made, unless it was moved on its own."""
    return datetime.fromisoformat(series.dates.latest("occurrence").occurrence) + _shift_of(series)


def _shift_of(series: Series) -> timedelta:
    return timedelta(seconds=int(series.offsets["starts_at"]))


def _start(pool: Pool, rule: str) -> Series:
    (pool,) = lock_pools([pool.pk])
    pool.refuse_if_called_off()
    if pool.series_id:
        raise Refused(f"Someone else has just made {pool.slug} repeat.")
    if not pool.starts_at:
        raise ValidationError({"repeat": "Only an event can repeat. Give it a start."})
    if pool.uses_codes:
        raise ValidationError({"repeat": "A pool of codes cannot repeat: later dates have none."})
    first = on_wall_clock(pool.starts_at, pool.zone).replace(microsecond=0)
    pool.occurrence = first.isoformat()
    series = Series(slug=pool.slug, rule=recurrence.read(rule, first, pool.zone))
    series.anchor = pool.occurrence
    _take_over(series, pool, COPIED)
    series.save()
    pool.series = series
    pool.save(update_fields=["series", "occurrence"])
    return series


def _move_occurrences(series: Series, by: timedelta) -> None:
    """No date moves: the offsets change by as much the other way."""
    if not by:
        return
    # In this order no two are ever the same.
    for each in sorted(_lock_dates(series), key=attrgetter("occurrence"), reverse=by > timedelta()):
        each.occurrence = (datetime.fromisoformat(each.occurrence) + by).isoformat()
        each.save(update_fields=["occurrence"])
    seconds = by.total_seconds()
    series.offsets = {n: s if s is None else s - seconds for n, s in series.offsets.items()}


def _lock_dates(series: Series) -> list[Pool]:
    return lock_pools(list(series.dates.values_list("pk", flat=True)))


def _take_over(series: Series, pool: Pool, names: Collection[str]) -> None:
    occurrence = datetime.fromisoformat(pool.occurrence)
    for name in names:
        if name in TIMES:
            series.offsets[name] = offset_of(getattr(pool, name), occurrence, pool.zone)
        elif name in COPIED:
            series.settings[name] = getattr(pool, name)


def later_dates(pool: Pool) -> list[Pool]:
    """Those that a change to all later dates reaches."""
    later = Pool.objects.filter(series=series_of(pool), occurrence__gt=pool.occurrence)
    return list(later.filter(starts_at__gt=timezone.now(), called_off_at=None).order_by("pk"))


def carried(changed: Pool, names: Collection[str], later: Pool) -> dict[str, Any]:
    """The changes that give a later date these fields as `changed` has them."""
    model = Series()
    _take_over(model, changed, {*names, *TIMES})
    times = times_at(datetime.fromisoformat(later.occurrence), model.offsets, changed.zone)
    values = model.settings | {name: times.get(name) for name in TIMES if name in names}
    return {name: value for name, value in values.items() if name in CHANGEABLE}


def with_companions(names: Collection[str]) -> set[str]:
    """Fields that make sense only together."""
    whole = set(names)
    for group in (required.FIELDS, ("starts_at", "ends_at")):
        whole.update(group if whole.intersection(group) else ())
    return whole | set(TIMES) if "time_zone" in whole else whole


@transaction.atomic
def change_from(pool: Pool, actor: str, **changes: Any) -> Pool:
    """Change this date, every later one that is made, and all that are yet to be."""
    series, pool = lock_from(pool)
    pool = lifecycle.change_pool(pool, actor, **changes)
    _carry(series, pool, with_companions(changes), actor)
    dates.make_dates(series.pk)
    return pool


@transaction.atomic
def use_for_later_dates(pool: Pool, actor: str) -> int:
    """Make them like this one in everything that a copy takes. Returns how many are made."""
    series, pool = lock_from(pool)
    _carry(series, pool, COPIED, actor)
    # The last one too if it is skipped, since the next is made from it.
    later = series.dates.filter(occurrence__gt=pool.occurrence, starts_at__gt=timezone.now())
    for each in later.order_by("pk"):
        lifecycle.copy_belongings(pool, each)
        _note(each, actor, f"made like {pool.slug}")
    reached = len(later_dates(pool))
    dates.make_dates(series.pk)
    return reached


def _carry(series: Series, pool: Pool, names: Collection[str], actor: str) -> None:
    for later in later_dates(pool):
        try:
            lifecycle.change_pool(later, actor, **carried(pool, names, later))
        except (Refused, ValidationError) as error:
            raise Refused(
                f"The later date {later.slug} cannot take this: {_cause(error)}"
            ) from None
    _take_over(series, pool, names)
    series.save()
    # With no later date that is made, nothing has checked the settings together.
    if upcoming := next(dates.planned(series), None):
        try:
            Pool(slug=series.slug, **series.settings, **upcoming.times).clean()
        except ValidationError as error:
            raise Refused(f"The dates to come cannot take this: {_cause(error)}") from None


def _cause(error: Refused | ValidationError) -> str:
    return " ".join(error.messages) if isinstance(error, ValidationError) else str(error)


def made_on(series: Series, day: date) -> list[Pool]:
    """Its dates on that day that have not begun."""
    ahead = series.dates.filter(starts_at__gt=timezone.now()).order_by("pk")
    return [each for each in ahead if timezone.localdate(each.starts_at, each.zone) == day]


@transaction.atomic
def skip(pool: Pool, day: date, actor: str) -> list[LongAction]:
    """Have no date on that day. Returns the call-offs of those that are made already."""
    series = locked_series_of(pool)
    made, name = made_on(series, day), day.isoformat()
    foreseen = takewhile(lambda each: each.day <= name, islice(dates.planned(series), FORESEEN))
    if not (made or name in series.skipped or any(each.day == name for each in foreseen)):
        raise Refused(f"The series {series.slug} has no date to come on {name}.")
    if name not in series.skipped:
        series.skipped = sorted([*series.skipped, name])
        series.save(update_fields=["skipped"])
    lock_pools([pool.pk, *(each.pk for each in made)])
    _note(pool, actor, f"skipped {name}")
    actions = [calling_off.start(each, actor) for each in made]
    dates.make_dates(series.pk)
    return actions


def restorable(series: Series) -> list[str]:
    """The skipped days that the series has not yet gone past."""
    upcoming = next(dates.planned(series), None)
    return [day for day in series.skipped if upcoming and day >= upcoming.day]


@transaction.atomic
def unskip(pool: Pool, day: date, actor: str) -> None:
    series = locked_series_of(pool)
    if (name := day.isoformat()) not in series.skipped:
        raise Refused(f"{name} is not skipped.")
    if name not in restorable(series):
        raise Refused(f"The series has gone past {name}. Copy another date to hold it after all.")
    series.skipped.remove(name)
    series.save(update_fields=["skipped"])
    _note(pool, actor, f"restored {name}")
    dates.make_dates(series.pk)


@transaction.atomic
def set_posted(pool: Pool, is_posted: bool, actor: str) -> None:
    Series.objects.filter(pk=series_of(pool).pk).update(is_posted=is_posted)
    _note(pool, actor, "later dates are posted" if is_posted else "later dates are not posted")


def _note(pool: Pool, actor: str, what: str) -> None:
    with open_books(pool.pk, actor) as books:
        books.record(Event.Kind.CHANGED, what)
