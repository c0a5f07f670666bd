"""How full lineups are, and what an operator is told about them."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

from pools.kit.counts import counted
from pools.lineups import rules
from pools.lineups.changing import over_the_limit
from pools.models import Claim, Lineup, Pool

PEOPLE_NAMED = 10
# Each claim takes several queries, so a confirming page looks at no more than this many.
CLAIMS_FOLLOWED = 100


@dataclass(frozen=True)
class Fill:
    lineup: Lineup
    options: int
    taken: int
    # The seats of all options together, or the shared capacity if that is less.
    capacity: int

    def __str__(self) -> str:
        return f"{self.taken:,} of {self.capacity:,} taken, in {counted(self.options, 'option')}"


def fill_of(lineup: Lineup, options: Iterable[Pool] | None = None) -> Fill:
    pools = lineup.options.all() if options is None else options
    standing = [pool for pool in pools if not pool.called_off_at]
    seats = sum(pool.capacity for pool in standing)
    capacity = seats if lineup.capacity is None else min(seats, lineup.capacity)
    return Fill(lineup, len(standing), sum(pool.taken for pool in standing), capacity)


def fills_among(pools: Iterable[Pool]) -> list[Fill]:
    """One for each lineup that has an option among these pools, the newest first."""
    lineups = Lineup.objects.filter(pk__in={pool.lineup_id for pool in pools} - {None})
    return [fill_of(lineup) for lineup in lineups.prefetch_related("options").order_by("-pk")]


def about_those_over_the_limit(lineup: Lineup) -> list[str]:
    """It names people by their keys, because the output of a command may be kept."""
    if not (over := over_the_limit(lineup)):
        return []
    lines = [f"People who are over the limit already, and keep their slots: {len(over):,}."]
    for holder, claims in list(over.items())[:PEOPLE_NAMED]:
        lines.append(f"{holder.key}: {', '.join(claim.pool.slug for claim in claims)}")
    return lines


def about_dependent_slots(claims: QuerySet[Claim]) -> str:
    """Says what else would end if these claims did."""
    needed = claims.filter(state=Claim.State.GRANTED, pool__family__isnull=False)
    followed = list(needed[: CLAIMS_FOLLOWED + 1])
    ending = {each for claim in followed[:CLAIMS_FOLLOWED] for each in rules.would_end_with(claim)}
    if not ending:
        return ""
    at_least = "at least " if len(followed) > CLAIMS_FOLLOWED else ""
    titles = ", ".join(sorted({claim.pool.title for claim in ending})[:PEOPLE_NAMED])
    return (
        f"Other claims need these slots, and end with them: {at_least}{len(ending):,}, in {titles}."
    )
