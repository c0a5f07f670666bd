"""A process has few connections to PostgreSQL, and none may be held for somebody slow."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext

from django.db import connection


def reserved_connection() -> AbstractContextManager[None]:
    """Round a thread's whole life: it gets a connection that no other thread can take."""
    # On SQLite every thread has its own.
    return getattr(connection, "own_pool", nullcontext)()


def for_a_slow_reader(pieces: Iterable[str]) -> Iterator[str]:
    """Give the connection back until a piece needs it. No cursor may span two pieces."""
    _give_back()
    for piece in pieces:
        _give_back()
        yield piece


def _give_back() -> None:
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()
