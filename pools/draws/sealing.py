"""Making the entries final, and committing to them and to a round that does not exist yet."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from pools.books import Books, open_books
from pools.codes import importing
from pools.draws import algorithm, invitations, lists, quicknet, restoring, results
from pools.draws.models import Draw, DrawPage
from pools.errors import Refused
from pools.models import Claim, Event, Pool

TICKETS_A_READ = 50_000


class TooSlow(Exception):
    """The chosen round came too near before the seal was committed."""


def awaiting_seal(now: datetime | None = None) -> QuerySet[Pool]:
    unsealed = Pool.objects.filter(is_draw=True, sealed=False, called_off_at=None)
    return unsealed.filter(closes_at__lte=now or timezone.now())


def hindrance(pool: Pool) -> str:
    """Why it cannot be sealed just now. Waiting favours nobody: no round is chosen yet."""
    if pool.paused:
        return restoring.advice_on_pause(pool)
    if importing.under_way(pool).exists():
        return "An import of its codes is under way."
    if pool.entries and not pool.capacity:
        return "It has no prizes. Import codes or set its capacity."
    return ""


@transaction.atomic
def close_now(pool: Pool, actor: str) -> Draw:
    """Take no more entries, for good. Workers do the rest. Asking again changes nothing."""
    with open_books(pool.pk, actor) as books:
        pool = books.pool
        pool.refuse_if_called_off()
        if not pool.is_draw:
            raise Refused(f"{pool.slug} is not a giveaway, so it has no draw.")
        if pool.sealed:
            return pool.draw
        if pool.opens_at and pool.opens_at >= books.now:
            raise Refused(f"{pool.slug} has not opened yet.")
        if why := hindrance(pool):
            raise Refused(f"{pool.slug} cannot be drawn yet. {why}")
        if pool.is_unclosed(books.now):
            pool.planned_close, pool.closes_at = pool.closes_at, books.now
            pool.save(update_fields=["planned_close", "closes_at"])
            books.record(Event.Kind.CHANGED, "closes_at")
        return _make_final(books)


def close_if_due(pool: Pool) -> None:
    if hindrance(pool):
        return
    with open_books(pool.pk, "clock") as books:
        if awaiting_seal().filter(pk=pool.pk).exists() and not hindrance(books.pool):
            _make_final(books)


def _make_final(books: Books) -> Draw:
    """Entering and withdrawing read `sealed` under the same lock, so no clock has to be right."""
    books.pool.sealed = True
    books.pool.save(update_fields=["sealed"])
    pool = books.pool
    ranks = range(1, len(pool.prizes) + 1)
    return Draw.objects.create(
        pool=pool,
        prizes=pool.capacity,
        chats=len(pool.required_chats),
        coded=[rank for rank in ranks if pool.codes.filter(prize=rank).exists()],
    )


def seal(draw: Draw) -> None:
    """Read the tickets without a lock, and choose the round last, so that it is still to come."""
    tickets = _valid_tickets(draw.pool)
    chances = invitations.seal_chances(draw, tickets)
    digest = algorithm.digest_of(draw.pool.slug, draw.prizes, tickets, draw.pool.prizes, chances)
    lists.store(draw, DrawPage.Of.TICKETS, tickets)
    removed = results.removed(draw.pool).count()
    delay = timedelta(seconds=settings.DIBS_DRAW_DELAY)
    with transaction.atomic(), open_books(draw.pool_id, "draw") as books:
        draw = books.pool.draw
        # While the tickets were read, only another worker's seal or a call-off can have happened.
        if draw.stage != Draw.Stage.SEALING or books.pool.called_off_at:
            return
        draw.stage, draw.digest, draw.removed = Draw.Stage.SEALED, digest, removed
        draw.sealed_at, draw.public_key = timezone.now(), settings.DIBS_BEACON_KEY
        draw.confirm_seconds = algorithm.CONFIRM_SECONDS if books.pool.required_chats else 0
        draw.round = quicknet.first_round_from(draw.sealed_at + delay)
        draw.due_at = quicknet.time_of(draw.round)
        draw.save()
        books.record(Event.Kind.SEALED, draw.seal)
        books.write()
        if timezone.now() + delay / 2 >= draw.due_at:
            raise TooSlow("Sealing was held up, and starts again with a later round.")


def _valid_tickets(pool: Pool) -> list[int]:
    tickets: list[int] = []
    for first in range(1, pool.tickets_issued + 1, TICKETS_A_READ):
        issued = pool.claims.filter(ticket__range=(first, first + TICKETS_A_READ - 1))
        rows = issued.values_list("ticket", "state")
        tickets += sorted(n for n, state in rows if n and state == Claim.State.ENTERED)
    return tickets
