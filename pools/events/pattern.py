"""A series' pattern: taking it from a date, giving it to a date, and where a date departs from it.

It is made of *parts*. A part is one of a pool's settings, or one of its belongings.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import models
from django.utils.text import capfirst

from pools.door.models import Doorkeeper
from pools.events.models import Series
from pools.events.times import instant, offsets_of, planned_time, times_at, wall_time
from pools.fields import CHANGEABLE, COPIED, TIMES
from pools.models import Pool, required
from pools.posts.models import PostDesign

Row = dict[str, Any]
SHARED = [name for name in COPIED if name not in TIMES]
_LABELS = {
    "starts_at": "Start",
    "ends_at": "End",
    "opens_at": "Sign-up opens",
    "closes_at": "Sign-up closes",
    "cancel_until": "Cancelling ends",
}


@dataclass(frozen=True)
class Belonging:
    """A pool's rows in another table, which has a field `pool`."""

    model: Any
    # It is called when a pool's rows have been replaced.
    after: Callable[[Pool], None] = lambda pool: None

    def of(self, pool: Pool) -> list[Row]:
        return self.tidied(self.model.objects.filter(pool=pool).values())

    def tidied(self, rows: Iterable[Row]) -> list[Row]:
        """In a form that can be stored and compared. A column that a row lacks gets its default."""
        columns = [
            field
            for field in self.model._meta.concrete_fields
            if not (field.primary_key or field.name == "pool")
            and not isinstance(field, models.DateTimeField)
        ]
        blank = {field.attname: field.get_default() for field in columns}
        whole = [{name: row.get(name, unset) for name, unset in blank.items()} for row in rows]
        for field in columns:
            if field.is_relation and whole:
                # A doorkeeper's login may have been deleted since the pattern was stored.
                named = field.related_model.objects.filter(pk__in=[r[field.attname] for r in whole])
                alive = {None, *named.values_list("pk", flat=True)}
                whole = [row for row in whole if row[field.attname] in alive]
        return sorted((row for row in whole if row != blank), key=repr)

    def give(self, pool: Pool, rows: Iterable[Row]) -> bool:
        """Put these in place of the pool's own. Returns whether that changed anything."""
        if (rows := self.tidied(rows)) == self.of(pool):
            return False
        self.model.objects.filter(pool=pool).delete()
        self.model.objects.bulk_create(self.model(pool=pool, **row) for row in rows)
        self.after(pool)
        return True


# The bot adds "words".
BELONGINGS = {"post": Belonging(PostDesign), "doorkeepers": Belonging(Doorkeeper)}


def all_parts() -> list[str]:
    return [*(name for name in COPIED if name in CHANGEABLE), *BELONGINGS]


def label(part: str) -> str:
    name = part if part in BELONGINGS else Pool._meta.get_field(part).verbose_name  # type: ignore[union-attr]
    return _LABELS.get(part) or capfirst(str(name))


def with_companions(series: Series, pool: Pool, parts: Iterable[str]) -> set[str]:
    """Some settings make sense only together."""
    whole, groups = set(parts), [set(required.FIELDS)]
    if pool.all_day != setting(series, "all_day"):
        groups.append({"all_day", "starts_at", "ends_at"})
    if pool.prizes or setting(series, "prizes"):
        groups.append({"prizes", "capacity"})
    if pool.is_draw and "closes_at" in whole:
        # The pattern counts the opening from the close, but a giveaway's does not move with it.
        whole.add("opens_at")
    if "time_zone" in whole and pool.zone != series.zone:
        whole.update(TIMES)
    for group in groups:
        whole |= group if whole & group else set()
    return whole.intersection(all_parts())


def setting(series: Series, name: str) -> Any:
    """A setting that an upgrade has added is not stored, and has its default."""
    return series.settings[name] if name in series.settings else getattr(Pool(), name)


def occurrence_of(pool: Pool) -> datetime:
    return datetime.fromisoformat(pool.occurrence)


def is_moved(pool: Pool) -> bool:
    return planned_time(pool, pool.kind.date_field) != instant(occurrence_of(pool), pool.zone)


def wall_start(pool: Pool) -> datetime:
    """A date whose 02:30 the clocks skip begins at 03:30, but its other times count from 02:30."""
    return wall_time(pool, pool.kind.date_field) if is_moved(pool) else occurrence_of(pool)


def take_from(series: Series, pool: Pool, parts: Collection[str]) -> None:
    """Make these parts of the pattern like the date's. The start is the rule's business."""
    offsets = offsets_of(pool, wall_start(pool))
    for part in parts:
        if part in TIMES:
            series.offsets[part] = offsets[part]
        elif part in BELONGINGS:
            series.belongings[part] = BELONGINGS[part].of(pool)
        else:
            series.settings[part] = getattr(pool, part)
    series.photo_id = next((row["photo_id"] for row in series.belongings.get("post", [])), None)


def settings_for(series: Series, pool: Pool, parts: Collection[str]) -> dict[str, Any]:
    """The changes that give a date these parts of the pattern, apart from its belongings."""
    start = occurrence_of(pool) if pool.kind.date_field in parts else wall_start(pool)
    times = times_at(start, series.offsets, series.zone if "time_zone" in parts else pool.zone)
    own = (part for part in parts if part not in BELONGINGS)
    return {part: times.get(part) if part in TIMES else setting(series, part) for part in own}


def give_belongings(series: Series, pool: Pool, parts: Iterable[str]) -> list[str]:
    """Returns those that have changed."""
    named = sorted(BELONGINGS.keys() & set(parts))
    return [n for n in named if BELONGINGS[n].give(pool, series.belongings.get(n, []))]


def departures(series: Series, pool: Pool) -> list[str]:
    """The parts in which the date differs from the pattern."""
    times = times_at(wall_start(pool), series.offsets, pool.zone)

    def departs(part: str) -> bool:
        if kept := BELONGINGS.get(part):
            return kept.of(pool) != kept.tidied(series.belongings.get(part, []))
        if part == pool.kind.date_field:
            return is_moved(pool)
        if part in TIMES:
            return planned_time(pool, part) != times.get(part)
        return bool(getattr(pool, part) != setting(series, part))

    return [part for part in all_parts() if departs(part)]
