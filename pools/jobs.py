"""Importing a module registers its background jobs."""

from pools import deadlines

__all__ = ["deadlines"]
