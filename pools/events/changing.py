"""A change that people will be told of is made only by someone who has seen its preview."""

from collections.abc import Collection, Mapping
from copy import copy
from typing import Any

from django.db import transaction

from pools import lifecycle
from pools.errors import Refused
from pools.events import revising, series
from pools.locks import lock_pools
from pools.models import Pool


class Unconfirmed(Refused):
    """Nothing was changed. Its text is the preview."""


def as_changed(pool: Pool, changes: Mapping[str, Any]) -> Pool:
    """Not for saving."""
    changed = copy(pool)
    vars(changed).update(changes)
    return changed


def preview(pool: Pool, changes: Mapping[str, Any], carried: Collection[str] = ()) -> list[str]:
    """A line for each date whose people would be told. `carried` fields reach the later dates."""
    each = [(pool, changes)]
    if carried and changes.get("starts_at", pool.starts_at):
        changed, names = as_changed(pool, changes), series.with_companions(carried)
        each += [(date, series.carried(changed, names, date)) for date in series.later_dates(pool)]
    return [
        f"{count:,} {'person' if count == 1 else 'people'} in {date.slug} will be told. "
        f"{'. '.join(revising.differences(date, its))}."
        for date, its in each
        if (count := revising.count_to_tell(date, its))
    ]


@transaction.atomic
def change(
    pool: Pool, actor: str, changes: Mapping[str, Any], *, later: bool, confirmed: bool
) -> Pool:
    """For the commands and the API. With `later`, also all later dates of its series."""
    if later:
        series.locked_series_of(pool)
    (pool,) = lock_pools([pool.pk])
    changes = revising.with_length_kept(pool, changes)
    lines = preview(pool, changes, changes if later else ())
    # Made first and then rolled back, so that nobody confirms what is then refused.
    changed = (series.change_from if later else lifecycle.change_pool)(pool, actor, **changes)
    if lines and not confirmed:
        raise Unconfirmed(" ".join(lines))
    return changed
