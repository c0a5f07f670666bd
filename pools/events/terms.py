"""The note that a change was for one date of a series."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pools.models import Pool


def for_one_date(pool: "Pool") -> list[str]:
    """What to tell an operator who changes something outside the row of a series' date."""
    if not pool.series_id:
        return []
    return [
        "To give this to all later dates, press “Use for later dates” on the pool's page, or run: "
        f"dibs series {pool.slug} --use-for-later"
    ]
