"""Pools with a start: their terms, changes of plan, calendar files and series."""
