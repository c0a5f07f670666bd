"""Importing a module registers its background jobs."""

from bot import registration
from bot.channels import gates, rights
from bot.claims import clocks
from bot.events import mailings
from bot.events import posts as series_posts
from bot.inbox import kept
from bot.outbox import broadcasts, edits, posts, settling, unknown
from bot.payments import reconciliation

__all__ = [
    "broadcasts",
    "clocks",
    "edits",
    "gates",
    "kept",
    "mailings",
    "posts",
    "reconciliation",
    "registration",
    "rights",
    "series_posts",
    "settling",
    "unknown",
]
