"""Everything that the bot says: each text under a name, and the voice that renders it."""
