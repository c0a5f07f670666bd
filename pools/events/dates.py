"""Making a series' dates, each once: under the series' lock, in the transaction that notes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count, dropwhile
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import Count, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from pools import lifecycle
from pools.events import recurrence
from pools.events.models import Series
from pools.events.times import times_at
from pools.fields import COPIED, TIMES
from pools.kit import jobs
from pools.models import Pool

ACTOR = "series"
# So many dates that have not begun always exist. More do, if they open earlier than that.
AHEAD = 2
MOST_AHEAD = 60
BEFORE_OPENING = timedelta(minutes=1)


@dataclass(frozen=True)
class Planned:
    """A date that has not been made."""

    occurrence: datetime
    times: dict[str, datetime]
    # On the wall clock, as in 2027-04-06.
    day: str

    @property
    def starts_at(self) -> datetime:
        return self.times["starts_at"]


def shared_fields() -> list[str]:
    return [name for name in COPIED if name not in TIMES]


def zone_of(series: Series) -> ZoneInfo:
    return ZoneInfo(series.settings["time_zone"])


def lock(series_id: int) -> Series:
    """Before any of its pools."""
    return Series.objects.select_for_update(no_key=True).get(pk=series_id)


def next_date(series_id: int) -> Pool | None:
    return (
        Pool.objects.coming(timezone.now()).filter(series=series_id).order_by("starts_at").first()
    )


def current_date(series_id: int) -> Pool | None:
    """The one that is going on, or else the next, or else the last that was held."""
    held = Pool.objects.filter(series=series_id, called_off_at=None, starts_at__lte=timezone.now())
    last = held.order_by("starts_at").last()
    return last if last and not last.is_over(timezone.now()) else next_date(series_id) or last


def planned(series: Series) -> Iterator[Planned]:
    """Skipped days included. Those that began while no worker ran are never made."""
    zone, last = zone_of(series), datetime.fromisoformat(_last_made(series).occurrence)
    latest = max(timezone.now(), times_at(last, series.offsets, zone)["starts_at"])
    occurrences = recurrence.after(series.rule, datetime.fromisoformat(series.anchor), zone)
    for occurrence in dropwhile(last.__ge__, occurrences):
        times = times_at(occurrence, series.offsets, zone)
        # A skipped 02:30 and the 03:30 after it are one moment.
        if times["starts_at"] > latest:
            latest = times["starts_at"]
            yield Planned(occurrence, times, latest.astimezone(zone).date().isoformat())


@jobs.sweep("series", if_any=Series)
def make_due_dates() -> None:
    now = timezone.now()
    ahead = Pool.objects.filter(series=OuterRef("pk"), starts_at__gt=now, called_off_at=None)
    counted = Subquery(ahead.values("series").annotate(count=Count("pk")).values("count"))
    running = Series.objects.exclude(due_at=None).alias(ahead=Coalesce(counted, 0))
    due = running.filter(Q(ahead__lt=AHEAD) | Q(due_at__lte=now, ahead__lt=MOST_AHEAD))
    jobs.for_each("series", due.values_list("pk", flat=True), make_dates)


@transaction.atomic
def make_dates(series_id: int) -> None:
    series, now = lock(series_id), timezone.now()
    ahead = series.dates.filter(starts_at__gt=now, called_off_at=None).count()
    series.due_at = None
    for date in planned(series):
        if date.day in series.skipped:
            continue
        due_at = date.times.get("opens_at", date.starts_at) - BEFORE_OPENING
        if ahead >= MOST_AHEAD or (ahead >= AHEAD and due_at > now):
            series.due_at = due_at
            break
        _make(series, date)
        ahead += 1
    series.save(update_fields=["due_at"])


def _last_made(series: Series) -> Pool:
    return series.dates.latest("occurrence")


def _make(series: Series, date: Planned) -> None:
    previous = _last_made(series)
    # A field that an upgrade has added is not among the settings.
    fields = {name: series.settings.get(name, getattr(previous, name)) for name in shared_fields()}
    fields |= date.times | {"series": series, "occurrence": date.occurrence.isoformat()}
    made = lifecycle.create_pool(_free_slug(series, date), ACTOR, **fields)
    lifecycle.copy_belongings(previous, made)


def _free_slug(series: Series, date: Planned) -> str:
    room = Pool._meta.get_field("slug").max_length or 0
    clock = f"{date.starts_at.astimezone(zone_of(series)):%H%M}"
    for attempt in count():
        ending = "-".join(["", date.day, clock, str(attempt)][: attempt + 2])
        slug = series.slug[: room - len(ending)].rstrip("-") + ending
        if not Pool.objects.filter(slug=slug).exists():
            break
    return slug
