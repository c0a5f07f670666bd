"""The one place where slots are taken and freed and where claims change state."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import lru_cache
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet, prefetch_related_objects

from pools import ledger, money, outages, queries
from pools.errors import Refusal, Refused
from pools.kit import chunks, clock
from pools.locks import lock_pools
from pools.models import Claim, Code, Event, Holder, Payment, Pool, Reason
from pools.models.pools import MAX_CAPACITY, MAX_SECONDS
from pools.queries import CHUNK
from pools.subjects import SUBJECTS

State, Awaits = Claim.State, Claim.Awaits
# What `Books.move` can change.
MOVING_FIELDS = (
    "state",
    "code_id",
    "price_stars",
    "price",
    "awaits",
    "expires_at",
    "collected_at",
    "ended_at",
)


def take_slot(pool: Pool, party: int = 1) -> bool:
    """One for each of the party, or none. The row count decides, and no read however fresh."""
    return bool(_decrement(pool.pk, party)(1))


# Building the update costs more than running it, and is the same for a whole crowd.
@lru_cache(maxsize=64)
def _decrement(pool_id: int, slots: int) -> Callable[[int], int]:
    if_left = Pool.objects.filter(pk=pool_id, remaining__gte=slots)
    return queries.compiled_update(if_left, remaining=F("remaining") - slots)


def time_allowed(pool: Pool, claim: Claim) -> timedelta:
    """How long its hold or offer lasts. It is zero for a claim in any other state."""
    # A winner is not waiting at their phone, as someone who has just claimed is.
    to_answer = pool.is_draw and (pool.collect_seconds or MAX_SECONDS)
    seconds: dict[str, int] = {
        State.HELD: claim.hold_seconds or to_answer or pool.hold_seconds,
        # Offers may have been switched off while this one waited to be sent.
        State.OFFERED: pool.collect_seconds or pool.offer_seconds or pool.hold_seconds,
    }
    return timedelta(seconds=seconds.get(claim.state) or 0)


@contextmanager
def open_books(pool_id: int, actor: str) -> Iterator["Books"]:
    """Lock a pool for a change, inside the caller's transaction or a new one.

    Overdue offers and holds lapse first, so no change depends on when the sweep last ran. Slots
    that the change frees go to the waitlist before it commits.
    """
    with transaction.atomic(savepoint=False):
        (pool,) = lock_pools([pool_id])
        special = (subject.books(pool, actor) for subject in SUBJECTS)
        books = next(filter(None, special), None) or Books(pool, actor)
        books.lapse_overdue()
        yield books
        books.serve_waitlist()
        books.write()


class Books:
    """A locked pool, and the changes to its claims that are yet to be written, in bulk."""

    def __init__(self, pool: Pool, actor: str) -> None:
        self.pool = pool
        self.actor = actor
        self.now = clock.now()
        self.slots_came_free = False
        self._moved: list[Claim] = []
        self._events: list[Event] = []
        self._capacity_change = self._remaining_change = 0
        self._taken_ahead = 0
        self._entries_changed = False
        self._freed_codes: dict[str, list[int]] = defaultdict(list)

    @property
    def claims(self) -> QuerySet[Claim]:
        return self.pool.claims.select_related("holder", "code")

    def live_claim(self, holder: Holder) -> Claim | None:
        return self.claims.filter(holder=holder, state__in=Claim.LIVE).first()

    def numbered(self, ids: Sequence[int]) -> list[Claim]:
        """Asked by id alone, so that no planner can prefer to walk a crowded pool."""
        found = Claim.objects.filter(pk__in=ids).select_related("holder", "code").order_by("pk")
        claims = [claim for claim in found if claim.pool_id == self.pool.pk]
        for claim in claims:
            claim.pool = self.pool
        return claims

    def new_claim(self, holder: Holder, party: int = 1, **details: Any) -> Claim:
        """A claim with no state, which exists once `move` has given it one."""
        return Claim(pool=self.pool, holder=holder, party=party, claimed_at=self.now, **details)

    def new_entry(self, holder: Holder, **details: Any) -> Claim:
        claim = self.new_claim(holder, **details)
        claim.ticket = self.pool.tickets_issued = self.pool.tickets_issued + 1
        return claim

    def expect(self, holder_ids: Collection[int]) -> None:
        """These holders are about to be judged, so what that needs can be read for all at once."""

    def refusal_to_seat(self, holder: Holder) -> Refusal | None:
        """Why they cannot have a slot here whatever is free, because of their other claims."""
        return None

    def refusal_to_queue(self, holder: Holder, party: int) -> Refusal | None:
        """The same for a place in line."""
        return None

    def refusal_to_end(self, claim: Claim) -> Refusal | None:
        """Why its holder cannot give it up, because of their other claims."""
        return None

    def switch(self, holder: Holder, old_id: int, offer: Claim | None) -> Claim | Refusal:
        """Give them a slot here, or the one that they are offered, in place of another claim."""
        return Refusal.NOT_AN_OPTION

    def take_ahead(self, claims: int) -> None:
        """Make the decrements of so many coming claims of one slot, which wait for them together.

        Each round trip under the pool's lock holds up every other process. A slot that no claim
        comes for goes back when the books are written.
        """
        if (times := min(claims, self.pool.remaining)) > 1:
            self._write_slots()
            self._taken_ahead = _decrement(self.pool.pk, 1)(times)

    def move(self, claim: Claim, state: str, reason: str = "", **details: Any) -> bool:
        """Put a claim in a new state. False if the pool has no slot for it, or is called off."""
        if self.pool.called_off_at and state in Claim.LIVE:
            return False
        if self.pool.is_draw and not claim.ticket:
            return False
        if self.pool.uses_codes and claim.party > 1:
            return False
        taken = claim.party * ((state in Claim.TAKING) - (claim.state in Claim.TAKING))
        if taken > 0 and not self._take(taken):
            return False
        self._put(claim, state, taken, reason, **details)
        return True

    def _put(self, claim: Claim, state: str, taken: int, reason: str, **details: Any) -> None:
        """The caller has taken the slots that the new state needs."""
        capacity = self._free_slots(claim) if taken < 0 else 0

        if self.pool.is_draw and not self.pool.sealed:
            self.pool.entries += (state == State.ENTERED) - (claim.state == State.ENTERED)
            self._entries_changed = True
        if reason == Reason.ANSWERED:
            # The price may have been changed or dropped while they answered.
            claim.price_stars, claim.price = 0, ""
        if state == State.HELD:
            claim.awaits = self._awaited(claim) or Awaits.STARS
            claim.price_stars = self.pool.price_stars * claim.party
        if state == State.HELD or (state == State.GRANTED and self._is_due_at_door(claim, reason)):
            claim.price = money.times(self.pool.price, claim.party)
        claim.state = state
        claim.ended_at = None if claim.is_live else self.now
        self.start_clock(claim)
        if state == State.GRANTED and claim.holder.telegram_id is None:
            # Whoever asked for the slot on their behalf can read the code at any time.
            claim.collected_at = self.now
        self._moved.append(claim)
        self.record(state, reason, claim, taken_change=taken, capacity_change=capacity, **details)

    def change_party(self, claim: Claim, size: int) -> bool:
        """False if the pool lacks the further slots."""
        taken = size - claim.party if claim.state in Claim.TAKING else 0
        if taken > 0 and not self._take(taken):
            return False
        if shrinks := size < claim.party:
            self._shift(capacity=0, remaining=-taken)
            # A waiting party frees nothing, but may fit now.
            self.slots_came_free = True
        claim.party = size
        queries.save_claims([claim], "party")
        reason = Reason.SHRANK if shrinks else Reason.GREW
        self.record(Event.Kind.PARTY_CHANGED, reason, claim, taken_change=taken)
        return True

    def end(self, claim: Claim, reason: str) -> None:
        """Release a live claim, and owe its payer the money."""
        self.end_all([claim], reason)

    def end_all(self, claims: Sequence[Claim], reason: str) -> None:
        priced = [claim.pk for claim in claims if claim.price_stars]
        paid = Payment.objects.filter(claim__in=priced).select_related("holder")
        kept = {each.claim_id: each for each in paid if each.state == Payment.State.KEPT}
        for claim in claims:
            payment = kept.get(claim.pk)
            self.move(claim, State.RELEASED, reason, payment=payment)
            if payment:
                self._record_debt(payment, Reason.RELEASED)
        if kept:
            owed = Payment.objects.filter(pk__in=[payment.pk for payment in kept.values()])
            owed.update(state=Payment.State.REFUND_OWED)

    def owe_refund(self, payment: Payment, reason: str) -> None:
        payment.state = Payment.State.REFUND_OWED
        payment.save()
        self._record_debt(payment, reason)

    def resize(self, change: int, reason: str = "") -> None:
        if self.pool.capacity + change > MAX_CAPACITY:
            raise Refused(f"Capacity cannot be more than {MAX_CAPACITY:,}.")
        if self.pool.remaining + change < 0:
            raise Refused(f"Capacity cannot be less than the {self.pool.taken:,} slots taken.")
        self._shift(capacity=change, remaining=change)
        self._write_slots()
        self.record(Event.Kind.RESIZED, reason, capacity_change=change)

    def start_clock(self, claim: Claim) -> None:
        allowed = time_allowed(self.pool, claim)
        claim.expires_at = self._capped(claim, self.now + allowed) if allowed else None

    def _capped(self, claim: Claim, deadline: datetime) -> datetime:
        kind = self.pool.kind
        # An invoice is paid within minutes, but any other hold may be for days.
        end = kind.waitlist_end if claim.state == State.OFFERED else claim.awaits and kind.end
        return min(deadline, end) if end else deadline

    def _make_up_for_outage(self, overdue: list[Claim]) -> set[Claim]:
        """Extend those whose time an outage has taken, and return the ones that still lapse."""
        extended = []
        if overdue and (outage := outages.latest(self.now)):
            for claim in overdue:
                given_back = outage.time_to_give_back(time_allowed(self.pool, claim))
                deadline = self._capped(claim, outage.end + given_back)
                if claim.expires_at and claim.expires_at > outage.start and deadline > self.now:
                    claim.expires_at = deadline
                    extended.append(claim)
            queries.save_claims(extended, "expires_at")
        return set(overdue) - set(extended)

    def record(self, kind: str, reason: str = "", claim: Claim | None = None, **more: Any) -> None:
        details = {"actor": self.actor, "holder": claim and claim.holder, **more}
        details["party"] = claim.party if claim else 1
        self._events.append(
            Event(pool=self.pool, kind=kind, reason=reason, claim=claim, at=self.now, **details)
        )

    def lapse_overdue(self) -> None:
        found = self._make_up_for_outage(queries.overdue_claims(self.pool.pk, self.now))
        if self.pool.line_has_ended(self.now):
            # Also those whose clocks are stopped.
            found.update(self.pool.claims.filter(state=State.OFFERED))
        overdue = sorted(found, key=attrgetter("pk"))
        # After an outage there can be thousands, which is more than one statement may name.
        for chunk in chunks.split(overdue, CHUNK):
            prefetch_related_objects(chunk, "holder")
            for claim in chunk:
                claim.pool = self.pool
                self.move(claim, State.EXPIRED, claim.state, actor="clock")
            self.write()
        self.serve_waitlist()
        self.write()

    def serve_waitlist(self) -> None:
        """A paused pool gives nothing out; its waitlist is served when it resumes."""
        if not self.slots_came_free or not self.pool.serves_waitlist(self.now):
            return
        self.write()
        while self._serve_those_who_fit():
            self.write()
        self.slots_came_free = False

    def _serve_those_who_fit(self) -> bool:
        """A party that does not fit keeps its place. True if one further back may fit yet."""
        room = self.pool.remaining
        line = self.claims.filter(state=State.WAITING, party__lte=room).order_by("rank", "pk")
        most = min(room, CHUNK)
        front, fitting = list(line[:most]), []
        for claim in front:
            if claim.party <= room:
                fitting.append(claim)
                room -= claim.party
        # In one update: each version of the row would slow down every later read of it.
        if not fitting or not self._take(sum(claim.party for claim in fitting)):
            return False
        for claim in fitting:
            state = State.OFFERED if self.pool.offer_seconds else self.winning_state(claim)
            self._put(claim, state, claim.party, Reason.WAITLIST)
        return len(front) == most and room > 0

    def winning_state(self, claim: Claim) -> str:
        """What a claim comes to when it gets its slots, or when its questions are answered."""
        return State.GRANTED if self._awaited(claim) is None else State.HELD

    def _awaited(self, claim: Claim) -> str | None:
        pool = self.pool
        # An applicant was asked when they applied.
        is_asked = pool.asks_first and claim.state != State.HELD and not pool.needs_approval
        if is_asked and not self._has_answered(claim):
            return Awaits.ANSWERS
        if pool.price_stars:
            return Awaits.STARS
        if pool.price and not pool.pay_at_door:
            return Awaits.PAYMENT
        return Awaits.CONFIRMATION if claim.hold_seconds else None

    def _has_answered(self, claim: Claim) -> bool:
        """The API or an operator may have given the required answers while the claim waited."""
        if not claim.pk:
            return False
        given = set(claim.answers.exclude(text="").values_list("question", flat=True))
        return all(question.text in given for question in self.pool.asks if question.required)

    def _is_due_at_door(self, claim: Claim, reason: str) -> bool:
        is_gift = reason in (Reason.OPERATOR, Reason.SWITCHED)
        return self.pool.pay_at_door and not (claim.price or is_gift)

    def award(self, claim: Claim, reason: str = "") -> bool:
        """Grant it, or hold it for whatever must come first. False if there is no slot for it."""
        return self.move(claim, self.winning_state(claim), reason)

    def write(self) -> None:
        self._write_slots()
        moved, events, self._moved, self._events = self._moved, self._events, [], []
        if self.pool.uses_codes or self.pool.prizes:
            self.assign_codes([claim for claim in moved if claim.state == State.GRANTED])
        # Old claims first: one may have to end before its holder's new one can exist.
        queries.save_claims([claim for claim in moved if claim.pk], *MOVING_FIELDS)
        queries.add_claims([claim for claim in moved if not claim.pk])
        if self._entries_changed:
            queries.save_entries(self.pool)
            self._entries_changed = False
        for subject in SUBJECTS if events else ():
            subject.before_ledger(self.pool, events)
        ledger.append(events)

    def assign_codes(self, claims: list[Claim]) -> None:
        stock = self.pool.codes.filter(state=Code.State.STOCK).order_by("pk")
        for winners in chunks.split(claims, CHUNK):
            chosen = (subject.codes_for(self.pool, winners) for subject in SUBJECTS)
            codes = next(filter(None, chosen), None) or list(stock[: len(winners)])
            for claim, code in zip(winners, codes, strict=True):
                claim.code = code
            assigned = Code.objects.filter(pk__in=[code.pk for code in codes if code])
            assigned.update(state=Code.State.ASSIGNED)

    def _record_debt(self, payment: Payment, reason: str) -> None:
        payment.state = Payment.State.REFUND_OWED
        self.record(Event.Kind.REFUND_OWED, reason, holder=payment.holder, payment=payment)

    def _take(self, slots: int) -> bool:
        if slots == 1 and self._taken_ahead:
            self._taken_ahead -= 1
        else:
            self._write_slots()
            if not take_slot(self.pool, slots):
                return False
        self.pool.remaining -= slots
        return True

    def _free_slots(self, claim: Claim) -> int:
        """Return the change in capacity: a code that may have been seen takes its slot with it."""
        if claim.code and claim.code_is_seen:
            self._freed_codes[Code.State.RETIRED].append(claim.code.pk)
            # A giveaway's named prize keeps its slot, because its capacity is not a count of codes.
            if self.pool.uses_codes:
                self._shift(capacity=-1, remaining=0)
                return -1
        elif claim.code:
            self._freed_codes[Code.State.STOCK].append(claim.code.pk)
            claim.code = None
        self._shift(capacity=0, remaining=claim.party)
        return 0

    def _shift(self, capacity: int, remaining: int) -> None:
        self._capacity_change += capacity
        self._remaining_change += remaining
        self.pool.capacity += capacity
        self.pool.remaining += remaining
        self.slots_came_free |= remaining > 0

    def _write_slots(self) -> None:
        self._remaining_change += self._taken_ahead
        self._taken_ahead = 0
        if self._capacity_change or self._remaining_change:
            Pool.objects.filter(pk=self.pool.pk).update(
                capacity=F("capacity") + self._capacity_change,
                remaining=F("remaining") + self._remaining_change,
            )
            self._capacity_change = self._remaining_change = 0
        while self._freed_codes:
            state, ids = self._freed_codes.popitem()
            Code.objects.filter(pk__in=ids).update(state=state)
