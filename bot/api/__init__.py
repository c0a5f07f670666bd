"""The routes of the REST API that need the bot."""
