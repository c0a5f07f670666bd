"""Importing a module registers its background jobs."""

from pools import deadlines
from pools.actions import running as actions
from pools.draws import running as draws
from pools.events import dates, waitlists

__all__ = ["actions", "dates", "deadlines", "draws", "waitlists"]
