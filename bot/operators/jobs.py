"""Importing a module registers its background jobs."""

from bot.operators import notices

__all__ = ["notices"]
