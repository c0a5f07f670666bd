"""Importing a long action's module registers its kind."""

from pools.codes import importing

__all__ = ["importing"]
