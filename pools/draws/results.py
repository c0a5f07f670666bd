"""Reading how a giveaway stands. None of this locks or writes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from pools.draws import algorithm, invitations, lists, quicknet
from pools.draws.models import Draw, DrawPage, Pick
from pools.models import Claim, Event, Pool

Stage = Draw.Stage
MAX_TICKET = 2**31 - 1


class Fate(StrEnum):
    UNKNOWN = "unknown"  # No such ticket was issued.
    WITHDRAWN = "withdrawn"  # It left before the seal, or was removed.
    ENTERED = "entered"  # Its result is not known yet.
    WON = "won"
    PASSED_OVER = "passed_over"
    RESERVE = "reserve"  # It has not won, unless enough prizes are passed on.
    CALLED_OFF = "called_off"


@dataclass(frozen=True)
class TicketResult:
    fate: Fate
    # Its place in the drawn order, from 1. It is 0 until there is an order.
    place: int = 0
    # A reserve's turn. Number 1 gets the next prize that comes free.
    reserve: int = 0
    # A `Pick.Reason`, if it was passed over.
    reason: str = ""
    # Until when its holder can open the bot, if they have been asked to.
    confirm_by: datetime | None = None
    chances: int = 1
    # A winner's place among the winners, and the name of their prize, where prizes are named.
    position: int = 0
    prize: str = ""


def draw_of(pool: Pool) -> Draw | None:
    """The draw as it is now. `pool.draw` may be a copy that was read earlier."""
    draw = Draw.objects.filter(pool=pool).first() if pool.is_draw else None
    if draw:
        draw.pool = pool
    return draw


def stage_of(pool: Pool, draw: Draw | None) -> Draw.Stage:
    if pool.called_off_at:
        return Stage.CALLED_OFF
    if draw:
        return Stage(draw.stage)
    return Stage.OPEN if pool.is_unclosed(timezone.now()) else Stage.CLOSED


def is_held_back(draw: Draw) -> bool:
    """A pause holds back the seal and the prizes, but never the order of a sealed draw."""
    return draw.pool.paused and draw.stage in (Stage.SEALING, Stage.AWARDING)


def round_time(draw: Draw) -> datetime | None:
    return quicknet.time_of(draw.round) if draw.round else None


def winners(pool: Pool) -> QuerySet[Claim]:
    """The claims that hold a prize or the offer of one, the best prize first."""
    holding = pool.claims.filter(state__in=Claim.TAKING)
    return holding.select_related("holder", "pick").order_by("pick__position", "pick__place")


def leading(draw: Draw, most: int) -> list[int]:
    """The first tickets in the order that are not passed over, and so have or are due a prize."""
    passed = {n for n in passed_over(draw.pool).values_list("claim__ticket", flat=True) if n}
    wanted = min(draw.prizes, most)
    head = lists.stretch(draw, DrawPage.Of.ORDER, 0, wanted + len(passed))
    return algorithm.winners_of(head, wanted, passed)


def asked_to_confirm(draw: Draw) -> QuerySet[Pick]:
    """The would-be winners whom Telegram cannot find, and who have yet to open the bot."""
    asked = draw.picks.filter(Pick.UNDECIDED, confirm_by__isnull=False, confirmed_at=None)
    return asked.select_related("claim").order_by("place")


def passed_over(pool: Pool) -> QuerySet[Pick]:
    picks = Pick.objects.filter(draw__pool=pool).exclude(reason="")
    return picks.select_related("claim").order_by("place")


def removed(pool: Pool) -> QuerySet[Claim]:
    """The entries that are out of the draw, and not by their holders' own wish."""
    endings = Event.objects.filter(claim=OuterRef("pk"), kind=Event.Kind.RELEASED).order_by("-pk")
    out = pool.claims.filter(state=Claim.State.RELEASED, pick=None)
    return out.alias(ended_by=Subquery(endings.values("actor")[:1])).exclude(ended_by="holder")


def result_of(pool: Pool, ticket: int) -> TicketResult:
    claim = pool.claims.filter(ticket=ticket).first() if 0 < ticket <= MAX_TICKET else None
    return results_of(pool, [claim])[claim.pk] if claim else TicketResult(Fate.UNKNOWN)


def result_for_a_crowd(pool: Pool, draw: Draw | None, ticket: int) -> TicketResult:
    """As `result_of`, in one query. The pool and its draw may have been read a moment ago."""
    claims = pool.claims.filter(ticket=ticket).select_related("pick")
    if not (0 < ticket <= MAX_TICKET and (found := list(claims))):
        return TicketResult(Fate.UNKNOWN)
    place = lists.number_at(draw, DrawPage.Of.PLACES, ticket) if draw and draw.signature else 0
    if pool.invites and draw and draw.digest:
        chances = 1 + lists.number_at(draw, DrawPage.Of.CHANCES, ticket)
    else:
        chances = invitations.chances_of(pool, draw, [ticket]).get(ticket, 1)
    result = _result(pool, draw, found[0], place, getattr(found[0], "pick", None))
    return replace(result, chances=chances)


def results_of(pool: Pool, claims: Sequence[Claim]) -> dict[int, TicketResult]:
    """The results by claim id. This takes a few queries, and none before the close."""
    draw = draw_of(pool) if pool.sealed else None
    places: dict[int, int] = {}
    picks: dict[int, Pick] = {}
    tickets = [claim.ticket for claim in claims if claim.ticket]
    if draw and draw.signature:
        places = dict(lists.pick_out(draw, DrawPage.Of.PLACES, tickets))
        picks = {pick.claim_id: pick for pick in Pick.objects.filter(claim__in=claims)}
    chances = invitations.chances_of(pool, draw, tickets)
    found = {}
    for claim in claims:
        result = _result(pool, draw, claim, places.get(claim.ticket or 0, 0), picks.get(claim.pk))
        several = chances.get(claim.ticket or 0)
        found[claim.pk] = replace(result, chances=several) if several else result
    return found


def results_for(claims: Iterable[Claim]) -> dict[int, TicketResult]:
    """The results, by claim id, of those of these claims that have a ticket, in whatever pool."""
    by_pool: dict[Pool, list[Claim]] = defaultdict(list)
    for claim in claims:
        if claim.ticket:
            by_pool[claim.pool].append(claim)
    return {pk: each for pool, own in by_pool.items() for pk, each in results_of(pool, own).items()}


class Award(NamedTuple):
    # 0 and empty unless it holds a named prize.
    place: int
    prize: str
    chances: int


def awards_of(claims: Iterable[Claim]) -> dict[int, Award]:
    """What exports and the API say of each ticket, by claim id."""
    found = results_for(claims).items()
    return {pk: Award(each.position, each.prize, each.chances) for pk, each in found}


def _result(
    pool: Pool, draw: Draw | None, claim: Claim, place: int, pick: Pick | None
) -> TicketResult:
    if pool.called_off_at:
        return TicketResult(Fate.CALLED_OFF, place)
    if pick and pick.reason:
        return TicketResult(Fate.PASSED_OVER, place, reason=pick.reason)
    if pick and pick.won_at:
        prize = algorithm.prize_at(pool.prizes, pick.position)
        return TicketResult(Fate.WON, place, position=pick.position, prize=prize)
    if pick and draw and draw.unfilled:
        # Each waits for a code of its own named prize, or else all wait for the same.
        ahead = draw.picks.filter(Pick.UNDECIDED, position=pick.position, place__lte=place)
        return TicketResult(Fate.RESERVE, place, reserve=ahead.count())
    if pick:
        confirm_by = None if pick.confirmed_at else pick.confirm_by
        return TicketResult(Fate.ENTERED, place, confirm_by=confirm_by)
    if claim.state == Claim.State.RELEASED:
        return TicketResult(Fate.WITHDRAWN)
    if draw and draw.drawn_at:
        waiting = 0 if pool.prizes else draw.unfilled
        return TicketResult(Fate.RESERVE, place, reserve=place - draw.reached + waiting)
    return TicketResult(Fate.ENTERED, place)


def time_to_confirm(pool: Pool, draw: Draw | None) -> timedelta | None:
    """How long a winner whom Telegram cannot find has to open the bot, if that rule applies."""
    if draw and draw.digest:
        return timedelta(seconds=draw.confirm_seconds) or None
    return timedelta(seconds=algorithm.CONFIRM_SECONDS) if pool.required_chats else None


def name_shown(claim: Claim) -> str:
    """Writing to the bot brings an erased name back, but not onto an earlier entry."""
    erased_at = claim.holder.erased_at
    return "" if erased_at and erased_at >= claim.claimed_at else claim.holder.name
