"""Importing a module registers its background jobs."""

from pools import deadlines
from pools.actions import running as actions

__all__ = ["actions", "deadlines"]
