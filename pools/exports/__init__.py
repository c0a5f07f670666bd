"""A pool's claims and unused codes, as files to download."""
