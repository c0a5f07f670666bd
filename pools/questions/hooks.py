"""Importing the module registers its subject."""

from pools.questions import holds as holds
