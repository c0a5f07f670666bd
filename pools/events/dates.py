"""Finding a series' dates, and making each once: under the series' lock, from its pattern."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count, dropwhile, islice
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from pools import activity, lifecycle
from pools.events import pattern, recurrence
from pools.events.models import Series
from pools.events.pattern import occurrence_of
from pools.events.times import instant, midnight, printed, times_at
from pools.kinds import DATE, not_over, past_closing
from pools.kit import jobs
from pools.models import Lineup, Pool

ACTOR = "series"
# This many of an event's dates that have not begun always exist. More do if they open earlier.
AHEAD = 2
MOST_AHEAD = 60
MOST_TIME_SLOTS = 200
BEFORE_OPENING = timedelta(minutes=1)
# How many dates ahead a series is looked through, such as for a day to skip.
FORESEEN = 5000


@dataclass(frozen=True)
class Date:
    """A date that has not begun. It has no pool until it is made.

    A giveaway's date is that of its draw, so here it "starts" when its entries close.
    """

    series: Series
    occurrence: datetime
    starts_at: datetime
    pool: Pool | None = None

    @property
    def day(self) -> str:
        return self.starts_at.astimezone((self.pool or self.series).zone).date().isoformat()

    @property
    def is_skipped(self) -> bool:
        return bool(self.pool.called_off_at) if self.pool else self.day in self.series.skipped

    @property
    def is_moved(self) -> bool:
        return bool(self.pool and pattern.is_moved(self.pool))

    def as_pool(self) -> Pool:
        """Its pool, or else an unsaved one with the settings that it will have."""
        return self.pool or Pool(slug=self.series.slug, **_fields_of(self))

    def __str__(self) -> str:
        all_day = self.pool.all_day if self.pool else pattern.setting(self.series, "all_day")
        return printed(self.starts_at, (self.pool or self.series).zone, all_day)


def lock(series_id: int) -> Series:
    """Call it before any of the series' pools is locked."""
    return Series.objects.select_for_update(no_key=True).get(pk=series_id)


def series_named(name: str) -> Series | None:
    return Series.objects.filter(slug=name.lower()).first()


def coming(series: Series | int) -> QuerySet[Pool]:
    """The dates that are made, and neither called off nor over, the earliest first."""
    now = timezone.now()
    return _held(series).filter(not_over(now) | Q(is_draw=True, closes_at__gt=now))


def ahead_of(series: Series | int | OuterRef) -> QuerySet[Pool]:
    """The dates that are made, and have neither begun nor been called off."""
    now = timezone.now()
    # The first condition adds nothing, but lets an index pass over the dates of the past.
    return _held(series).filter(Q(starts_at__gt=now) | Q(closes_at__gt=now), Q(date__gt=now))


def _held(series: Any) -> QuerySet[Pool]:
    held = Pool.objects.filter(series=series, called_off_at=None)
    return held.alias(date=DATE).order_by("date", "pk")


def next_date(series: Series | int) -> Pool | None:
    """The first that has not begun, or that still takes latecomers."""
    now = timezone.now()
    return _held(series).filter(Q(date__gt=now) | ~past_closing(now)).first()


def shown_for(series: Series) -> Pool:
    """The date that stands for the series: the next, or else the last that was held."""
    return next_date(series) or _held(series).last() or last_made(series)


def has_ended(series: Series) -> bool:
    return not (series.due_at or coming(series).exists())


def last_made(series: Series) -> Pool:
    return series.dates.latest("occurrence")


def occurrences(series: Series, needed_from: datetime | None = None) -> Iterator[datetime]:
    """From the anchor on, whether they are made or not. Some before `needed_from` are left out."""
    anchor, since = (
        datetime.fromisoformat(series.anchor),
        needed_from and needed_from - series.shift,
    )
    given = recurrence.occurrences(series.rule, anchor, series.zone, series.counted, since)
    return (at + series.shift for at in given)


def planned(series: Series) -> Iterator[Date]:
    """The dates that are yet to be made, with those that are skipped.

    One that began while no worker ran is never made.
    """
    last = occurrence_of(last_made(series))
    latest = max(timezone.now(), instant(last, series.zone))
    for occurrence in dropwhile(last.__ge__, occurrences(series, last)):
        # A 02:30 that the clocks skip and the 03:30 after it are one moment.
        if (start := instant(occurrence, series.zone)) > latest:
            latest = start
            yield Date(series, occurrence, start)


def listed(series: Series, most: int) -> list[Date]:
    """The first dates that have not begun, made or not, with those that are skipped."""
    found = [*made_ahead(series), *islice(planned(series), most)]
    return sorted(found, key=attrgetter("starts_at"))[:most]


def made_ahead(series: Series) -> list[Date]:
    """With those that are called off."""
    made = series.dates.alias(date=DATE).filter(date__gt=timezone.now()).order_by("date", "pk")
    return [Date(series, occurrence_of(each), at, each) for each in made if (at := each.kind.date)]


def rule_in_words(series: Series) -> str:
    """Dates that were made under an earlier rule stay, so it says from when this one holds."""
    if not series.rule:
        return "It no longer repeats"
    words, anchor = recurrence.in_words(series.rule), datetime.fromisoformat(series.anchor)
    if days := ((anchor + series.shift).date() - anchor.date()).days:
        words += f", each moved by {days:+} day{'s' if abs(days) > 1 else ''}"
    unmade = islice((each for each in planned(series) if not each.is_skipped), AHEAD)
    made = (each for each in made_ahead(series) if not each.is_skipped)
    ahead = sorted([*made, *unmade], key=attrgetter("occurrence"))
    for number, date in enumerate(ahead):
        if _rule_gives(series, ahead[number:]):
            return f"{words}, from {date.occurrence:%Y-%m-%d} on" if number else words
    return "Its last dates are made" if ahead else words


def _rule_gives(series: Series, dates: list[Date]) -> bool:
    """Whether the rule, begun at the first of these, gives the days of all of them."""
    times = [date.occurrence - series.shift for date in dates]
    if not recurrence.gives(rule := recurrence.endless(series.rule), times[0]):
        return False
    days, missing = recurrence.occurrences(rule, times[0], series.zone), {t.date() for t in times}
    for at in days:
        if not missing or at.date() > min(missing):
            break
        missing.discard(at.date())
    return not missing


@jobs.sweep(
    "series",
    if_any=Series,
    wakes_for=lambda now: [*activity.pools_moved(now), Series.objects.filter(due_at__lte=now)],
)
def make_due_dates() -> None:
    now = timezone.now()
    ahead = ahead_of(OuterRef("pk")).order_by()
    counted = Subquery(ahead.values("series").annotate(count=Count("pk")).values("count"))
    running = Series.objects.exclude(due_at=None).alias(ahead=Coalesce(counted, 0))
    due = running.filter(
        Q(ahead=0)
        | Q(ahead__lt=AHEAD, settings__is_draw=False)
        | Q(due_at__lte=now, ahead__lt=MOST_AHEAD)
        | Q(due_at__lte=now, ahead__lt=MOST_TIME_SLOTS, lineup__isnull=False)
    )
    jobs.for_each("series", due.values_list("pk", flat=True), make_dates)


@transaction.atomic
def make_dates(series_id: int) -> None:
    series, now = lock(series_id), timezone.now()
    ahead = ahead_of(series).count()
    # A giveaway with no opening time takes entries at once, so the next waits for its draw.
    wanted = 1 if series.settings["is_draw"] else AHEAD
    most = MOST_TIME_SLOTS if series.lineup_id else MOST_AHEAD
    series.due_at = None
    for date in planned(series):
        if date.is_skipped:
            continue
        fields = _fields_of(date)
        due_at = fields.get("opens_at", date.starts_at) - BEFORE_OPENING
        if series.lineup_id:
            # All of a day's time slots appear together, at midnight.
            first_day = midnight(date.occurrence - timedelta(days=series.days_ahead))
            due_at = min(due_at, instant(first_day, series.zone))
        if ahead >= most or (ahead >= wanted and due_at > now):
            series.due_at = due_at
            break
        slug = free_slug(series, date.starts_at)
        made = lifecycle.create_pool(slug, ACTOR, series=series, **fields, **_as_option(series))
        pattern.give_belongings(series, made, pattern.BELONGINGS)
        ahead += 1
    series.save(update_fields=["due_at"])


def _as_option(series: Series) -> dict[str, Any]:
    """Lock the family of the series' lineup, if any. Returns what makes a new pool join it."""
    if not series.lineup_id:
        return {}
    lineups, locked = Lineup.objects.filter(pk=series.lineup_id), None
    # An operator may have regrouped it while we waited for the lock.
    while (family := lineups.values_list("family", flat=True).first()) != locked:
        locked = Lineup.objects.select_for_update(no_key=True).get(pk=family or 0).pk
    return {"lineup_id": series.lineup_id, "family": family}


def _fields_of(date: Date) -> dict[str, Any]:
    series = date.series
    shared = {name: pattern.setting(series, name) for name in pattern.SHARED}
    times = times_at(date.occurrence, series.offsets, series.zone)
    return shared | times | {"occurrence": date.occurrence.isoformat()}


def free_slug(series: Series, start: datetime) -> str:
    """The series' name with the day. If that is taken, the hour follows, and then a number."""
    room, start = Pool._meta.get_field("slug").max_length or 0, start.astimezone(series.zone)
    for attempt in count():
        ending = "-".join(["", f"{start:%Y-%m-%d}", f"{start:%H%M}", str(attempt)][: attempt + 2])
        slug = series.slug[: room - len(ending)].rstrip("-") + ending
        if not Pool.objects.filter(Q(slug=slug) | Q(date_slug=slug)).exists():
            break
    return slug
