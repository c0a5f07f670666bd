"""A change that people will be told of is made only by someone who has seen its preview.

It is made and then rolled back, so that nobody confirms what would be refused.
"""

from collections.abc import Collection, Mapping
from copy import copy
from typing import Any, NamedTuple

from django.db import transaction

from pools import lifecycle
from pools.errors import Refused
from pools.events import revising, series
from pools.fields import COPIED
from pools.locks import lock_pools
from pools.models import Pool


class Notice(NamedTuple):
    """What a change means for the people of one date."""

    # As it would be.
    pool: Pool
    people: int
    differences: list[str]

    @property
    def headline(self) -> str:
        noun = "person" if self.people == 1 else "people"
        return f"{self.people:,} {noun} in {self.pool.slug} will be told."

    def __str__(self) -> str:
        return f"{self.headline} {'. '.join(self.differences)}."


class Unconfirmed(Refused):
    def __init__(self, notices: list[Notice]) -> None:
        super().__init__(" ".join(["Nothing was changed yet.", *map(str, notices)]))
        self.notices = notices


def preview(pool: Pool, changes: Mapping[str, Any], carried: Collection[str] = ()) -> list[Notice]:
    """The `carried` fields also reach the later dates."""
    each = [(pool, changes)]
    if carried and changes.get("starts_at", pool.starts_at):
        changed, names = _as_changed(pool, changes), series.with_companions(carried)
        each += [(date, series.carried(changed, names, date)) for date in series.later_dates(pool)]
    return [
        Notice(_as_changed(date, its), count, revising.differences(date, its))
        for date, its in each
        if (count := revising.count_to_tell(date, its))
    ]


@transaction.atomic
def change(
    pool: Pool, actor: str, changes: Mapping[str, Any], *, later: bool, confirmed: bool
) -> Pool:
    """With `later`, also all later dates of its series."""
    pool = series.lock_from(pool)[1] if later else lock_pools([pool.pk])[0]
    notices = preview(pool, changes, changes if later else ())
    changed = (series.change_from if later else lifecycle.change_pool)(pool, actor, **changes)
    if notices and not confirmed:
        raise Unconfirmed(notices)
    return changed


@transaction.atomic
def use_for_later_dates(pool: Pool, actor: str, *, confirmed: bool) -> int:
    _, pool = series.lock_from(pool)
    notices = preview(pool, {}, COPIED)
    reached = series.use_for_later_dates(pool, actor)
    if notices and not confirmed:
        raise Unconfirmed(notices)
    return reached


def _as_changed(pool: Pool, changes: Mapping[str, Any]) -> Pool:
    changed = copy(pool)
    vars(changed).update(changes)
    return changed
