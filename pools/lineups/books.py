"""The books of a pool in a family, whose changes reach the family's other pools.

Whoever has opened them has the family's lock, so no claim in any of its pools can change meanwhile.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

from django.db.models import Exists, F, OuterRef, Q

from pools import money, queries
from pools.books import Books
from pools.errors import Refusal
from pools.lineups import rules
from pools.models import Claim, Holder, Lineup, Payment, Pool, Reason
from pools.queries import CHUNK

State = Claim.State


def take_shared(lineup: Lineup, seats: int) -> bool:
    """So many seats of the shared capacity, or none. As for a pool, the row count decides."""
    return bool(_decrement(lineup.pk, seats)(1))


@lru_cache(maxsize=256)
def _decrement(lineup_id: int, seats: int) -> Callable[[int], int]:
    if_left = Lineup.objects.filter(pk=lineup_id, remaining__gte=seats)
    return queries.compiled_update(if_left, remaining=F("remaining") - seats)


class Family:
    """What the open books of one family share."""

    def __init__(self, number: int | None, actor: str) -> None:
        self.number, self.actor = number, actor
        self.books: dict[int, FamilyBooks] = {}
        self.lineups: dict[int, Lineup] = {}
        # By holder id, as they stand with the changes that are yet to be written.
        self.slots: dict[int, list[Claim]] = {}
        # Granted claims that have ended, and that others may have needed.
        self.ended: list[Claim] = []

    def books_of(self, pool_id: int) -> "FamilyBooks":
        return self.books.get(pool_id) or FamilyBooks(queries.lock_pools([pool_id])[0], self)

    def read_slots(self, holder_ids: Collection[int]) -> None:
        if unknown := [each for each in holder_ids if each not in self.slots]:
            self.write()
            self.slots |= rules.slots_of(unknown, self.number)

    def slots_of(self, holder_id: int) -> list[Claim]:
        self.read_slots([holder_id])
        return self.slots[holder_id]

    def write(self) -> None:
        for books in list(self.books.values()):
            books.write()

    def settle(self) -> None:
        """End what needed a slot that has ended, and then serve the waitlists."""
        while self.ended:
            self._end_dependents()
        freed = [books for books in self.books.values() if books.slots_came_free]
        for lineup in dict.fromkeys(books.pool.lineup for books in freed):
            if lineup:
                self._serve(lineup)
        for books in freed:
            if books.pool.lineup:
                books.slots_came_free = False
            else:
                Books.serve_waitlist(books)
        self.write()

    def _end_dependents(self) -> None:
        ended, self.ended = self.ended, []
        self.write()
        needing = {pk: rules.needing(claim) for pk, claim in {c.pool_id: c for c in ended}.items()}
        ended = [claim for claim in ended if needing[claim.pool_id]]
        self.read_slots({claim.holder_id for claim in ended})
        ending = defaultdict(set)
        for claim in ended:
            slots = self.slots[claim.holder_id]
            for each in rules.dependents(needing[claim.pool_id], claim.holder_id, slots):
                ending[each.pool_id].add(each.pk)
        for pool_id, ids in sorted(ending.items()):
            books = self.books_of(pool_id)
            books.end_all(books.numbered(list(ids)), Reason.NEEDED_SLOT_ENDED)

    def _serve(self, lineup: Lineup) -> None:
        """One line for all options, in the order in which people joined."""
        self.write()
        waiting = Claim.objects.filter(state=State.WAITING)
        wanted = lineup.options.filter(Exists(waiting.filter(pool=OuterRef("pk"))), remaining__gt=0)
        options = [self.books_of(pk) for pk in wanted.values_list("pk", flat=True)]
        options = [books for books in options if books.pool.serves_waitlist(books.now)]
        further_back = Q()
        while roomy := [books.pool for books in options if books.pool.room]:
            fitting = waiting.filter(pool__in=roomy, party__lte=max(pool.room for pool in roomy))
            line = fitting.filter(further_back).select_related("holder").order_by("rank", "pk")
            if not (front := list(line[:CHUNK])):
                break
            self.read_slots({claim.holder_id for claim in front})
            for claim in front:
                self.books[claim.pool_id].promote(claim)
            self.write()
            last = front[-1]
            further_back = Q(rank__gt=last.rank) | Q(rank=last.rank, pk__gt=last.pk)


class FamilyBooks(Books):
    def __init__(self, pool: Pool, family: Family) -> None:
        super().__init__(pool, family.actor)
        self.family, family.books[pool.pk] = family, self
        if pool.lineup_id:
            # One object for all options, so that each sees the seats that the others take.
            if pool.lineup_id not in family.lineups:
                (family.lineups[pool.lineup_id],) = queries.lineups_numbered([pool.lineup_id])
            pool.lineup = family.lineups[pool.lineup_id]
        self.lineup = pool.lineup
        # Seats that the lineup's row counts as taken, and that no claim has. `write` frees them.
        self._spare_seats = 0

    # The limit, and the slot that is needed

    def expect(self, holder_ids: Collection[int]) -> None:
        if self.lineup:
            self.family.read_slots(holder_ids)

    def refusal_to_seat(self, holder: Holder) -> Refusal | None:
        if not self.lineup:
            return None
        slots = self.family.slots_of(holder.pk)
        accepting = any(claim.pool_id == self.pool.pk for claim in slots)
        return rules.refusal_to_seat(self.lineup, self.pool, slots, accepting=accepting)

    def refusal_to_queue(self, holder: Holder, party: int) -> Refusal | None:
        """Someone at the limit may wait, if they could switch when their turn comes."""
        refusal = self.refusal_to_seat(holder)
        return (
            None if refusal is Refusal.AT_LIMIT and self._could_switch(holder, party) else refusal
        )

    def refusal_to_end(self, claim: Claim) -> Refusal | None:
        return Refusal.NEEDED if rules.would_force_a_refund(claim) else None

    def _could_switch(self, holder: Holder, party: int) -> bool:
        slots = self.family.slots_of(holder.pk)
        return bool(self.lineup and rules.switchable(self.lineup, self.pool, slots, party))

    def move(self, claim: Claim, state: str, reason: str = "", **details: Any) -> bool:
        """The guard behind every way in: no slot or hold goes past the limit."""
        firm = (State.GRANTED, State.HELD)
        if state in firm and claim.state not in firm and self.refusal_to_seat(claim.holder):
            return False
        return super().move(claim, state, reason, **details)

    def _put(self, claim: Claim, state: str, taken: int, reason: str, **details: Any) -> None:
        if claim.state == State.GRANTED and state not in Claim.LIVE:
            self.family.ended.append(claim)
        super()._put(claim, state, taken, reason, **details)
        if (slots := self.family.slots.get(claim.holder_id)) is not None:
            slots[:] = [each for each in slots if each.pool_id != claim.pool_id]
            slots += [claim] if state in Claim.TAKING else []

    def promote(self, claim: Claim) -> None:
        """Serve someone whose turn has come. If they cannot be served, they keep their place."""
        claim.pool = self.pool
        # A ban ends claims one pool at a time, and may not have come to this one yet.
        if claim.holder.banned:
            return
        if claim.party > self.pool.room or self.refusal_to_queue(claim.holder, claim.party):
            return
        is_asked = self.pool.offer_seconds or self.refusal_to_seat(claim.holder)
        self.move(claim, State.OFFERED if is_asked else self.winning_state(claim), Reason.WAITLIST)

    def serve_waitlist(self) -> None:
        self.family.settle()

    # Switching

    def switch(self, holder: Holder, old_id: int, offer: Claim | None) -> Claim | Refusal:
        self.family.write()
        slots = self.family.slots_of(holder.pk)
        if not (known := next((claim for claim in slots if claim.pk == old_id), None)):
            return Refusal.NO_CLAIM
        if not self.lineup or known.pool.lineup_id != self.lineup.pk or known.pool == self.pool:
            return Refusal.NOT_AN_OPTION
        old_books = self.family.books_of(known.pool_id)
        (old,) = old_books.numbered([old_id])
        new = offer or self.new_claim(
            holder, old.party, hold_seconds=old.hold_seconds, metadata=old.metadata
        )
        rest = [claim for claim in slots if claim.pk != old_id]
        if refusal := (
            rules.refusal_to_switch(old, self.pool, new.party)
            or (Refusal.NEEDS_APPROVAL if self.pool.needs_approval and not offer else None)
            or rules.refusal_to_seat(self.lineup, self.pool, rest, accepting=bool(offer))
            # The shared seats that they give up are enough, so only the option's own count.
            or (None if offer or new.party <= self.pool.remaining else Refusal.SOLD_OUT)
        ):
            return refusal
        self._exchange(old_books, old, new)
        return new

    def _exchange(self, old_books: "FamilyBooks", old: Claim, new: Claim) -> None:
        """A slot that was paid for stays paid for: its payment goes along."""
        is_settled = old.state == State.GRANTED
        old_books.move(old, State.RELEASED, Reason.SWITCHED)
        old_books.write()
        new.price_stars = old.price_stars if is_settled else 0
        # A hold or an offer may become a slot that is paid for at the door.
        new.price = old.price if is_settled else money.times(self.pool.price, new.party)
        new.is_paid = old.is_paid
        new.source = new.source or old.source
        if not self.move(
            new, State.GRANTED if is_settled else self.winning_state(new), Reason.SWITCHED
        ):
            raise RuntimeError(f"Claim {old.pk} found no room to switch, and is rolled back.")
        if new.is_bought:
            self.write()
            queries.save_claims([new], "is_paid")
            old.receipts.update(claim=new, pool=self.pool)
            Payment.objects.filter(claim=old).update(claim=new, pool=self.pool)

    # The shared capacity

    def take_ahead(self, claims: int) -> None:
        claims = min(claims, self.pool.room)
        if claims > 1 and self._reserve(claims):
            super().take_ahead(claims)

    def _reserve(self, seats: int) -> bool:
        if not self.lineup or self.lineup.remaining is None or seats <= self._spare_seats:
            return True
        if not take_shared(self.lineup, seats - self._spare_seats):
            return False
        self._spare_seats = seats
        return True

    def _take(self, slots: int) -> bool:
        if not (self._reserve(slots) and super()._take(slots)):
            return False
        self._count_shared(-slots)
        return True

    def record(self, kind: str, reason: str = "", claim: Claim | None = None, **more: Any) -> None:
        super().record(kind, reason, claim, **more)
        if (freed := -more.get("taken_change", 0)) > 0:
            self._count_shared(freed)
            # Even if its slot is retired with its code, its holder may now be served elsewhere.
            self.slots_came_free = True

    def _count_shared(self, freed: int) -> None:
        if self.lineup and self.lineup.remaining is not None:
            self.lineup.remaining += freed
            self._spare_seats += freed

    def write(self) -> None:
        if self.lineup and self._spare_seats:
            spare, self._spare_seats = self._spare_seats, 0
            Lineup.objects.filter(pk=self.lineup.pk).update(remaining=F("remaining") + spare)
        super().write()
