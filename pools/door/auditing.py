"""The door's part of the audit."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from django.db.models import Q

from pools.door.attendance import AT_THE_DOOR, CAME
from pools.door.checkins import day_in
from pools.models import Claim, Event, Pool

Kind = Event.Kind


def problems(pool: Pool) -> Iterator[str]:
    at_the_door = pool.events.filter(kind__in=AT_THE_DOOR).values("claim")
    events = pool.events.filter(Q(claim__in=at_the_door) | Q(kind=Kind.CHANGED)).order_by("pk")
    states: dict[int, str] = {}
    # For each claim, its check-ins that were not undone: the time, and the day that they used up.
    standing: dict[int, list[tuple[datetime, tuple[int, str]]]] = defaultdict(list)
    twice = unseated = moves = 0
    for claim, kind, reason, at in events.values_list("claim", "kind", "reason", "at"):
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
    marked = set(pool.claims.filter(CAME).values_list("pk", "checked_in_at"))
    if astray := {claim for claim, _ in marked ^ latest}:
        yield f"{len(astray)} claims and the ledger disagree on a check-in"
