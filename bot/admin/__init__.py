"""Importing a module registers its pages."""

from bot.admin import broadcasts, chores, people, pools, posts, sendqueue, support, updates

__all__ = ["broadcasts", "chores", "people", "pools", "posts", "sendqueue", "support", "updates"]
