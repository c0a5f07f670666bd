"""Importing the module registers its sweep."""

from pools.approvals import deciding as deciding
