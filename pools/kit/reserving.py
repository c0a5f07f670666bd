"""A process has few connections to PostgreSQL, and none may be held for somebody slow."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext

from django.db import connection


def reserved_connection() -> AbstractContextManager[None]:
    """Wrap a thread's whole life in this, and it has a connection that no other thread can take."""
    # On SQLite every thread has its own.
    return getattr(connection, "own_pool", nullcontext)()


def for_a_slow_reader(pieces: Iterable[str]) -> Iterator[str]:
    """Give the connection back until a piece needs it. No cursor may span two pieces."""
    give_back()
    for piece in pieces:
        give_back()
        yield piece


def give_back() -> None:
    """Let other threads use this one's connection. Its next query takes one again."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def allow_more_connections(more: int) -> None:
    if allow := getattr(connection, "allow_more_connections", None):
        allow(more)
