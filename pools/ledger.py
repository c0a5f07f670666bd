"""Appending to the ledger, and announcing it."""

from collections.abc import Sequence

from django.dispatch import Signal

from pools.kit.sql import insert_all
from pools.models import Event

# Sent inside the transaction with `events`, in order, so that what a receiver writes commits or
# rolls back with the change itself.
recorded = Signal()


def append(events: Sequence[Event]) -> None:
    if events:
        insert_all(events)
        recorded.send(Event, events=events)
