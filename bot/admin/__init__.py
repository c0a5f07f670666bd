"""Importing a module registers its pages."""

from bot.admin import (
    broadcasts,
    chores,
    forwards,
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
    "forwards",
    "people",
    "pools",
    "posts",
    "sendqueue",
    "support",
    "updates",
    "wordings",
]
