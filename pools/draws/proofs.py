"""A draw's proof: all that is needed to repeat it, and nothing about who holds a ticket."""

from datetime import UTC, datetime
from typing import Any

from pools.draws import algorithm, invitations, lists, quicknet, restoring, results
from pools.draws.models import Draw, DrawPage, Intervention, Pick
from pools.errors import Refused
from pools.models import Pool

Of = DrawPage.Of
TEST_BEACON = "a test beacon, not drand's quicknet: whoever holds its key can foresee the result"


def proof_of(pool: Pool) -> dict[str, Any]:
    return head_of(pool) | lists_of(Draw.objects.get(pool=pool))


def lists_of(draw: Draw) -> dict[str, Any]:
    """The long part of the proof, which never changes."""
    chances = {str(ticket): count for ticket, count in invitations.sealed_chances(draw).items()}
    return {"tickets": lists.read(draw, Of.TICKETS), "chances": chances}


def head_of(pool: Pool) -> dict[str, Any]:
    """The proof without its tickets. Until the round is in, the fields of the result are empty."""
    if not pool.is_draw:
        raise Refused(f"{pool.slug} is not a giveaway, so it has no draw.")
    draw = results.draw_of(pool)
    if not draw or not draw.digest:
        raise Refused(f"The entries of {pool.slug} have not been sealed, so there is no proof.")
    return {
        "pool": pool.slug,
        "stage": results.stage_of(pool, draw).value,
        "prizes": draw.prizes,
        "named_prizes": pool.prizes,
        "removed": draw.removed,
        "digest": draw.digest,
        "sealed_at": _in_utc(draw.sealed_at),
        "beacon": "drand quicknet" if draw.public_key == quicknet.PUBLIC_KEY else TEST_BEACON,
        "public_key": draw.public_key,
        "round": draw.round,
        "round_at": _in_utc(results.round_time(draw)),
        "confirm_seconds": draw.confirm_seconds,
        **_result(draw),
        "drawn_at": _in_utc(draw.drawn_at),
        "interventions": [_intervention(each) for each in draw.interventions.order_by("pk")],
        "called_off_at": _in_utc(pool.called_off_at),
        "restored_at": [_in_utc(at) for at in restoring.restored_at(pool)],
    }


def _result(draw: Draw) -> dict[str, Any]:
    if not draw.signature:
        names = ("winners", "awards", "passed_over", "owed", "unchecked")
        empty: dict[str, Any] = {name: [] for name in names}
        return {"signature": None, "randomness": None, **empty}
    picks = results.passed_over(draw.pool).values_list("claim__ticket", "reason", "untold")
    passed = {
        ticket: {"ticket": ticket, "reason": reason} | ({"untold": True} if untold else {})
        for ticket, reason, untold in picks
        if ticket
    }
    if draw.pool.prizes:
        passed = {ticket: passed[ticket] for ticket in _in_order_of_handing_on(draw)}
    head = lists.stretch(draw, Of.ORDER, 0, draw.prizes + len(passed))
    tickets = draw.picks.order_by("place").values_list("claim__ticket", flat=True)
    owed = list(tickets.filter(Pick.UNDECIDED)) if draw.unfilled else []
    without_prize = set(owed)
    leading = algorithm.winners_of(head, draw.prizes, passed)
    return {
        "signature": draw.signature,
        "randomness": algorithm.randomness_of(draw.signature),
        "winners": [ticket for ticket in leading if ticket not in without_prize],
        "awards": [
            award
            for award in algorithm.awards_of(head, draw.pool.prizes, passed)
            if award["ticket"] not in without_prize
        ],
        "passed_over": list(passed.values()),
        "owed": owed,
        "unchecked": list(tickets.filter(Pick.WINNING, won_unchecked=True)),
    }


def _in_order_of_handing_on(draw: Draw) -> list[int]:
    """The tickets that were passed over, in the order of the reserves who took their places."""
    contested = draw.picks.filter(position__in=draw.picks.exclude(reason="").values("position"))
    handed_on, vacant = [], dict[int, int]()
    rows = contested.order_by("place").values_list("claim__ticket", "position", "reason")
    for ticket, position, reason in rows:
        if position in vacant:
            handed_on.append(vacant.pop(position))
        if reason and ticket:
            vacant[position] = ticket
    # The next reserves will fill the other places, best first.
    return handed_on + [vacant[position] for position in sorted(vacant)]


def _intervention(each: Intervention) -> dict[str, Any]:
    details = {name: value for name in ("count", "ticket") if (value := getattr(each, name))}
    return {"at": _in_utc(each.at), "act": each.act, **details}


def _in_utc(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat(timespec="seconds") if moment else None
