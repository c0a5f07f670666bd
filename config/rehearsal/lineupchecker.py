"""The checks of a rehearsal's lineups. They replay the ledger, to see every moment of the rush."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from config.rehearsal.records import EventRow, Records
from config.rehearsal.stage import IN_LINEUPS, TICKETS, WORKSHOP


def broken_rules(records: Records) -> Iterator[str]:
    if not (lineups := records.lineups):
        return
    events = [event for event in records.stored.events if event.pool in IN_LINEUPS]
    slots: dict[int, set[str]] = defaultdict(set)
    taken: Counter[str] = Counter()
    for event, following in pairwise([*events, None]):
        assert event
        had = event.pool in slots[event.person]
        if event.kind == "granted":
            slots[event.person].add(event.pool)
        elif event.kind == "released":
            slots[event.person].discard(event.pool)
        taken[event.pool] += (event.pool in slots[event.person]) - had
        if _is_half_a_switch(event, following):
            continue
        if slots[event.person] >= {*TICKETS}:
            yield f"person {event.person} had both tickets"
        if event.kind == "granted" and slots[event.person] == {WORKSHOP}:
            yield f"person {event.person} got the workshop without a ticket"
        if taken[event.pool] > lineups.seats:
            yield f"{event.pool} gave out seat {taken[event.pool]} of {lineups.seats}"
        if (together := sum(taken[pool] for pool in TICKETS)) > lineups.shared:
            yield f"the tickets gave out seat {together} of the {lineups.shared} that they share"
    yield from _wrong_at_the_end(records, events, slots)


def _is_half_a_switch(event: EventRow, following: EventRow | None) -> bool:
    """One transaction writes both halves, so nobody can see the state between them."""
    if not following or following.person != event.person:
        return False
    return event.reason == following.reason == "switched"


def _wrong_at_the_end(
    records: Records, events: list[EventRow], slots: dict[int, set[str]]
) -> Iterator[str]:
    claims = (each for each in records.stored.claims if each.pool in IN_LINEUPS)
    granted = {(claim.person, claim.pool) for claim in claims if claim.state == "granted"}
    replayed = {(person, pool) for person, pools in slots.items() for pool in pools}
    for person, pool in granted ^ replayed:
        yield f"the ledger and the claims differ on whether person {person} has {pool}"
    for person in (person for person, pools in slots.items() if pools == {WORKSHOP}):
        yield f"person {person} has kept the workshop without a ticket"

    had_a_ticket = {e.person for e in events if e.kind == "granted" and e.pool in TICKETS}
    left = {action.person for action in records.told.actions if action.verb == "cancel"}
    for person in had_a_ticket - left:
        if slots[person].isdisjoint(TICKETS):
            yield f"person {person} gave up no ticket, and has lost theirs"
    asked = Counter(action.person for action in records.told.actions if action.verb == "switch")
    switched = Counter(e.person for e in events if (e.kind, e.reason) == ("released", "switched"))
    for person in switched - asked:
        yield f"person {person} agreed to {asked[person]} switches, and made {switched[person]}"
