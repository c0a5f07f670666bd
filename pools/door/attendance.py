"""Who has come, and who has not.

A claim's `checked_in_at` is the time of its latest check-in that was not undone. With daily entry
it may have earlier ones too, which only the ledger has.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime

from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from pools.door.days import EARLY, Days, days_of
from pools.door.doors import Door, claims_at, pools_at
from pools.models import Claim, Event, Pool

# A longer event is listed only by the days on which somebody came.
MAX_DAYS_LISTED = 31
AT_THE_DOOR = (Event.Kind.CHECKED_IN, Event.Kind.CHECK_IN_UNDONE)
CAME = Q(checked_in_at__isnull=False)
NOT_IN = Q(state=Claim.State.GRANTED, checked_in_at=None)


@dataclass(frozen=True)
class Count:
    """It counts people, so a party counts as its size."""

    checked_in: int
    expected: int
    # The day that is counted. None means that everyone who came at any time is counted.
    day: date | None = None

    @property
    def missing(self) -> int:
        return self.expected - self.checked_in


def count_of(door: Door) -> Count:
    granted = claims_at(door).filter(state=Claim.State.GRANTED)
    sums = {"checked_in": Sum("party", filter=CAME, default=0), "expected": Sum("party", default=0)}
    return Count(**granted.aggregate(**sums))


def count_at_the_door(door: Door) -> Count:
    """In a pool with daily entry, only those who have come today count as in."""
    daily = {pool.pk: days for pool in pools_at(door) if (days := days_of(pool))}
    if not daily:
        return count_of(door)
    today = {pk: days.at(timezone.now()) for pk, days in daily.items()}
    granted = claims_at(door).filter(state=Claim.State.GRANTED)
    inside = expected = 0
    for pool, party, at in granted.values_list("pool", "party", "checked_in_at"):
        expected += party
        if at and (pool not in daily or daily[pool].at(at) == today[pool]):
            inside += party
    return Count(inside, expected, min(today.values()))


def counts_by_day(pool: Pool) -> dict[date, int]:
    """Empty for a pool without daily entry."""
    if not (days := days_of(pool)):
        return {}
    parties = dict(pool.claims.filter(CAME, state=Claim.State.GRANTED).values_list("pk", "party"))
    counts = Counter[date]()
    for claim, entries in entries_by_day(pool, days).items():
        counts.update(dict.fromkeys(entries, parties.get(claim, 0)))
    listed = days.all()
    return {day: counts[day] for day in listed if day in counts or len(listed) <= MAX_DAYS_LISTED}


def entries_by_day(pool: Pool, days: Days) -> dict[int, dict[date, datetime]]:
    """Maps each claim's id to the days on which it was let in, and those to the times."""
    times: dict[int, list[datetime]] = defaultdict(list)
    events = pool.events.filter(kind__in=AT_THE_DOOR).order_by("pk")
    for claim, kind, at in events.values_list("claim", "kind", "at"):
        if kind == Event.Kind.CHECKED_IN:
            times[claim].append(at)
        else:
            del times[claim][-1:]
    return {claim: {days.at(at): at for at in each} for claim, each in times.items()}


def is_inside(claim: Claim, now: datetime) -> bool:
    """Whether its pass has been used, which with daily entry means used today."""
    days, at = days_of(claim.pool), claim.checked_in_at
    return bool(at and (not days or days.at(at) == days.at(now)))


def not_in(pool: Pool) -> QuerySet[Claim]:
    return pool.claims.filter(NOT_IN)


def doors_open_since(moment: datetime) -> list[Pool]:
    """The events at which people have probably been let in since then."""
    begun = Pool.objects.filter(starts_at__lte=timezone.now() + EARLY, called_off_at=None)
    return [pool for pool in begun.order_by("starts_at") if not pool.is_over(moment)]


def no_shows_are_known(pool: Pool) -> bool:
    """If nobody at all was let in, nobody was checking passes, so who came is unknown."""
    return pool.is_over(timezone.now()) and pool.claims.filter(CAME).exists()


def came(state: str, checked_in_at: datetime | None, is_final: bool) -> bool | None:
    """None for a claim with no slot, and for someone who may yet come."""
    if checked_in_at:
        return True
    return False if is_final and state == Claim.State.GRANTED else None
