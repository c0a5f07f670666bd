"""How long the webhook waits for its update: long for a busy database, not for an absent one."""

import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from django.db import connection

from bot.inbox.intake import PATIENCE, NotStored
from bot.inbox.recording import Answer
from pools.kit import probing

# After this long with no update stored, PostgreSQL is asked whether it is there, and has the
# second figure to answer. Together they keep the 503 within three seconds.
DOUBT_SECONDS = 1.0
PROBE_SECONDS = 1.4

_stored_at = 0.0


def answer_of(stored: Future[Answer]) -> Answer:
    """Raises NotStored or TimeoutError. The update may commit later, and its repeat finds that."""
    global _stored_at
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            answer = stored.result(min(DOUBT_SECONDS, deadline - time.monotonic()))
        except TimeoutError:
            if time.monotonic() >= deadline:
                raise
            if connection.vendor == "postgresql" and _database_is_away(stored):
                raise NotStored("the database does not answer") from None
        else:
            _stored_at = time.monotonic()
            return answer


def _database_is_away(stored: Future[Answer]) -> bool:
    since = time.monotonic() - DOUBT_SECONDS
    if _stored_at > since:
        return False
    probe = probing.probe(connection.get_connection_params())
    either: list[Future[Any]] = [stored, probe]
    wait(either, PROBE_SECONDS, FIRST_COMPLETED)
    if stored.done() or _stored_at > since:
        return False
    return not probe.done() or bool(probe.result())
