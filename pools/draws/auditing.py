"""The invariants of giveaways, for `pools.audit`."""

from collections.abc import Iterator

from django.db.models import Q

from pools.draws import algorithm, lists, prizes, proofs, results, verifying
from pools.draws.models import Draw, DrawPage, Pick
from pools.models import Claim, Event, Pool

State = Claim.State


def problems(pool: Pool) -> Iterator[str]:
    if not pool.is_draw:
        return
    if bare := pool.claims.filter(ticket=None).count():
        yield f"{bare} claims of a giveaway have no ticket"
    if (issued := pool.claims.exclude(ticket=None).count()) != pool.tickets_issued:
        yield f"{pool.tickets_issued} tickets were issued, but there are {issued}"
    draw = results.draw_of(pool)
    if bool(draw) != pool.sealed:
        yield "the pool and its draw disagree on whether the entries are sealed"
    valid = pool.claims.filter(~Q(state=State.RELEASED) | Q(pick__isnull=False))
    tickets = sorted(ticket for ticket in valid.values_list("ticket", flat=True) if ticket)
    if not pool.called_off_at and len(tickets) != pool.entries:
        yield f"{pool.entries} entries are counted, but there are {len(tickets)}"
    holding = pool.claims.filter(state__in=Claim.TAKING)
    if unearned := holding.exclude(pick__in=Pick.objects.filter(Pick.WINNING)).count():
        yield f"{unearned} prizes are held by tickets that did not win"
    lost = pool.claims.filter(state=State.LOST, pick=None)
    if not (draw and draw.drawn_at) and (early := lost.count()):
        yield f"{early} entries have lost before the draw"
    if draw and draw.digest:
        yield from _seal(draw, tickets)


def _seal(draw: Draw, tickets: list[int]) -> Iterator[str]:
    pool = draw.pool
    seals = pool.events.filter(kind=Event.Kind.SEALED).values_list("reason", flat=True)
    if list(seals) != [draw.seal]:
        yield "the draw and the ledger disagree on the seal"
    try:
        proof = verifying.parse(proofs.proof_of(pool))
        if draw.signature:
            verifying.check(proof, draw.public_key)
        else:
            verifying.check_seal(proof)
    except verifying.Unsound as error:
        yield f"the proof does not verify: {error}"
        return
    if not pool.called_off_at:
        if tickets != proof.tickets:
            yield "the entries are not those that were sealed"
        yield from _prizes(draw, proof.winners)
        yield from _named_prizes(draw, proof.awards)


def _prizes(draw: Draw, winners: list[int]) -> Iterator[str]:
    picked = draw.picks.order_by("place").values_list("claim__ticket", flat=True)
    if list(picked) != lists.stretch(draw, DrawPage.Of.ORDER, 0, draw.reached):
        yield "the tickets that were reached are not the first in the drawn order"
    holding = set(results.winners(draw.pool).values_list("ticket", flat=True))
    if not holding <= set(winners):
        yield "a prize is held by a ticket that is not a winner in the proof"
    if draw.stage == Draw.Stage.DRAWN:
        if draw.unfilled and prizes.servable(draw.pool).exists():
            yield f"{draw.unfilled} prizes count as out of stock, but a code is in stock"
        if owed := len(set(winners) - holding):
            yield f"{owed} winners have no prize although the draw has ended"
        if left := draw.pool.claims.filter(state=State.ENTERED, ticket__lte=draw.marked).count():
            yield f"{left} entries have neither won nor lost"


def _named_prizes(draw: Draw, awards: list[verifying.Award]) -> Iterator[str]:
    if not (named := draw.pool.prizes):
        return
    if prizes.total_of(named) != draw.pool.capacity:
        yield "the capacity is not the sum of the named prizes"
    places, spans = {each.ticket: each.place for each in awards}, algorithm.spans_of(named)
    winners = results.winners(draw.pool).values_list("ticket", "pick__position", "code__prize")
    for ticket, position, rank in winners:
        if places.get(ticket or 0) != position:
            yield f"ticket {ticket} has another place than in the proof"
        elif rank and position not in spans[rank - 1]:
            yield f"ticket {ticket} has a code of another prize"
