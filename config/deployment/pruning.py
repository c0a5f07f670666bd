"""Deleting what is kept only for a while."""

from django.contrib.sessions.backends.db import SessionStore

from bot import retention
from bot.posts import photos
from config.console import once
from pools.api import idempotency
from pools.kit import jobs
from pools.links import issuing
from pools.webhooks import retention as deliveries


@jobs.chore("prune", every=60)
def prune() -> dict[str, int]:
    idempotency.prune()
    once.prune()
    issuing.prune()
    photos.prune()
    # Sessions hold searches and previews of imports, and so can hold codes.
    SessionStore.clear_expired()
    pruned = retention.prune()
    if count := deliveries.prune():
        pruned["webhook deliveries"] = count
    return pruned
