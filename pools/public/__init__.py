"""Which pools have a page on the web, and at what address. `bot.public` builds the pages."""
