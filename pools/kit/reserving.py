from contextlib import AbstractContextManager, nullcontext

from django.db import connection


def reserved_connection() -> AbstractContextManager[None]:
    """Round a thread's whole life: it gets a connection that no other thread can take."""
    # On SQLite every thread has its own.
    return getattr(connection, "own_pool", nullcontext)()
