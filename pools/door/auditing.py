"""The door's part of the audit."""

from collections.abc import Iterator
from datetime import datetime

from pools.door.attendance import CAME
from pools.models import Claim, Event, Pool

Kind = Event.Kind


def problems(pool: Pool) -> Iterator[str]:
    at_the_door = pool.events.filter(kind__in=[Kind.CHECKED_IN, Kind.CHECK_IN_UNDONE])
    theirs = Event.objects.filter(claim__in=at_the_door.values("claim")).order_by("pk")
    states: dict[int, str] = {}
    inside: dict[int, datetime] = {}
    twice = unseated = 0
    for claim, kind, at in theirs.values_list("claim", "kind", "at"):
        if kind == Kind.CHECKED_IN:
            twice += claim in inside
            unseated += states.get(claim) != Claim.State.GRANTED
            inside[claim] = at
        elif kind == Kind.CHECK_IN_UNDONE:
            inside.pop(claim, None)
        elif kind in Claim.State.values:
            states[claim] = kind
    if twice:
        yield f"{twice} check-ins let in someone who was already in"
    if unseated:
        yield f"{unseated} check-ins let in a claim that was not granted"
    marked = set(pool.claims.filter(CAME).values_list("pk", "checked_in_at"))
    if astray := {claim for claim, _ in marked ^ set(inside.items())}:
        yield f"{len(astray)} claims and the ledger disagree on a check-in"
