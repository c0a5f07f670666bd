"""Importing a module registers its background jobs."""

from bot import registration
from bot.channels import gates, rights
from bot.claims import clocks
from bot.outbox import broadcasts, edits, posts, settling, unknown
from bot.payments import reconciliation

__all__ = [
    "broadcasts",
    "clocks",
    "edits",
    "gates",
    "posts",
    "reconciliation",
    "registration",
    "rights",
    "settling",
    "unknown",
]
