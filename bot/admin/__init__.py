"""Importing a module registers its pages."""

from bot.admin import (
    broadcasts,
    chores,
    people,
    pools,
    posts,
    sendqueue,
    support,
    updates,
    wordings,
)

__all__ = [
    "broadcasts",
    "chores",
    "people",
    "pools",
    "posts",
    "sendqueue",
    "support",
    "updates",
    "wordings",
]
