"""Approving and declining. Each is safe to repeat, and raises Refused if it cannot be done."""

from datetime import datetime

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef

from pools import activity
from pools.books import Books, open_books
from pools.errors import Refused
from pools.kinds import past_closing
from pools.kit import clock, jobs
from pools.models import Claim, Event, Pool, Reason
from pools.models.claims import MAX_NOTE
from pools.operating import locked_claim
from pools.queries import CHUNK

State = Claim.State


def approve(claim: Claim, actor: str, note: str = "") -> Claim:
    """They get the slot, its hold if there is a price, or a place in line if there is no room."""
    with locked_claim(claim, actor) as (books, claim):
        if claim.is_live and claim.events.filter(reason=Reason.APPROVED).exists():
            return claim
        _begin(books, claim, note)
        books.pool.refuse_if_in_doubt()
        if refusal := books.refusal_to_queue(claim.holder, claim.party):
            raise Refused(refusal.label)
        # Someone who is at a lineup's limit is offered the switch.
        state = State.OFFERED if books.refusal_to_seat(claim.holder) else books.winning_state(claim)
        if claim.party > books.pool.room or not books.move(claim, state, Reason.APPROVED):
            books.move(claim, State.WAITING, Reason.APPROVED)
        return claim


def decline(claim: Claim, actor: str, note: str = "") -> Claim:
    with locked_claim(claim, actor) as (books, claim):
        if claim.state != State.DECLINED:
            _begin(books, claim, note)
            books.move(claim, State.DECLINED)
        return claim


def allow_again(claim: Claim, actor: str) -> Claim:
    """Someone who was declined may apply once more, and is told so."""
    with locked_claim(claim, actor) as (books, claim):
        if claim.state == State.DECLINED:
            books.pool.refuse_if_called_off()
            books.move(claim, State.RELEASED, Reason.MAY_APPLY)
        elif not claim.events.filter(kind=Event.Kind.DECLINED).exists():
            raise Refused("This application has not been declined.")
        return claim


def _begin(books: Books, claim: Claim, note: str) -> None:
    books.pool.refuse_if_called_off()
    if claim.state != State.APPLIED:
        raise Refused(f"This is no open application: the claim is {claim.state}.")
    if _have_ended(books.pool, books.now):
        raise Refused("The time for applications is over.")
    if len(note := note.replace("\r\n", "\n").strip()) > MAX_NOTE:
        raise ValidationError({"note": f"A note has at most {MAX_NOTE} characters."})
    claim.note = note
    claim.save(update_fields=["note"])


def _have_ended(pool: Pool, now: datetime) -> bool:
    """An event's can be decided until it starts, also after sign-up has closed."""
    end = pool.kind.waitlist_end or pool.closing
    return bool(end and end <= now)


@jobs.sweep("applications", wakes_for=activity.pools_moved)
def end_open_applications() -> None:
    now = clock.now()
    applied = Claim.objects.filter(pool=OuterRef("pk"), state=State.APPLIED)
    closed = Pool.objects.filter(Exists(applied), past_closing(now), called_off_at=None)
    jobs.for_each("pool", [pool.pk for pool in closed if _have_ended(pool, now)], _end_in)


def _end_in(pool_id: int) -> None:
    with open_books(pool_id, "clock") as books:
        if _have_ended(books.pool, books.now):
            for claim in books.claims.filter(state=State.APPLIED).order_by("pk")[:CHUNK]:
                books.move(claim, State.EXPIRED, claim.state)
