"""Importing a module registers its pages."""

from bot.admin import chores, people, pools, sendqueue, support, updates
from pools.kit.subjects import import_parts

__all__ = ["chores", "people", "pools", "sendqueue", "support", "updates"]

import_parts("bot", "admin")
