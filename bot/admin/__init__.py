"""Importing a module registers its pages."""

from bot.admin import broadcasts, chores, posts, sendqueue, support, updates

__all__ = ["broadcasts", "chores", "posts", "sendqueue", "support", "updates"]
