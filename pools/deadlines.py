"""The clocks of offers and holds."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import QuerySet

from pools import outages, queries
from pools.books import open_books
from pools.kit import clock, jobs
from pools.models import Claim


def overdue(now: datetime) -> QuerySet[Claim]:
    return Claim.objects.filter(state__in=Claim.TIMED, expires_at__lte=now)


@jobs.sweep("deadlines", wakes_for=lambda now: [overdue(now)])
def lapse_overdue() -> None:
    # While nothing takes in updates, nobody can accept or pay, so nothing lapses.
    until = outages.listened_until(clock.now())
    jobs.for_each("pool", set(overdue(until).values_list("pool", flat=True)), _lapse_in)


def _lapse_in(pool_id: int) -> None:
    with open_books(pool_id, "clock"):
        pass  # Opening the books is what lapses them.


def stop_clocks(claims: Sequence[Claim]) -> None:
    """Keep claims from lapsing until their holders are told. The caller has locked the pool."""
    for claim in claims:
        claim.expires_at = None
    queries.save_claims(claims, "expires_at")


def stopped_clocks() -> QuerySet[Claim]:
    return Claim.objects.filter(state__in=Claim.TIMED, expires_at=None)


def start_clocks(stopped: QuerySet[Claim]) -> None:
    """Give each claim its full time from now. `stopped` is asked again under the pool's lock."""

    def start_in(pool_id: int) -> None:
        with open_books(pool_id, "clock") as books:
            claims = list(stopped.filter(pool=pool_id))
            for claim in claims:
                books.start_clock(claim)
            queries.save_claims(claims, "expires_at")

    jobs.for_each("pool", set(stopped.values_list("pool", flat=True)), start_in)
