"""Changing the size of a party. Call these with open books, and the holder locked."""

from django.db.models import Q

from pools.admission import refusal_of_person, refusal_to_cancel, refusal_to_change_again
from pools.books import Books
from pools.errors import Refusal
from pools.models import Claim

State = Claim.State


def resize(books: Books, claim: Claim, size: int) -> Refusal | None:
    """The rules that bind an operator too. Seats that come free go to the waitlist at once."""
    if books.pool.called_off_at:
        return Refusal.CALLED_OFF
    if size == claim.party:
        return None
    if not 1 <= size <= max(books.pool.max_party, claim.party):
        return Refusal.PARTY_SIZE
    if claim.is_priced:
        return Refusal.PARTY_PRICED
    if size > claim.party and _would_pass_someone(books, claim):
        return Refusal.OTHERS_WAIT
    if not books.change_party(claim, size):
        return Refusal.NO_ROOM
    books.serve_waitlist()
    books.write()
    return None


def resize_own(books: Books, claim: Claim, size: int) -> Refusal | None:
    """To its holder, shrinking is a kind of cancelling, and growing a kind of claiming."""
    if claim.is_priced or size > max(books.pool.max_party, claim.party):
        refusal = None  # `resize` has the better reason.
    elif size < claim.party:
        refusal = refusal_to_cancel(claim)
    else:
        refusal = _refusal_to_grow(books, claim)
    return refusal or resize(books, claim, size)


def _refusal_to_grow(books: Books, claim: Claim) -> Refusal | None:
    if claim.checked_in_at:
        return refusal_to_cancel(claim)
    if claim.state == State.GRANTED and (books.pool.price_stars or books.pool.price):
        # It was a gift, or is older than the price. Further seats would be free too.
        return Refusal.PARTY_PRICED
    if books.pool.needs_approval and claim.state != State.APPLIED:
        return Refusal.NEEDS_APPROVAL
    return (
        refusal_of_person(claim.holder)
        or books.pool.shut_because(books.now)
        or refusal_to_change_again(books.pool, claim.holder, books.now)
    )


def _would_pass_someone(books: Books, claim: Claim) -> bool:
    line = books.pool.claims.filter(state=State.WAITING)
    if claim.state == State.WAITING:
        line = line.filter(Q(rank__gt=claim.rank) | Q(rank=claim.rank, pk__gt=claim.pk))
    return line.exists()
