"""Taking over the people who started the bot before Dibs had it."""
