"""Asking for a slot, and giving one up, as its holder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Q, prefetch_related_objects
from django.utils import timezone

from pools import gateway, parties, queries
from pools.admission import refusal_of, refusal_of_party, refusal_to_cancel, refusal_to_change_again
from pools.books import Books, open_books
from pools.errors import Refusal
from pools.kit import clock
from pools.locks import lock_holder
from pools.models import Claim, Holder, Pool, Reason
from pools.subjects import SUBJECTS, Origin

State = Claim.State
# In place of a party's size: a newcomer is refused until they have named one.
UNDECIDED = 0


@dataclass(slots=True)
class Claimant:
    holder: Holder
    # Whether they are in the pool's required chat. None: not checked, or could not check.
    member: bool | None = None
    # None is a party of one for a newcomer, and leaves a live claim as it is.
    party: int | None = None
    # Whether `party` also changes the size of a live claim.
    resizes: bool = False
    # What their link carried: a campaign's tag, or a personal link's token.
    source: str = ""
    token: str = ""
    # The id of their claim in another option of the lineup, which they give up for this one.
    replaces: int | None = None
    # From the API, for a new claim: how long it is held until it is confirmed, and its own data.
    hold_seconds: int = 0
    metadata: dict[str, Any] | None = None

    @property
    def size(self) -> int:
        return 1 if self.party is None else self.party

    def would_resize(self, claim: Claim | None) -> bool:
        if not (self.resizes and claim and claim.is_live):
            return False
        return self.party not in (None, UNDECIDED, claim.party)


@dataclass(slots=True)
class Result:
    """A refusal, or the holder's claim and whether this request changed it."""

    claim: Claim | None = None
    changed: bool = False
    refusal: Refusal | None = None
    # The ledger's reason, for a claim that this request ended.
    reason: str = ""
    # The free slots that a refused party found.
    room: int = 0


def claim_slot(
    pool: Pool, holder_key: str, actor: str, party: int = 1, source: str = "", **more: Any
) -> Result:
    """A holder's live claim keeps its party and its source. `more` are fields of `Claimant`."""
    with transaction.atomic():
        claimant = Claimant(lock_holder(holder_key), party=party, source=source, **more)
        return claim_slots(Pool.objects.get(pk=pool.pk), [claimant], actor)[0]


def claim_slots(pool: Pool, claimants: Sequence[Claimant], actor: str) -> list[Result]:
    """Serve different holders in order. The caller has locked them, and then read the pool.

    Claiming while an offer is open accepts it. In a giveaway, claiming enters the draw.
    """
    now = clock.now()
    given: Mapping[int, tuple[str, str]]
    given = {each.holder.pk: (each.source, each.token) for each in claimants}
    earlier = _claims_in(pool, list(given))
    for subject in SUBJECTS:
        given = subject.arriving(pool, given, earlier)
    own, origins = _own(earlier, withdrawn=True), _origins(pool, given, earlier, now)
    foregone = [
        _foregone(pool, each, own.get(each.holder.pk), origins[each.holder.pk], now)
        for each in claimants
    ]
    results = [result for result in foregone if result]
    if len(results) == len(claimants) and not _sold_out_by_late_sweep(pool, actor, results, now):
        return results

    with open_books(pool.pk, actor) as books:
        # First, because the seats that they free are the waitlist's and not a newcomer's.
        resized = _resize(books, [c for c in claimants if c.would_resize(own.get(c.holder.pk))])
        # The holders' locks keep new claims out, but the clock and the waitlist move old ones.
        own = own_claims_in(books.pool, list(own), withdrawn=True)
        origins = _origins(books.pool, given, earlier, books.now)
        books.expect(given)
        if pool.kind.first_come and pool.max_party == 1 and not pool.needs_approval:
            books.take_ahead(foregone.count(None))
        results = []
        # Only someone who has been here before can have been here too often.
        returning = {c.holder_id for c in earlier if actor == "holder" and not c.is_live}
        returning -= {key for key, claim in own.items() if claim.is_live}
        for each, is_foregone in zip(claimants, foregone, strict=True):
            key = each.holder.pk
            if refusal := resized.get(key):
                results.append(Result(own[key], refusal=refusal, room=books.pool.room))
            elif (
                key in returning
                and not is_foregone
                and (refusal := refusal_to_change_again(pool, each.holder, now))
            ):
                results.append(Result(refusal=refusal))
            else:
                results.append(_serve(books, each, own.get(key), origins[key]))
                results[-1].changed |= key in resized
        return results


def _origins(
    pool: Pool, given: Mapping[int, tuple[str, str]], earlier: Sequence[Claim], now: datetime
) -> dict[int, Origin]:
    found = (subject.origins(pool, given, earlier, now) for subject in SUBJECTS)
    return {holder_id: origin for each in found for holder_id, origin in each.items()}


def _resize(books: Books, claimants: Sequence[Claimant]) -> dict[int, Refusal | None]:
    """By holder id. Each claim is read in its turn, because a shrink before it can promote it."""
    return {
        each.holder.pk: parties.resize_own(books, claim, each.size)
        for each in claimants
        if (claim := books.live_claim(each.holder))
    }


def own_claims_in(
    pool: Pool, holder_ids: Sequence[int], *, withdrawn: bool = False
) -> dict[int, Claim]:
    """Each holder's live claim or, failing that, an ended one whose code they saw.

    With `withdrawn`, also a ticket that is out of the draw, or an application that was declined.
    """
    return _own(_claims_in(pool, holder_ids), withdrawn=withdrawn)


def _claims_in(pool: Pool, holder_ids: Sequence[int]) -> list[Claim]:
    claims = queries.claims_in(pool.pk, holder_ids)
    prefetch_related_objects(claims, "holder", "code")
    for claim in claims:
        claim.pool = pool
    return claims


def _own(claims: Sequence[Claim], *, withdrawn: bool) -> dict[int, Claim]:
    own: dict[int, Claim] = {}
    for claim in claims:
        kept = _had_code(claim) or (withdrawn and (claim.ticket or claim.state == State.DECLINED))
        if claim.is_live or (kept and claim.holder_id not in own):
            own[claim.holder_id] = claim
    return own


def _had_code(claim: Claim) -> bool:
    """A code that only an export or an operator has seen never reached its holder."""
    return bool(claim.code and claim.collected_at)


def _foregone(
    pool: Pool, claimant: Claimant, current: Claim | None, origin: Origin, now: datetime
) -> Result | None:
    """The result, if it changes nothing and so needs no lock."""
    if pool.called_off_at:
        # Its claims are being ended, and none of them is worth showing any more.
        return Result(refusal=Refusal.CALLED_OFF)
    if current and current.is_live:
        overdue = current.expires_at and current.expires_at <= now
        changes = overdue or current.state == State.OFFERED or claimant.would_resize(current)
        return None if changes else Result(current)
    if current and current.state == State.DECLINED:
        return Result(refusal=Refusal.DECLINED)
    if current and current.state == State.LOST:
        return Result(current)
    had_code = bool(current and _had_code(current))
    refusal = (
        origin.refusal(pool, claimant.holder.pk, now)
        or refusal_of(pool, claimant.holder, now, had_code=had_code, member=claimant.member)
        or refusal_of_party(pool, claimant.size)
    )
    return Result(refusal=refusal, room=pool.remaining) if refusal else None


def _sold_out_by_late_sweep(
    pool: Pool, actor: str, results: Sequence[Result], now: datetime
) -> bool:
    """Whether someone is refused a slot that only an overdue hold or offer is taking."""
    # A rush in the bot on a pool with no clocks is spared the query.
    if actor == "holder" and not pool.has_clocks:
        return False
    refused = any(result.refusal in (Refusal.SOLD_OUT, Refusal.NO_ROOM) for result in results)
    return refused and pool.claims.filter(state__in=Claim.TIMED, expires_at__lte=now).exists()


def _serve(books: Books, claimant: Claimant, current: Claim | None, origin: Origin) -> Result:
    if result := _foregone(books.pool, claimant, current, origin, books.now):
        return result
    offer = current if current and current.is_live else None
    if claimant.replaces:
        claim = books.switch(claimant.holder, claimant.replaces, offer)
    else:
        claim = _accept(books, offer) if offer else _allocate(books, claimant, current)
    if isinstance(claim, Refusal):
        return Result(refusal=claim, room=books.pool.room)
    if not offer:
        origin.stamp(claim, books.now)
    return Result(claim, changed=True)


def _accept(books: Books, offer: Claim) -> Claim | Refusal:
    if refusal := books.refusal_to_seat(offer.holder):
        return refusal
    books.award(offer, Reason.ACCEPTED)
    return offer


def _allocate(books: Books, claimant: Claimant, earlier: Claim | None) -> Claim | Refusal:
    pool, holder, party = books.pool, claimant.holder, claimant.size
    fits = party <= pool.remaining
    refusal = books.refusal_to_seat(holder) if fits else books.refusal_to_queue(holder, party)
    # An application takes no slot, so a lineup's limit is a matter for its approval.
    if refusal and not (pool.needs_approval and refusal is Refusal.AT_LIMIT):
        return refusal
    details = {"hold_seconds": claimant.hold_seconds, "metadata": claimant.metadata}
    short = Refusal.NO_ROOM if 0 < pool.room < party else Refusal.SOLD_OUT
    return pool.kind.allocate(books, holder, party, earlier, **details) or short


def cancel(pool_id: int, holder: Holder, claim_id: int | None = None) -> Result:
    """Give up a slot, an offer, a place in line or an entry. The caller has locked the holder.

    With `claim_id`, only that claim: an old button must not end a newer one.
    """
    with open_books(pool_id, "holder") as books:
        claim = books.live_claim(holder)
        if not claim or claim_id not in (None, claim.pk):
            return Result(refusal=Refusal.NO_CLAIM)
        if refusal := refusal_to_cancel(claim) or books.refusal_to_end(claim):
            return Result(claim, refusal=refusal)
        reasons: dict[str, str] = {
            State.OFFERED: Reason.DECLINED,
            State.WAITING: Reason.LEFT,
            State.ENTERED: Reason.WITHDREW,
            State.APPLIED: Reason.RETRACTED,
        }
        books.end(claim, reason := reasons.get(claim.state, Reason.CANCELLED))
        return Result(claim, changed=True, reason=reason)


def collect(claims: Sequence[Claim]) -> None:
    """Note that these slots are being shown to their holders, which reveals their codes."""
    now = timezone.now()
    fresh = [claim for claim in claims if claim.state == State.GRANTED and not claim.collected_at]
    for claim in fresh:
        claim.collected_at = now
    queries.save_claims(fresh, "collected_at")
    gateway.bot.ask_winners(fresh)


def places_in_line(claims: Sequence[Claim]) -> dict[int, int]:
    """The place, from 1, of each waiting claim."""
    places: dict[int, int] = {}
    last: Claim | None = None
    waiting = {claim.pk: claim for claim in claims if claim.state == State.WAITING}.values()
    for claim in sorted(waiting, key=lambda claim: (claim.pool_id, claim.rank, claim.pk)):
        line = Claim.objects.filter(pool=claim.pool_id, state=State.WAITING)
        # Each is counted from the one before, so a crowd walks a long line only once.
        if last and (last.pool_id, last.rank) == (claim.pool_id, claim.rank):
            between = line.filter(rank=claim.rank, pk__gt=last.pk, pk__lt=claim.pk)
            places[claim.pk] = places[last.pk] + 1 + (claim.pk > last.pk + 1 and between.count())
        else:
            ahead = Q(rank__lt=claim.rank) | Q(rank=claim.rank, pk__lt=claim.pk)
            places[claim.pk] = line.filter(ahead).count() + 1
        last = claim
    return places
