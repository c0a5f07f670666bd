"""Importing a module registers its background jobs."""

from bot import registration
from bot.claims import clocks
from bot.outbox import broadcasts, posts, settling, unknown
from bot.payments import reconciliation

__all__ = ["broadcasts", "clocks", "posts", "reconciliation", "registration", "settling", "unknown"]
