"""Who gets a slot. Call these with open books, for someone who has been admitted."""

from pools.books import Books
from pools.models import Claim, Holder


def first_come(books: Books, holder: Holder, party: int = 1) -> Claim | None:
    """Slots if enough are left, else a place in line if there is one.

    Whoever waits while slots are free does not fit them, so this takes nothing from the line.
    """
    claim = books.new_claim(holder, party)
    won = books.pool.remaining >= party and books.move(claim, books.winning_state)
    if won or (books.pool.waitlist and books.move(claim, Claim.State.WAITING)):
        return claim
    return None


def enter(books: Books, holder: Holder, withdrawn: Claim | None) -> Claim:
    """A ticket in the draw. Whoever returns gets their old one."""
    claim = withdrawn or books.new_entry(holder)
    books.move(claim, Claim.State.ENTERED)
    return claim
