"""The door's part of the audit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Q

from pools.audit import Problems
from pools.door.attendance import AT_THE_DOOR, CAME
from pools.door.checkins import day_in
from pools.models import Claim, Event

Kind = Event.Kind
# A claim's id, and when it was let in.
Mark = tuple[Any, ...]


def problems() -> Problems:
    at_the_door = Event.objects.filter(kind__in=AT_THE_DOOR)
    of_guests = Q(claim__in=at_the_door.values("claim")) | Q(kind=Kind.CHANGED)
    events = Event.objects.filter(of_guests, pool__in=at_the_door.values("pool"))
    rows = events.order_by("pool", "pk").values_list("pool", "claim", "kind", "reason", "at")
    marked: dict[int, set[Mark]] = defaultdict(set)
    for pool_id, *mark in Claim.objects.filter(CAME).values_list("pool", "pk", "checked_in_at"):
        marked[pool_id].add(tuple(mark))
    for pool_id, own in groupby(rows.iterator(), itemgetter(0)):
        yield from ((pool_id, line) for line in _in_a_pool(own, marked.pop(pool_id, set())))
    for pool_id, unrecorded in marked.items():
        yield from ((pool_id, line) for line in _in_a_pool([], unrecorded))


def _in_a_pool(events: Iterable[tuple[Any, ...]], marked: set[Mark]) -> Iterator[str]:
    states: dict[int, str] = {}
    # For each claim, its check-ins that were not undone: the time, and the day that they used up.
    standing: dict[int, list[tuple[datetime, tuple[int, str]]]] = defaultdict(list)
    twice = unseated = moves = 0
    for _, claim, kind, reason, at in events:
        if kind == Kind.CHECKED_IN:
            day, used = (moves, day_in(reason)), [each for _, each in standing[claim]]
            twice += day in used if day_in(reason) else bool(used)
            unseated += states.get(claim) != Claim.State.GRANTED
            standing[claim].append((at, day))
        elif kind == Kind.CHECK_IN_UNDONE:
            del standing[claim][-1:]
        elif kind == Kind.CHANGED:
            # After a move, an earlier check-in may count for another day than the one it names.
            moves += any(name in reason for name in ("starts_at", "ends_at", "time_zone"))
        elif kind in Claim.State.values:
            states[claim] = kind
    if twice:
        yield f"{twice} check-ins let in someone who was already in"
    if unseated:
        yield f"{unseated} check-ins let in a claim that was not granted"
    latest = {(claim, each[-1][0]) for claim, each in standing.items() if each}
    if astray := {claim for claim, _ in marked ^ latest}:
        yield f"{len(astray)} claims and the ledger disagree on a check-in"
