"""Going down the drawn order until every prize has its winner.

Only as many places are reached as there are prizes without a winner. So each pick wins unless it
is itself passed over, and one that cannot be checked holds up no other.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import repeat

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from pools import gateway
from pools.books import Books, open_books
from pools.draws import algorithm, invitations, lists, prizes
from pools.draws.models import Draw, DrawPage, Intervention, Pick
from pools.gateway import UNSEEN, Membership
from pools.locks import NAMELESS, lock_holders
from pools.models import Claim, Event, Holder, Pool
from pools.models import Reason as LedgerReason

Of, Reason, Stage, State = DrawPage.Of, Pick.Reason, Draw.Stage, Claim.State

PLACES_A_STEP = 1000
CHECKS_A_STEP = 30
PRIZES_A_STEP = 250
LOSERS_A_STEP = 2000
# Telegram's failure to find a person often passes, so they are only asked after this many checks.
ASK_AFTER = 3


class Waiting(Exception):
    def __init__(self, obstacle: str, why: str) -> None:
        super().__init__(why)
        self.obstacle = obstacle


def rank(draw: Draw, signature: str) -> None:
    """A round has one signature, so whoever does this, and however often, stores one order."""
    tickets = lists.read(draw, Of.TICKETS)
    randomness, chances = algorithm.randomness_of(signature), invitations.sealed_chances(draw)
    order = algorithm.order_of(tickets, randomness, draw.digest, chances)
    places = [0] * (draw.pool.tickets_issued + 1)
    for place, ticket in enumerate(order, 1):
        places[ticket] = place
    lists.store(draw, Of.ORDER, order)
    lists.store(draw, Of.PLACES, places)
    with open_books(draw.pool_id, "draw"):
        waiting = Draw.objects.filter(pk=draw.pk, stage=Stage.SEALED)
        waiting.update(stage=Stage.AWARDING, signature=signature)


def award_some(draw: Draw) -> None:
    """Take one short step. Raises Waiting if it can decide nobody."""
    with open_books(draw.pool_id, "draw") as books:
        pool = books.pool
        if not _may_award(books):
            return
        has_reached_further = _reach_further(pool.draw)
        if not (picks := _next_picks(pool)):
            if not has_reached_further:
                _conclude(books)
            return
    holders = [pick.claim.holder for pick in picks]
    members = _memberships(pool, [holder for holder in holders if not holder.banned])
    if _decide(draw, picks, members, pool.required_chats) < len(picks):
        return
    if all(answer == UNSEEN for answer in members.values()):
        raise Waiting(Draw.Obstacle.PERSON, "")
    why = "Whether a would-be winner is still in the required chats could not be checked."
    raise Waiting(Draw.Obstacle.MEMBERSHIP, why)


def _next_picks(pool: Pool) -> list[Pick]:
    """Those whose checks have failed least come first, so that none of them holds up another."""
    picks = prizes.servable(pool).select_related("claim__holder").order_by("failed_checks", "place")
    return list(picks[: CHECKS_A_STEP if pool.required_chats else PRIZES_A_STEP])


def _memberships(pool: Pool, holders: Sequence[Holder]) -> dict[int, Membership]:
    """By holder id. The API's own holders are in no chat: whoever entered them vouches for them."""
    asked = [holder for holder in holders if holder.telegram_id is not None]
    answers = zip(asked, gateway.bot.still_members(pool, asked) if asked else [], strict=True)
    found = {holder.pk: answer for holder, answer in answers}
    return {holder.pk: found.get(holder.pk, True) for holder in holders}


def _may_award(books: Books) -> bool:
    pool = books.pool
    return pool.draw.stage == Stage.AWARDING and not (pool.paused or pool.called_off_at)


def _reach_further(draw: Draw) -> bool:
    """Make picks of the next places in the order, if prizes lack one. False if it made none."""
    standing = draw.reached - draw.picks.exclude(reason="").count()
    wanted = min(draw.prizes - standing, PLACES_A_STEP)
    if not wanted or not (tickets := lists.stretch(draw, Of.ORDER, draw.reached, wanted)):
        return False
    claims = dict(draw.pool.claims.filter(ticket__in=tickets).values_list("ticket", "pk"))
    positions = _vacant_positions(draw) if draw.pool.prizes else repeat(0)
    Pick.objects.bulk_create(
        Pick(draw=draw, place=place, position=next(positions), claim_id=claims[ticket])
        for place, ticket in enumerate(tickets, draw.reached + 1)
    )
    draw.reached += len(tickets)
    draw.save(update_fields=["reached"])
    return True


def _vacant_positions(draw: Draw) -> Iterator[int]:
    """Those that nobody has had yet, and then those that have come free, best first."""
    yield from range(draw.reached + 1, draw.prizes + 1)
    taken = draw.picks.filter(reason="").values("position")
    freed = draw.picks.exclude(reason="").exclude(position__in=taken)
    yield from freed.values_list("position", flat=True).distinct().order_by("position")


@transaction.atomic
def _decide(
    draw: Draw, picks: Sequence[Pick], members: Mapping[int, Membership], chats: Sequence[str]
) -> int:
    """Returns how many stay undecided. `members` are Telegram's answers about `chats`."""
    holders = lock_holders({pick.claim.holder.key: NAMELESS for pick in picks})
    with open_books(draw.pool_id, "draw") as books:
        if not _may_award(books) or books.pool.required_chats != chats:
            return 0
        draw = books.pool.draw
        # Meanwhile another worker may have decided some, or their codes may have been withdrawn.
        still = prizes.servable(books.pool).filter(pk__in=[pick.pk for pick in picks])
        picks = list(still.order_by("place"))
        claims = {claim.pk: claim for claim in books.numbered([p.claim_id for p in picks])}
        recent = _recent_winners(draw, list(holders.values()))
        state = State.OFFERED if books.pool.collect_seconds else books.winning_state(Claim())
        won_as = LedgerReason.RESERVE if draw.drawn_at else LedgerReason.DRAW
        waiting, to_ask = 0, []
        for pick in picks:
            pick.claim = claim = claims[pick.claim_id]
            member = members.get(claim.holder_id)
            if reason := _why_not(pick, member, recent, books.now):
                pick.reason = reason
                books.move(claim, State.LOST, reason)
            elif member is None or (member == UNSEEN and not pick.confirmed_at):
                pick.failed_checks += 1
                waiting += 1
                if member == UNSEEN and not pick.confirm_by and pick.failed_checks >= ASK_AFTER:
                    to_ask.append(pick)
            elif books.move(claim, state, won_as):
                pick.won_at, pick.won_unchecked = books.now, member == UNSEEN
        Pick.objects.bulk_update(picks, ["reason", "won_at", "won_unchecked", "failed_checks"])
        if to_ask:
            _ask_to_confirm(books, to_ask)
        if state in Claim.TIMED and (books.pool.uses_codes or draw.coded):
            books.write()
            prizes.set_codes_aside(books.pool)
        return waiting


def _ask_to_confirm(books: Books, picks: Sequence[Pick]) -> None:
    """They were members when they entered, so opening the bot in time is enough to win."""
    draw = books.pool.draw
    if not draw.confirm_seconds:
        # It was sealed by a version without this rule, and its proof must not hide that.
        draw.confirm_seconds = algorithm.CONFIRM_SECONDS
        draw.save(update_fields=["confirm_seconds"])
        draw.interventions.create(at=books.now, act=Intervention.Act.RULE_ADDED)
    deadline = books.now + timedelta(seconds=draw.confirm_seconds)
    Pick.objects.filter(pk__in=[pick.pk for pick in picks]).update(confirm_by=deadline)
    gateway.bot.ask_to_confirm([pick.claim for pick in picks], deadline)


def confirm(claim: Claim) -> None:
    """This would-be winner has opened the bot. The caller has locked the holder."""
    now = timezone.now()
    asked = Pick.objects.filter(Pick.UNDECIDED, claim=claim, confirm_by__gt=now, confirmed_at=None)
    asked.update(confirmed_at=now)


def _why_not(pick: Pick, member: Membership, recent_winners: set[int], now: datetime) -> str:
    if pick.claim.holder.banned:
        return Reason.BANNED
    if pick.claim.holder_id in recent_winners:
        return Reason.WON_RECENTLY
    if member == UNSEEN and not pick.confirmed_at and pick.confirm_by and pick.confirm_by <= now:
        return Reason.UNCONFIRMED
    return Reason.LEFT if member is False else ""


def _recent_winners(draw: Draw, holders: Sequence[Holder]) -> set[int]:
    """Those who held a recent prize at the moment of the seal.

    Nothing later counts. Otherwise an organiser who has read the order could hand out or take
    back the prizes of another giveaway, and so choose the winners of this one.
    """
    if not (draw.pool.exclude_winners_days and draw.sealed_at):
        return set()
    since = draw.sealed_at - timedelta(days=draw.pool.exclude_winners_days)
    won = Claim.objects.filter(holder__in=holders, pick__won_at__range=(since, draw.sealed_at))
    held = won.filter(Q(state__in=Claim.TAKING) | Q(ended_at__gte=draw.sealed_at))
    return set(held.values_list("holder", flat=True))


def _conclude(books: Books) -> None:
    """Any pick that is still undecided lacks a code. A new one takes the draw up again."""
    draw = books.pool.draw
    draw.stage, draw.drawn_at = Stage.DRAWN, draw.drawn_at or books.now
    draw.unfilled = draw.picks.filter(Pick.UNDECIDED).count()
    draw.unfilled_since = books.now if draw.unfilled else None
    draw.save(update_fields=["stage", "drawn_at", "unfilled", "unfilled_since"])
    mark_some_losers(books)
    books.record(Event.Kind.DRAWN)


def mark_some_losers(books: Books) -> None:
    """Mark the next chunk, with no event or message. `results` calls them reserves meanwhile."""
    draw = books.pool.draw
    if draw.stage != Stage.DRAWN or books.pool.called_off_at:
        return
    last = min(draw.marked + LOSERS_A_STEP, books.pool.tickets_issued)
    issued = books.pool.claims.filter(ticket__range=(draw.marked + 1, last))
    # The state is tested here, so that no planner can choose to walk all of the pool's entries.
    ids = [pk for pk, state in issued.values_list("pk", "state") if state == State.ENTERED]
    Claim.objects.filter(pk__in=ids).update(state=State.LOST, ended_at=draw.drawn_at)
    draw.marked = last
    draw.save(update_fields=["marked"])
