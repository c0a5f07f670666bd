"""Where lineups join the core."""

from collections.abc import Collection, Iterator, Sequence

from django.core.exceptions import ValidationError
from django.db.models import F, Q
from django.utils import timezone

from pools.books import Books
from pools.lineups import changing, rules
from pools.lineups.books import Family, FamilyBooks
from pools.models import Claim, Lineup, Pool
from pools.subjects import Subject

State = Claim.State


class Lineups(Subject):
    def books(self, pool: Pool, actor: str) -> Books | None:
        return FamilyBooks(pool, Family(pool.family, actor)) if pool.family else None

    def check_new(self, pool: Pool) -> None:
        if Lineup.objects.filter(slug=pool.slug).exists():
            raise ValidationError({"slug": f"A lineup named {pool.slug} already exists."})

    def check_change(self, pool: Pool, changed: Sequence[str]) -> None:
        if pool.lineup and not pool.kind.first_come:
            why = f"An option of {pool.lineup.slug} cannot be a giveaway."
            raise ValidationError({"is_draw": why})

    def after_change(self, books: Books, changed: Collection[str], before: Pool) -> None:
        lineup = books.pool.lineup
        if lineup and lineup.weekly and {"starts_at", "time_zone"}.intersection(changed):
            # In another week it may put people over the limit, or free some who wait.
            Lineup.objects.filter(pk=lineup.pk).update(ruled_at=books.now)
            books.slots_came_free = True

    def audit_all(self) -> Iterator[str]:
        for lineup in Lineup.objects.order_by("slug"):
            yield from (f"{lineup.slug}: {problem}" for problem in _problems(lineup))


def _problems(lineup: Lineup) -> Iterator[str]:
    taken = changing.seats_taken(lineup)
    if lineup.capacity is not None and lineup.capacity != (lineup.remaining or 0) + taken:
        yield f"capacity {lineup.capacity} is not remaining {lineup.remaining} + taken {taken}"
    families = {lineup.family, *lineup.options.values_list("family", flat=True)}
    if None in families or len(families | {(lineup.needs or lineup).family}) > 1:
        yield "it, its options and what it needs do not share one lock"
    over = changing.over_the_limit(lineup).values()
    if count := sum(any(c.claimed_at > lineup.ruled_at for c in claims) for claims in over):
        yield f"{count} holders have gone over the limit"
    yield from _needs(lineup)
    yield from _waitlists(lineup)


def _needs(lineup: Lineup) -> Iterator[str]:
    if not lineup.needs:
        return
    where = Q(pool=lineup.needs_pool) if lineup.needs_pool else Q(pool__lineup=lineup.needs_lineup)
    allowed = Claim.objects.filter(where, state=State.GRANTED).values("holder")
    live = Claim.objects.filter(pool__lineup=lineup, state__in=Claim.LIVE, checked_in_at=None)
    bare = live.filter(claimed_at__gt=lineup.ruled_at).exclude(holder__in=allowed)
    if count := sum(not c.pool.is_over(timezone.now()) for c in bare.select_related("pool")):
        yield f"{count} claims lack the slot that they need"


def _waitlists(lineup: Lineup) -> Iterator[str]:
    waiting = Claim.objects.filter(pool__lineup=lineup, state=State.WAITING)
    if lineup.needs:
        # Someone from before that rule may have gained the slot since, and waits for the next one.
        waiting = waiting.filter(claimed_at__gt=lineup.ruled_at)
    fitting = list(waiting.filter(party__lte=F("pool__remaining")).select_related("pool__lineup"))
    slots = rules.slots_of({claim.holder_id for claim in fitting}, lineup.family)
    if count := sum(
        claim.party <= claim.pool.room
        and claim.pool.serves_waitlist(timezone.now())
        and not rules.refusal_to_seat(lineup, claim.pool, slots[claim.holder_id])
        for claim in fitting
    ):
        yield f"{count} people wait although there is room for them"
