"""A process has few connections to PostgreSQL, and none may be held for somebody slow."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext

from django.db import DEFAULT_DB_ALIAS, connection, connections


def reserved_connection() -> AbstractContextManager[None]:
    """Round a thread's whole life: it gets a connection that no other thread can take."""
    # On SQLite every thread has its own.
    return getattr(connection, "own_pool", nullcontext)()


def for_a_slow_reader(pieces: Iterable[str]) -> Iterator[str]:
    """Give the connection back while each piece is on its way. No cursor may span two pieces."""
    database = connections[DEFAULT_DB_ALIAS]
    is_shared = database.vendor == "postgresql" and not database.in_atomic_block
    for piece in pieces:
        if is_shared and database.connection:
            database.close()
        yield piece
