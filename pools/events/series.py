"""What an operator can do with a series. Each function takes any one of its dates."""

from collections.abc import Collection
from datetime import date, datetime
from itertools import islice, takewhile
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from pools import lifecycle
from pools.actions import calling_off
from pools.books import open_books
from pools.errors import Refused
from pools.events import dates, pattern, recurrence, rescheduling
from pools.events.models import Series
from pools.events.pattern import occurrence_of, wall_start
from pools.events.times import wall_time
from pools.fields import COPIED
from pools.locks import lock_pools
from pools.models import Event, LongAction, Pool, required


def series_of(pool: Pool) -> Series:
    if not pool.series_id:
        raise Refused(f"{pool.slug} is no date of a series.")
    return Series.objects.get(pk=pool.series_id)


def lock_from(pool: Pool) -> tuple[Series, Pool]:
    """Lock the series, and then this date and the later ones. Returns both as they now are."""
    series = dates.lock(series_of(pool).pk)
    # Someone else may have moved the series since `pool` was read.
    own = Pool.objects.filter(pk=pool.pk).values("occurrence")
    locked = lock_pools(list(series.dates.filter(occurrence__gte=own).values_list("pk", flat=True)))
    return series, next(each for each in locked if each.pk == pool.pk)


# The rule


@transaction.atomic
def repeat(pool: Pool, rule: str, actor: str) -> Pool:
    """Start a series, or give it a new rule. An empty rule stops it. Dates that are made stay."""
    rule = rule and recurrence.read(rule)
    if pool.series_id:
        series = dates.lock(pool.series_id)
        if rule == series.rule:
            return pool
        rescheduling.set_rule(series, rule)
        _check(series)
        series.save()
    elif rule:
        series = _start(pool, rule)
    else:
        return pool
    _note(pool, actor, "repeat")
    dates.make_dates(series.pk)
    return Pool.objects.get(pk=pool.pk)


def _start(pool: Pool, rule: str) -> Series:
    (pool,) = lock_pools([pool.pk])
    pool.refuse_if_called_off()
    if pool.series_id:
        raise Refused(f"Someone else has just made {pool.slug} repeat.")
    if not (first := pool.kind.date):
        raise ValidationError({"repeat": "Only an event or a giveaway can repeat."})
    if pool.uses_codes or pool.codes.exists():
        raise ValidationError({"repeat": "A pool of codes cannot repeat: later dates have none."})
    pool.occurrence = wall_time(pool, pool.kind.date_field).isoformat()
    series = Series(slug=pool.slug, rule=rule, anchor=pool.occurrence)
    pattern.take_from(series, pool, [*COPIED, *pattern.BELONGINGS])
    if not next(islice(dates.occurrences(series), 1, None), None):
        raise recurrence.refusal(rule, "It gives no date after the first")
    _check(series)
    series.save()
    pool.series, pool.date_slug = series, dates.free_slug(series, first)
    pool.save(update_fields=["series", "occurrence", "date_slug"])
    return series


@transaction.atomic
def stop(pool: Pool, actor: str, *, call_off: bool = False) -> list[LongAction]:
    """Make no more dates. With `call_off`, returns the call-offs of those that have not begun."""
    series = dates.lock(series_of(pool).pk)
    ended = list(dates.ahead_of(series).order_by("pk")) if call_off else []
    lock_pools([pool.pk, *(each.pk for each in ended)])
    repeat(pool, "", actor)
    return [calling_off.start(each, actor) for each in ended]


# The pattern


def later_dates(pool: Pool) -> list[Pool]:
    """Those that a change for this and all later dates reaches, as far as they are made."""
    later = dates.ahead_of(series_of(pool)).filter(occurrence__gt=pool.occurrence)
    return list(later.order_by("pk"))


@transaction.atomic
def change_from(pool: Pool, actor: str, **changes: Any) -> Pool:
    """Change this date, every later one that is made, and all that are yet to be."""
    series, before = lock_from(pool)
    pool = lifecycle.change_pool(before, actor, **changes)
    # A new hour for a date that was moved by itself says nothing of the other dates' day.
    is_same_day = wall_start(pool).date() == wall_start(before).date()
    is_unchanged = pool.kind.date_field in changes and pool.kind.date == before.kind.date
    # One setting can take another along, as named prizes do the capacity.
    followed = [name for name in pattern.SHARED if getattr(pool, name) != getattr(before, name)]
    _carry(series, pool, [*changes, *followed], actor, keep_day=is_same_day and not is_unchanged)
    return pool


def differences(pool: Pool) -> dict[str, bool]:
    """The parts in which later dates differ from this one, and whether each is usually carried.

    A date that is moved to another day is mostly an exception, so its start is not.
    """
    series = series_of(pool)
    own = pattern.departures(series, pool)
    theirs = {part for each in later_dates(pool) for part in pattern.departures(series, each)}
    found = {part: part in own for part in pattern.all_parts() if part in own or part in theirs}
    if (start := pool.kind.date_field) in found and wall_start(pool).date() != occurrence_of(
        pool
    ).date():
        found[start] = False
    return found


@transaction.atomic
def use_for_later_dates(pool: Pool, actor: str, parts: Collection[str] | None = None) -> None:
    """Make the later dates like this one in these parts, or else in all but its day."""
    series, pool = lock_from(pool)
    if unknown := sorted(set(parts or ()) - set(pattern.all_parts())):
        known = ", ".join(pattern.all_parts())
        raise ValidationError({"only": f"A series has no part {unknown[0]}. It has {known}."})
    chosen, start = parts, pool.kind.date_field
    if chosen is None:
        chosen = [n for n, usual in differences(pool).items() if usual or n != start]
    _carry(series, pool, chosen, actor, keep_day=start not in chosen)


def _carry(
    series: Series, pool: Pool, chosen: Collection[str], actor: str, *, keep_day: bool
) -> None:
    parts = pattern.with_companions(series, pool, chosen)
    pattern.take_from(series, pool, parts)
    if pool.kind.date_field in parts:
        start = wall_start(pool)
        day = occurrence_of(pool) if keep_day else start
        rescheduling.move(series, pool, datetime.combine(day, start.time()))
    for later in later_dates(pool):
        try:
            lifecycle.change_pool(later, actor, **pattern.settings_for(series, later, parts))
        except (Refused, ValidationError) as error:
            why = f"The later date {later.slug} cannot take this: {_cause(error)}"
            raise Refused(why) from None
        if replaced := pattern.give_belongings(series, later, parts):
            _note(later, actor, f"{', '.join(replaced)} like {pool.link_name}")
    _check(series)
    series.save()
    # No later date need be made, and then nothing has yet checked the settings together.
    if upcoming := next(dates.planned(series), None):
        try:
            upcoming.as_pool().clean()
        except ValidationError as error:
            raise Refused(f"The dates to come cannot take this: {_cause(error)}") from None
    dates.make_dates(series.pk)


def _check(series: Series) -> None:
    if pattern.setting(series, "all_day") and (part := recurrence.part_with_hours(series.rule)):
        raise Refused(f"An event of whole days cannot repeat by a rule with {part}.")


def _cause(error: Refused | ValidationError) -> str:
    return " ".join(error.messages) if isinstance(error, ValidationError) else str(error)


# Skipping


def dates_on(series: Series, day: date) -> list[dates.Date]:
    name = day.isoformat()
    foreseen = takewhile(
        lambda each: each.day <= name, islice(dates.planned(series), dates.FORESEEN)
    )
    return [each for each in (*dates.made_ahead(series), *foreseen) if each.day == name]


@transaction.atomic
def skip(pool: Pool, day: date, actor: str, *, moved_too: bool = True) -> list[LongAction]:
    """Have no date on that day. Returns the call-offs of those that are made already.

    A date may have been moved onto the day of another. Then `moved_too=False` leaves it on.
    """
    series, name = dates.lock(series_of(pool).pk), day.isoformat()
    found = dates_on(series, day)
    if not (found or name in series.skipped):
        raise Refused(f"The series {series.slug} has no date to come on {name}.")
    regular = [each for each in found if each.occurrence.date() == day]
    found = [each for each in (found if moved_too else regular) if not each.is_skipped] or regular
    if len(found) > 1 and any(each not in regular for each in found):
        names = " and ".join(each.pool.link_name for each in found if each.pool)
        raise Refused(
            f"There are {len(found)} dates on {name}, because one was moved there. Say which you "
            f"mean, by calling it off: {names}."
        )
    if any(each in regular for each in found) and name not in series.skipped:
        series.skipped = sorted([*series.skipped, name])
        series.save(update_fields=["skipped"])
    made = sorted((each.pool for each in found if each.pool), key=lambda each: each.pk)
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
    series = dates.lock(series_of(pool).pk)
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


def readdress_chat(old: str, new: str) -> None:
    """A required chat has a new id, which the dates to come must have too."""
    for each in Series.objects.order_by("pk"):
        if old not in _as_pool(each).required_chats:
            continue
        series = dates.lock(each.pk)
        listed = [
            r._replace(chat=new) if r.chat == old else r for r in _as_pool(series).requirements
        ]
        series.settings |= required.as_fields(listed)
        series.save(update_fields=["settings"])


def _as_pool(series: Series) -> Pool:
    return Pool(**{name: pattern.setting(series, name) for name in required.FIELDS})
