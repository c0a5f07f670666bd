"""Appending to the ledger, and announcing it."""

from collections.abc import Sequence

from django.dispatch import Signal

from pools import queries
from pools.models import Event

# Sent inside the transaction with `events`, in order, so that what a receiver writes commits or
# rolls back with the change itself.
recorded = Signal()


def append(events: Sequence[Event]) -> None:
    if events:
        queries.add_events(events)
        recorded.send(Event, events=events)
