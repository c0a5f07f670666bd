"""A door belongs to one pool, or to a lineup, whose door takes the pass of any option."""

from django.db.models import QuerySet

from pools.models import Claim, Lineup, Pool

Door = Pool | Lineup


def pools_at(door: Door) -> list[Pool]:
    return list(door.options.order_by("pk")) if isinstance(door, Lineup) else [door]


def claims_at(door: Door) -> QuerySet[Claim]:
    return (
        Claim.objects.filter(pool__lineup=door) if isinstance(door, Lineup) else door.claims.all()
    )


def is_for(door: Door, claim: Claim) -> bool:
    return door.pk == (claim.pool.lineup_id if isinstance(door, Lineup) else claim.pool_id)
