"""Passes, as their holders see them."""
