"""Lineups: several options, a limit for each person, and perhaps a capacity that they share."""
