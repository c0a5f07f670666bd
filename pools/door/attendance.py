"""Who has come, and who has not."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from pools.models import Claim, Pool

# How long before its start a door may well have opened.
EARLY = timedelta(hours=3)
CAME = Q(checked_in_at__isnull=False)
NOT_IN = Q(state=Claim.State.GRANTED, checked_in_at=None)


@dataclass(frozen=True)
class Count:
    """In people: a party counts as its size."""

    checked_in: int
    expected: int

    @property
    def missing(self) -> int:
        return self.expected - self.checked_in


def count_of(pool: Pool) -> Count:
    granted = pool.claims.filter(state=Claim.State.GRANTED)
    sums = {"checked_in": Sum("party", filter=CAME, default=0), "expected": Sum("party", default=0)}
    return Count(**granted.aggregate(**sums))


def not_in(pool: Pool) -> QuerySet[Claim]:
    return pool.claims.filter(NOT_IN)


def doors_open_since(moment: datetime) -> list[Pool]:
    """The events at which people have probably been let in since then."""
    begun = Pool.objects.filter(starts_at__lte=timezone.now() + EARLY, called_off_at=None)
    return [pool for pool in begun.order_by("starts_at") if not pool.is_over(moment)]


def no_shows_are_known(pool: Pool) -> bool:
    """If nobody at all was let in, the door was not kept, and says nothing of who came."""
    return pool.is_over(timezone.now()) and pool.claims.filter(CAME).exists()


def came(state: str, checked_in_at: datetime | None, is_final: bool) -> bool | None:
    """None for a claim with no slot, and for someone who may yet come."""
    if checked_in_at:
        return True
    return False if is_final and state == Claim.State.GRANTED else None
