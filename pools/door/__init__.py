"""Passes, and letting their holders in."""
