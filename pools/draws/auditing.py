"""The invariants of giveaways, for `pools.audit`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import F, Q, QuerySet

from pools.audit import Problems, by_pool, totals
from pools.draws import algorithm, lists, prizes, proofs, verifying
from pools.draws.models import Draw, DrawPage, Pick
from pools.models import Claim, Event, Pool

State = Claim.State
# Sealed draws are read together until they have this many tickets, which bounds the memory.
TICKETS_AT_ONCE = 100_000


def problems() -> Problems:
    giveaways = Pool.objects.filter(is_draw=True).in_bulk()
    if not giveaways:
        return
    claims = Claim.objects.filter(pool__in=giveaways)
    yield from by_pool(claims.filter(ticket=None), "claims of a giveaway have no ticket")
    issued, entries = totals(claims.exclude(ticket=None)), totals(_valid(claims))
    draws = {draw.pool_id: draw for draw in Draw.objects.filter(pool__in=giveaways)}
    for pk, pool in giveaways.items():
        if issued[pk] != pool.tickets_issued:
            yield pk, f"{pool.tickets_issued} tickets were issued, but there are {issued[pk]}"
        if (pk in draws) != pool.sealed:
            yield pk, "the pool and its draw disagree on whether the entries are sealed"
        if not pool.called_off_at and entries[pk] != pool.entries:
            yield pk, f"{pool.entries} entries are counted, but there are {entries[pk]}"
        if pk in draws:
            draws[pk].pool = pool
    holding = claims.filter(state__in=Claim.TAKING)
    unearned = holding.exclude(pick__in=Pick.objects.filter(Pick.WINNING))
    yield from by_pool(unearned, "prizes are held by tickets that did not win")
    early = claims.filter(state=State.LOST, pick=None, pool__draw__drawn_at=None)
    yield from by_pool(early, "entries have lost before the draw")
    for batch in _batches(draw for draw in draws.values() if draw.digest):
        yield from _seals(batch)


def _valid(claims: QuerySet[Claim]) -> QuerySet[Claim]:
    return claims.filter(~Q(state=State.RELEASED) | Q(pick__isnull=False), ticket__gt=0)


def _batches(draws: Iterable[Draw]) -> Iterator[list[Draw]]:
    batch, tickets = [], 0
    for draw in draws:
        batch.append(draw)
        if (tickets := tickets + draw.pool.tickets_issued) >= TICKETS_AT_ONCE:
            yield batch
            batch, tickets = [], 0
    if batch:
        yield batch


def _of_each_pool(rows: QuerySet[Any], *fields: str) -> dict[int, list[Any]]:
    """The values of one field, or tuples of several."""
    found = defaultdict(list)
    for row in rows.values_list("pool", *fields):
        found[row[0]].append(row[1:] if fields[1:] else row[1])
    return found


def _seals(draws: list[Draw]) -> Problems:
    ids = [draw.pool_id for draw in draws]
    claims = Claim.objects.filter(pool__in=ids)
    seals = _of_each_pool(Event.objects.filter(pool__in=ids, kind=Event.Kind.SEALED), "reason")
    tickets = _of_each_pool(_valid(claims), "ticket")
    holding = claims.filter(state__in=Claim.TAKING).order_by("pick__position", "pick__place")
    holders = _of_each_pool(holding, "ticket", "pick__position", "code__prize")
    unmarked = totals(claims.filter(state=State.ENTERED, ticket__lte=F("pool__draw__marked")))
    lists.preload(draws)
    for record in proofs.records_of(draws):
        pk = record.draw.pool_id
        if seals[pk] != [record.draw.seal]:
            yield pk, "the draw and the ledger disagree on the seal"
        for line in _proof(record, sorted(tickets[pk]), holders[pk], unmarked[pk]):
            yield pk, line


def _proof(
    record: proofs.Record, tickets: list[int], holders: list[Any], unmarked: int
) -> Iterator[str]:
    draw = record.draw
    try:
        proof = verifying.parse(proofs.head_from(record) | proofs.lists_of(draw))
        if draw.signature:
            verifying.check(proof, draw.public_key)
        else:
            verifying.check_seal(proof)
    except verifying.Unsound as error:
        yield f"the proof does not verify: {error}"
        return
    if not draw.pool.called_off_at:
        if tickets != proof.tickets:
            yield "the entries are not those that were sealed"
        yield from _prizes(record, proof.winners, {ticket for ticket, *_ in holders}, unmarked)
        yield from _named_prizes(draw, proof.awards, holders)


def _prizes(
    record: proofs.Record, winners: list[int], holding: set[int], unmarked: int
) -> Iterator[str]:
    draw, picked = record.draw, [pick.ticket for pick in record.picks]
    if picked != lists.stretch(draw, DrawPage.Of.ORDER, 0, draw.reached):
        yield "the tickets that were reached are not the first in the drawn order"
    if not holding <= set(winners):
        yield "a prize is held by a ticket that is not a winner in the proof"
    if draw.stage == Draw.Stage.DRAWN:
        if draw.unfilled and prizes.servable(draw.pool).exists():
            yield f"{draw.unfilled} prizes count as out of stock, but a code is in stock"
        if owed := len(set(winners) - holding):
            yield f"{owed} winners have no prize although the draw has ended"
        if unmarked:
            yield f"{unmarked} entries have neither won nor lost"


def _named_prizes(draw: Draw, awards: list[verifying.Award], holders: list[Any]) -> Iterator[str]:
    if not (named := draw.pool.prizes):
        return
    if prizes.total_of(named) != draw.pool.capacity:
        yield "the capacity is not the sum of the named prizes"
    places, spans = {each.ticket: each.place for each in awards}, algorithm.spans_of(named)
    for ticket, position, rank in holders:
        if places.get(ticket or 0) != position:
            yield f"ticket {ticket} has another place than in the proof"
        elif rank and position not in spans[rank - 1]:
            yield f"ticket {ticket} has a code of another prize"
