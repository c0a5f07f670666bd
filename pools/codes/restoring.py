"""Codes after a restore. Any of them may have been shown or given out since the backup."""

from django.db import transaction

from pools.books import open_books
from pools.lifecycle import change_pool
from pools.models import Claim, Code, Pool, Reason

REASON = Reason.RESTORED


@transaction.atomic
def doubt_codes(pool: Pool, actor: str) -> None:
    """Give out no code from this stock until an operator resumes the pool or withdraws the stock.

    A pause does not stop an offer or a hold from taking a code, so they are taken back.
    """
    with open_books(pool.pk, actor) as books:
        pool = books.pool
        pool.codes.filter(state=Code.State.ASSIGNED, seen_at=None).update(seen_at=books.now)
        if pool.called_off_at or not pool.codes.filter(state=Code.State.STOCK).exists():
            return
        pool.paused = change_pool(pool, actor, paused=True).paused
        pool.stock_in_doubt = True
        pool.save(update_fields=["stock_in_doubt"])
        for claim in books.claims.filter(state__in=Claim.TIMED).order_by("pk"):
            if pool.is_draw:
                # They stay a winner, and get the offer again.
                books.move(claim, Claim.State.ENTERED, REASON)
            elif pool.waitlist or claim.state == Claim.State.OFFERED:
                # Its rank and id put it back at the head of the line.
                claim.price_stars = 0
                books.move(claim, Claim.State.WAITING, REASON)
            else:
                books.end(claim, REASON)
