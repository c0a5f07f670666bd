"""Deleting what is kept only for a while."""

import math
import time

from django.contrib.sessions.backends.db import SessionStore

from bot import retention
from bot.posts import photos
from config.console import once
from pools.api import idempotency
from pools.kit import jobs
from pools.links import issuing
from pools.webhooks import retention as deliveries


def prune(seconds: float = math.inf) -> dict[str, int]:
    deadline = time.monotonic() + seconds
    idempotency.prune()
    once.prune()
    issuing.prune()
    photos.prune()
    # Searches and previewed imports wait in sessions, with their codes.
    SessionStore.clear_expired()

    def stopping() -> bool:
        return jobs.stopping.is_set() or time.monotonic() > deadline

    pruned = retention.prune(stopping)
    if count := deliveries.prune(stopping):
        pruned["webhook deliveries"] = count
    return pruned


@jobs.chore("prune", every=60)
def _prune_a_while() -> None:
    """In short spells, so that a backlog does not keep the other chores waiting."""
    prune(seconds=20)
