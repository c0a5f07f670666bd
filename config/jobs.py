"""Importing a module registers its background jobs."""

from config.deployment import pruning
from config.monitoring import alerts

__all__ = ["alerts", "pruning"]
