"""A draw's proof: all that is needed to repeat it, and nothing about who holds a ticket."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from django.db.models import F

from pools.draws import algorithm, invitations, lists, quicknet, restoring, results
from pools.draws.models import Draw, DrawPage, Intervention, Pick
from pools.errors import Refused
from pools.models import Pool

Of = DrawPage.Of
PICK_FIELDS = ("position", "reason", "untold", "won_at", "won_unchecked")
TEST_BEACON = "a test beacon, not drand's quicknet: whoever holds its key can foresee the result"


@dataclass
class Record:
    """The rows that a sealed draw's proof is made from, beside its lists."""

    draw: Draw
    # In the drawn order. Each is a row of `PICK_FIELDS`, with its claim's `ticket`.
    picks: list[Any] = field(default_factory=list)
    interventions: list[Intervention] = field(default_factory=list)
    restored_at: list[datetime] = field(default_factory=list)


def records_of(draws: Sequence[Draw]) -> list[Record]:
    """Three queries, however many draws there are."""
    records = {draw.pk: Record(draw) for draw in draws}
    picks = Pick.objects.filter(draw__in=records).annotate(ticket=F("claim__ticket"))
    for pick in picks.order_by("place").values_list("draw_id", "ticket", *PICK_FIELDS, named=True):
        records[pick.draw_id].picks.append(pick)
    for each in Intervention.objects.filter(draw__in=records).order_by("pk"):
        records[each.draw_id].interventions.append(each)
    by_pool = {record.draw.pool_id: record for record in records.values()}
    for event in restoring.restores_of(by_pool):
        by_pool[event.pool_id or 0].restored_at.append(event.at)
    return list(records.values())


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
    return head_from(records_of([draw])[0])


def head_from(record: Record) -> dict[str, Any]:
    draw, pool = record.draw, record.draw.pool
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
        **_result(draw, record.picks),
        "drawn_at": _in_utc(draw.drawn_at),
        "interventions": [_intervention(each) for each in record.interventions],
        "called_off_at": _in_utc(pool.called_off_at),
        "restored_at": [_in_utc(at) for at in record.restored_at],
    }


def _result(draw: Draw, picks: list[Any]) -> dict[str, Any]:
    if not draw.signature:
        names = ("winners", "awards", "passed_over", "owed", "unchecked")
        empty: dict[str, Any] = {name: [] for name in names}
        return {"signature": None, "randomness": None, **empty}
    passed = {
        pick.ticket: {"ticket": pick.ticket, "reason": pick.reason}
        | ({"untold": True} if pick.untold else {})
        for pick in picks
        if pick.reason and pick.ticket
    }
    if draw.pool.prizes:
        passed = {ticket: passed[ticket] for ticket in _in_order_of_handing_on(picks)}
    head = lists.stretch(draw, Of.ORDER, 0, draw.prizes + len(passed))
    standing = [pick for pick in picks if not pick.reason]
    owed = [pick.ticket for pick in standing if not pick.won_at] if draw.unfilled else []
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
        "unchecked": [pick.ticket for pick in standing if pick.won_at and pick.won_unchecked],
    }


def _in_order_of_handing_on(picks: list[Any]) -> list[int]:
    """The tickets that were passed over, in the order of the reserves who took their places."""
    handed_on, vacant = [], dict[int, int]()
    for pick in picks:
        if pick.position in vacant:
            handed_on.append(vacant.pop(pick.position))
        if pick.reason and pick.ticket:
            vacant[pick.position] = pick.ticket
    # The next reserves will fill the other places, best first.
    return handed_on + [vacant[position] for position in sorted(vacant)]


def _intervention(each: Intervention) -> dict[str, Any]:
    details = {name: value for name in ("count", "ticket") if (value := getattr(each, name))}
    return {"at": _in_utc(each.at), "act": each.act, **details}


def _in_utc(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat(timespec="seconds") if moment else None
