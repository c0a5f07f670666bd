"""Which rows a limited key or login may see, and setting its limits."""

from collections.abc import Collection
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Model, Q, QuerySet

from pools.access.models import Access
from pools.errors import Refused
from pools.lifecycle import find_pool
from pools.models import ApiKey, Claim, Holder, Lineup, Pool

M = TypeVar("M", bound=Model)

# The tables whose rows belong to the pool in their column `pool`, or else to the lineup in their
# column `lineup`. A table that is not here, or in `Limits.within`, shows a limited caller no rows.
OF_A_POOL = {
    *("pools.claim", "pools.code", "pools.event", "pools.payment", "pools.receipt"),
    *("pools.personallink", "pools.longaction", "bot.post", "bot.broadcast"),
}


class Limits:
    """A lineup and a series are followed, so options and dates that come later are included."""

    def __init__(self, access: Access) -> None:
        self.lineups = access.lineups.all()
        self._series = access.pools.values("slug")
        named = Q(pk__in=access.pools.all()) | Q(series__slug__in=self._series)
        self.pools = Pool.objects.filter(named | Q(lineup__in=self.lineups))

    def within(self, rows: QuerySet[M]) -> QuerySet[M]:
        model: Any = rows.model
        if model in (Pool, Lineup):
            return rows.filter(pk__in=self.pools if model is Pool else self.lineups)
        if model is Holder:
            return rows.filter(pk__in=self.within(Claim.objects.all()).values("holder"))
        if model._meta.label_lower not in OF_A_POOL:
            return rows.none()
        ours = Q(pool__in=self.pools)
        return rows.filter(ours | Q(lineup__in=self.lineups) if hasattr(model, "lineup") else ours)

    def has(self, model: type[Model], **lookup: object) -> bool:
        return self.within(model._default_manager.filter(**lookup)).exists()

    def pool_named(self, slug: str) -> Pool | None:
        try:
            pool = find_pool(slug)
        except Refused:
            return None
        return pool if self.has(Pool, pk=pool.pk) else None

    def has_name(self, slug: object) -> bool:
        """Whether this names a pool or a lineup within the limits."""
        if not (isinstance(slug, str) and slug.isascii() and slug.isprintable()):
            return False
        return self.has(Lineup, slug=slug.lower()) or bool(self.pool_named(slug))

    def has_series_of(self, pool: Pool) -> bool:
        """True also if it has no series. Whoever has one date must not see or change the rest."""
        return not pool.series or self._series.filter(slug=pool.series.slug).exists()

    def has_family_of(self, pool: Pool) -> bool:
        """Whether they have the pool's lineup, if it has one, and every lineup that needs it."""
        related = Lineup.objects.filter(Q(pk=pool.lineup_id) | Q(needs_pool=pool))
        return not related.exclude(pk__in=self.lineups).exists()


def limits_of(owner: Any) -> Limits | None:
    """For a key or a user. None means that it is not limited."""
    access = getattr(owner, "access", None)
    return Limits(access) if access else None


@transaction.atomic
def limit(owner: Any, names: Collection[str]) -> None:
    """Limit a key or a user to these pools, lineups and series. No names lifts the limits."""
    whose = {"key" if isinstance(owner, ApiKey) else "user": owner}
    if not names:
        Access.objects.filter(**whose).delete()
        return
    slugs = {name.lower() for name in names}
    lineups = list(Lineup.objects.filter(slug__in=slugs))
    pools = [_pool(slug) for slug in sorted(slugs - {lineup.slug for lineup in lineups})]
    access, _ = Access.objects.get_or_create(**whose)
    access.pools.set(pools)
    access.lineups.set(lineups)


def _pool(slug: str) -> Pool:
    pool = find_pool(slug)
    if pool.slug != slug:
        raise Refused(
            f"{slug} is the first date of the series {pool.slug}, and cannot be named without "
            f"the others. Name {pool.slug}."
        )
    return pool
