"""Reading how a giveaway stands. None of this locks or writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from pools.draws import lists, quicknet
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
    # In the drawn order, from 1. 0 until there is an order.
    place: int = 0
    # Of a reserve: 1 gets the next prize that comes free.
    reserve: int = 0
    # A `Pick.Reason`, if it was passed over.
    reason: str = ""


def draw_of(pool: Pool) -> Draw | None:
    """Read afresh, unlike `pool.draw`."""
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


def round_time(draw: Draw) -> datetime | None:
    return quicknet.time_of(draw.round) if draw.round else None


def winners(pool: Pool) -> QuerySet[Claim]:
    """The claims that hold a prize or the offer of one, in the drawn order."""
    holding = pool.claims.filter(state__in=Claim.TAKING)
    return holding.select_related("holder").order_by("pick__place")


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


def results_of(pool: Pool, claims: Sequence[Claim]) -> dict[int, TicketResult]:
    """By claim id, in at most three queries, and in none before the close."""
    draw = draw_of(pool) if pool.sealed else None
    places: dict[int, int] = {}
    picks: dict[int, Pick] = {}
    if draw and draw.signature:
        tickets = [claim.ticket for claim in claims if claim.ticket]
        places = dict(lists.pick_out(draw, DrawPage.Of.PLACES, tickets))
        picks = {pick.claim_id: pick for pick in Pick.objects.filter(claim__in=claims)}
    return {
        claim.pk: _result(pool, draw, claim, places.get(claim.ticket or 0, 0), picks.get(claim.pk))
        for claim in claims
    }


def _result(
    pool: Pool, draw: Draw | None, claim: Claim, place: int, pick: Pick | None
) -> TicketResult:
    if pool.called_off_at:
        return TicketResult(Fate.CALLED_OFF, place)
    if pick and pick.reason:
        return TicketResult(Fate.PASSED_OVER, place, reason=pick.reason)
    if pick:
        return TicketResult(Fate.WON if pick.won_at else Fate.ENTERED, place)
    if claim.state == Claim.State.RELEASED:
        return TicketResult(Fate.WITHDRAWN)
    if draw and draw.drawn_at:
        return TicketResult(Fate.RESERVE, place, reserve=place - draw.reached)
    return TicketResult(Fate.ENTERED, place)
