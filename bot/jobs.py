"""Importing a module registers its background jobs."""

from bot import registration
from bot.broadcasts import running as broadcasts
from bot.claims import clocks
from bot.gates import settling as kept
from bot.gates import watching as gates
from bot.outbox import settling
from bot.payments import reconciliation
from bot.posts import edits, rights
from bot.posts import publishing as posts

__all__ = [
    "broadcasts",
    "clocks",
    "edits",
    "gates",
    "kept",
    "posts",
    "reconciliation",
    "registration",
    "rights",
    "settling",
]
