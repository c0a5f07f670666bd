"""Payments in Stars."""
