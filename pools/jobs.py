"""Importing a module registers its background jobs."""

from pools import deadlines
from pools.actions import running as actions
from pools.draws import running as draws

__all__ = ["actions", "deadlines", "draws"]
