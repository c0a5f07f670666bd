"""Events as other programs get them, from the API and in webhooks alike."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Q

from pools.errors import Refused
from pools.feed import positions
from pools.feed.types import TYPES
from pools.models import Event

Described = dict[str, Any]

# A page for a reader who may see only some events is picked from this many.
LOOK_AHEAD = 1000

# Each field, and its lookup. Names, codes and answers are left out on purpose.
COLUMNS = {
    "id": "id",
    "at": "at",
    "kind": "kind",
    "pool": "pool__slug",
    "holder": "holder__key",
    "reason": "reason",
    "actor": "actor",
    "capacity_change": "capacity_change",
    "taken_change": "taken_change",
    "claim": "claim",
    "party": "party",
    "source": "claim__source",
    "ref": "claim__ref",
    "ticket": "claim__ticket",
    "price": "claim__price",
    "metadata": "claim__metadata",
    "payment": "payment",
    "amount": "payment__amount",
    "currency": "payment__currency",
}


@dataclass(frozen=True)
class Page:
    results: list[Described]
    cursor: int
    has_more: bool


def read(cursor: int, limit: int, only: Q | None = None) -> Page:
    """With `only`, the cursor passes over the other events, so a page can be empty."""
    most = LOOK_AHEAD if only else limit
    places = positions.after(cursor, most + 1)
    if len(places) <= most:
        if cursor > (last := positions.advance()):
            raise Refused(f"The feed ends at {last}. Give a page's cursor, not an event's id.")
        places = positions.after(cursor, most + 1)
    shown = passed = places[:most]
    if only:
        found = Event.objects.filter(only, pk__in=[place.event_id for place in passed])
        wanted = set(found.values_list("pk", flat=True))
        shown = [place for place in passed if place.event_id in wanted][:limit]
        passed = shown if len(shown) == limit else passed
    events = describe([place.event_id for place in shown])
    end = passed[-1].position if passed else cursor
    has_more = bool(places) and places[-1].position > end
    return Page([events[place.event_id] for place in shown], end, has_more)


def describe(ids: Collection[int]) -> dict[int, Described]:
    described = {}
    for row in Event.objects.filter(pk__in=ids).values_list(*COLUMNS.values()):
        event = dict(zip(COLUMNS, row, strict=True))
        if not event["claim"]:
            event["party"] = None
        pk, at = event["id"], event["at"]
        names = {"id": pk, "uid": uid_of("evt", pk, at), "type": TYPES[event["kind"]]}
        described[pk] = names | event | {"at": as_text(at)}
    return described


def uid_of(prefix: str, pk: int, at: datetime) -> str:
    """A restored backup gives its ids out again, but not at the same microsecond."""
    return f"{prefix}_{pk}_{at:%Y%m%d%H%M%S%f}"


def as_text(at: datetime) -> str:
    return at.isoformat().replace("+00:00", "Z")
