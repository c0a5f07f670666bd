"""Changing when a series' dates are: by a new rule, or by moving them. Skipped dates stay skipped.

Each function takes a locked series, and leaves saving it to the caller.
"""

from collections.abc import Iterable
from datetime import date, datetime
from itertools import islice, takewhile

from django.utils import timezone

from pools.errors import Refused
from pools.events import dates, recurrence
from pools.events.dates import FORESEEN
from pools.events.models import Series
from pools.events.pattern import occurrence_of
from pools.events.times import instant
from pools.models import Pool


def set_rule(series: Series, rule: str) -> None:
    """The dates that are made stay, and the rule takes over after them. Empty stops the series."""
    last = dates.last_made(series)
    at = occurrence_of(last)
    if rule and recurrence.endless(rule) == recurrence.endless(series.rule):
        series.rule = rule
        if not any(each >= at for each in dates.occurrences(series)):
            raise recurrence.refusal(rule, _ends_too_soon(last))
        return
    old_rule, skips = series.rule, _skipped(series, dates.occurrences(series))
    series.counted += sum(1 for _ in takewhile(at.__ge__, dates.occurrences(series)))
    series.rule, series.shift_seconds = rule, 0
    if not rule:
        return
    if not (first := _first_after(last, old_rule, rule)):
        raise recurrence.refusal(rule, "It gives no date after those that are made")
    series.anchor = first.isoformat()
    if not next(dates.occurrences(series), None):
        raise recurrence.refusal(rule, _ends_too_soon(last))
    # A week or month that was skipped under the old rule is skipped under the new one.
    periods = {recurrence.period_of(old_rule, each): each for each in skips if each > at}
    for new in islice(dates.occurrences(series), FORESEEN if periods else 0):
        if (period := recurrence.period_of(rule, new)) and period in periods:
            _move_skips(series, {periods[period]: new})


def _ends_too_soon(last: Pool) -> str:
    return (
        f"The series has been made up to {last.link_name}, and COUNT counts from its very first "
        "date. To end it sooner, stop it"
    )


def _first_after(last: Pool, old_rule: str, rule: str) -> datetime | None:
    at, now = occurrence_of(last), timezone.now()
    # Going from Tuesdays to Thursdays must not put a second date into the week of the last Tuesday.
    taken = recurrence.period_of(old_rule, at)
    later = islice(recurrence.occurrences(recurrence.endless(rule), at, last.zone), 1, None)
    ahead = (each for each in later if instant(each, last.zone) > now)
    return next((e for e in ahead if not taken or recurrence.period_of(rule, e) != taken), None)


def move(series: Series, pool: Pool, target: datetime) -> None:
    """Give this date the occurrence `target`, and the later ones those that follow from it.

    The dates must be locked. Their times are left to the caller.
    """
    old = occurrence_of(pool)
    if target == old:
        return
    previous = series.dates.filter(occurrence__lt=pool.occurrence).order_by("occurrence").last()
    if previous and target <= occurrence_of(previous):
        raise Refused(
            f"The later dates cannot move to before {previous.link_name}. Make the change on that "
            "date, or for this date alone."
        )
    onward = list(series.dates.filter(occurrence__gte=pool.occurrence).order_by("occurrence"))
    places = _move_rule(series, [occurrence_of(each) for each in onward], target)
    # Two dates must never have the same occurrence, not even between two statements.
    for each in onward:
        Pool.objects.filter(pk=each.pk).update(occurrence=f"moving {each.pk}")
    for each in onward:
        Pool.objects.filter(pk=each.pk).update(occurrence=places[occurrence_of(each)].isoformat())
    pool.occurrence = target.isoformat()


def _move_rule(series: Series, made: list[datetime], target: datetime) -> dict[datetime, datetime]:
    """Move the first of `made` to the target. Returns the new place of each occurrence."""
    rule, old, shift = series.rule, made[0], series.shift
    is_same_day = target.date() == old.date()

    def alone(at: datetime) -> datetime:
        keeps_hours = recurrence.part_with_hours(rule) or not is_same_day
        return at + (target - old) if keeps_hours else datetime.combine(at, target.time())

    # A date can be from an earlier rule, and the very first need not fit any.
    rest = dates.occurrences(series)
    fitting = ((n, at) for n, at in enumerate(rest) if n or recurrence.gives(rule, at - shift))
    passed, first = next(((n, at) for n, at in fitting if at >= old), (0, None))
    if not first:
        set_rule(series, "")
        return {at: alone(at) for at in made}
    horizon = max([_day(made[-1]), *series.skipped])
    olds = [first, *islice(rest, FORESEEN)]
    has_an_end = len(olds) <= FORESEEN
    olds += takewhile(lambda at: _day(at) <= horizon, rest)

    # With a new hour alone, the dates before `first` keep their days. A new day puts them in line.
    if not is_same_day:
        earlier = [at for at in made if at < first]
        gaps = {day for day in series.skipped if _day(old) < day < _day(first)} - {*map(_day, made)}
        earlier += (datetime.combine(date.fromisoformat(day), old.time()) for day in gaps)
        olds, passed = sorted(earlier) + olds, passed - len(earlier)
    anchor = alone(first) if is_same_day else target
    series.rule = recurrence.moved(rule, first - shift, anchor)
    series.anchor, series.shift_seconds = anchor.isoformat(), 0
    series.counted = max(series.counted + passed, 0)
    news = recurrence.occurrences(recurrence.endless(series.rule), anchor, series.zone)
    places = dict(zip(olds, news, strict=False))
    if has_an_end and len([*islice(dates.occurrences(series), len(olds) + 1)]) != len(olds):
        # The move must neither push the last date past UNTIL, nor make room for another.
        series.rule = recurrence.until(series.rule, max(places.values()))

    # A holiday stays where it is if the series still comes to that very day.
    unmade = {_day(new) for at, new in places.items() if at > made[-1]}
    skips = (at for at in _skipped(series, places) if _day(at) not in unmade)
    _move_skips(series, {at: places[at] for at in skips})
    return {at: alone(at) for at in made} | places


def _skipped(series: Series, occurrences: Iterable[datetime]) -> list[datetime]:
    horizon = max(series.skipped, default="")
    near = takewhile(lambda at: _day(at) <= horizon, occurrences)
    return [at for at in near if _day(at) in series.skipped]


def _move_skips(series: Series, places: dict[datetime, datetime]) -> None:
    kept = set(series.skipped) - set(map(_day, places))
    series.skipped = sorted(kept | set(map(_day, places.values())))


def _day(at: datetime) -> str:
    return at.date().isoformat()
