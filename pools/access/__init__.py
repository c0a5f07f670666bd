"""API keys and logins that are limited to some pools, lineups and series."""
