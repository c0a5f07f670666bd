"""Opening a connection outside the pool, to tell an outage of PostgreSQL from a long wait."""

import threading
import time
from concurrent.futures import Future
from typing import Any

import psycopg

# All who ask within this time share one connection, however many threads are waiting.
SHARED_SECONDS = 1.0
# A probe that has no answer yet is shared for longer, or a silent pooler would fill up with them.
UNANSWERED_SECONDS = 10.0
# A server that has no room for one more connection still serves those that it has.
FULL = ("too many", "connection slots", "no more connections")

_starting = threading.Lock()
_latest: tuple[float, Future[str]] | None = None


def probe(params: dict[str, Any]) -> Future[str]:
    """The result is why the server refuses connections, or "" if it has not been seen to."""
    global _latest
    with _starting:
        lasts = SHARED_SECONDS if _latest and _latest[1].done() else UNANSWERED_SECONDS
        if not _latest or time.monotonic() - _latest[0] > lasts:
            _latest = (time.monotonic(), Future())
            threading.Thread(target=_ask, args=[params, _latest[1]], daemon=True).start()
        return _latest[1]


def _ask(params: dict[str, Any], outcome: Future[str]) -> None:
    try:
        with psycopg.connect(**{**params, "autocommit": True}) as connection:
            # A pooler lets a client in even while its server is away.
            connection.execute("SELECT 1")
    except psycopg.errors.ConnectionTimeout:
        outcome.set_result("")
    except psycopg.Error as error:
        outcome.set_result("" if any(words in str(error) for words in FULL) else str(error))
    else:
        outcome.set_result("")
