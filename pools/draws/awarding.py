"""Going down the drawn order until every prize has its winner.

Only as many places are reached as there are prizes without a winner. So each pick wins unless it
is itself passed over, and one that cannot be checked holds up no other.
"""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.db import transaction

from pools.books import Books, open_books
from pools.draws import algorithm, lists, membership
from pools.draws.models import Draw, DrawPage, Pick
from pools.locks import NAMELESS, lock_holders
from pools.models import Claim, Event, Holder
from pools.models import Reason as LedgerReason

Of, Reason, Stage, State = DrawPage.Of, Pick.Reason, Draw.Stage, Claim.State

PLACES_A_STEP = 1000
CHECKS_A_STEP = 30
PRIZES_A_STEP = 250
LOSERS_A_STEP = 2000


class Waiting(Exception):
    def __init__(self, obstacle: str, why: str) -> None:
        super().__init__(why)
        self.obstacle = obstacle


def rank(draw: Draw, signature: str) -> None:
    """A round has one signature, so whoever does this, and however often, stores one order."""
    tickets = lists.read(draw, Of.TICKETS)
    order = algorithm.order_of(tickets, algorithm.randomness_of(signature), draw.digest)
    places = [0] * (draw.pool.tickets_issued + 1)
    for place, ticket in enumerate(order, 1):
        places[ticket] = place
    lists.store(draw, Of.ORDER, order)
    lists.store(draw, Of.PLACES, places)
    with open_books(draw.pool_id, "draw"):
        waiting = Draw.objects.filter(pk=draw.pk, stage=Stage.SEALED)
        waiting.update(stage=Stage.AWARDING, signature=signature)


def award_some(draw: Draw) -> None:
    """One short step. Raises Waiting if it can decide nobody."""
    with open_books(draw.pool_id, "draw") as books:
        pool = books.pool
        if not _may_award(books):
            return
        _reach_further(pool.draw)
        undecided = pool.draw.picks.filter(Pick.UNDECIDED).select_related("claim__holder")
        size = CHECKS_A_STEP if pool.required_chats else PRIZES_A_STEP
        picks = list(undecided.order_by("failed_checks", "place")[: min(size, pool.remaining or 1)])
        if not picks:
            _conclude(books)
            return
    if not pool.remaining:
        raise Waiting(Draw.Obstacle.STOCK, "A winner is owed a prize, and no code is in stock.")
    holders = [pick.claim.holder for pick in picks]
    members = membership.of(pool, [holder for holder in holders if not holder.banned])
    if _decide(draw, picks, members, pool.required_chats) == len(picks):
        why = "Whether a would-be winner is still in the required chats could not be checked."
        raise Waiting(Draw.Obstacle.MEMBERSHIP, why)


def _may_award(books: Books) -> bool:
    pool = books.pool
    return pool.draw.stage == Stage.AWARDING and not (pool.paused or pool.called_off_at)


def _reach_further(draw: Draw) -> None:
    standing = draw.reached - draw.picks.exclude(reason="").count()
    if wanted := min(draw.prizes - standing, PLACES_A_STEP):
        tickets = lists.stretch(draw, Of.ORDER, draw.reached, wanted)
        claims = dict(draw.pool.claims.filter(ticket__in=tickets).values_list("ticket", "pk"))
        Pick.objects.bulk_create(
            Pick(draw=draw, place=place, claim_id=claims[ticket])
            for place, ticket in enumerate(tickets, draw.reached + 1)
        )
        draw.reached += len(tickets)
        draw.save(update_fields=["reached"])


@transaction.atomic
def _decide(
    draw: Draw, picks: Sequence[Pick], members: Mapping[int, bool | None], chats: Sequence[str]
) -> int:
    """Returns how many could not be checked. `members` are the answers about `chats`."""
    holders = lock_holders({pick.claim.holder.key: NAMELESS for pick in picks})
    with open_books(draw.pool_id, "draw") as books:
        if not _may_award(books) or books.pool.required_chats != chats:
            return 0
        draw = books.pool.draw
        # Another worker may have decided some meanwhile.
        still = Pick.objects.filter(Pick.UNDECIDED, pk__in=[pick.pk for pick in picks])
        picks = list(still.order_by("place"))
        claims = {claim.pk: claim for claim in books.numbered([p.claim_id for p in picks])}
        recent = _recent_winners(draw, list(holders.values()))
        state = State.OFFERED if books.pool.collect_seconds else State.GRANTED
        unchecked = 0
        for pick in picks:
            claim = claims[pick.claim_id]
            member = members.get(claim.holder_id)
            if reason := _why_not(claim.holder, member, recent):
                pick.reason = reason
                books.move(claim, State.LOST, reason)
            elif member is None:
                pick.failed_checks += 1
                unchecked += 1
            elif books.move(
                claim, state, LedgerReason.RESERVE if draw.drawn_at else LedgerReason.DRAW
            ):
                pick.won_at = books.now
        Pick.objects.bulk_update(picks, ["reason", "won_at", "failed_checks"])
        return unchecked


def _why_not(holder: Holder, member: bool | None, recent_winners: set[int]) -> str:
    if holder.banned:
        return Reason.BANNED
    if holder.pk in recent_winners:
        return Reason.WON_RECENTLY
    return Reason.LEFT if member is False else ""


def _recent_winners(draw: Draw, holders: Sequence[Holder]) -> set[int]:
    """The holders are locked, so two draws at once cannot both miss the other's win."""
    if not (draw.pool.exclude_winners_days and draw.sealed_at):
        return set()
    since = draw.sealed_at - timedelta(days=draw.pool.exclude_winners_days)
    won = Claim.objects.filter(holder__in=holders, state__in=Claim.TAKING, pick__won_at__gte=since)
    return set(won.values_list("holder", flat=True))


def _conclude(books: Books) -> None:
    draw = books.pool.draw
    draw.stage, draw.drawn_at = Stage.DRAWN, draw.drawn_at or books.now
    draw.save(update_fields=["stage", "drawn_at"])
    mark_some_losers(books)
    books.record(Event.Kind.DRAWN)


def mark_some_losers(books: Books) -> None:
    """With no event or message each. Until its turn, `results` already calls an entry a reserve."""
    draw = books.pool.draw
    if draw.stage != Stage.DRAWN or books.pool.called_off_at:
        return
    last = min(draw.marked + LOSERS_A_STEP, books.pool.tickets_issued)
    issued = books.pool.claims.filter(ticket__range=(draw.marked + 1, last))
    # Sifted here, so that no planner can prefer to walk all of the pool's entries.
    ids = [pk for pk, state in issued.values_list("pk", "state") if state == State.ENTERED]
    Claim.objects.filter(pk__in=ids).update(state=State.LOST, ended_at=draw.drawn_at)
    draw.marked = last
    draw.save(update_fields=["marked"])
