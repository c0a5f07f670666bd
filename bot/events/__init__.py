"""What the bot says of an event, and when."""
