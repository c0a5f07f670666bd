"""Importing a module registers its background jobs."""

from config.deployment import backups, pruning
from config.monitoring import alerts

__all__ = ["alerts", "backups", "pruning"]
