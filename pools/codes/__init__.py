"""Pools that hand out codes: files, imports, the admin, and what a restore leaves in doubt."""
