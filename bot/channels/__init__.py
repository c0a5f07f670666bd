"""The channels and groups that pools require or are posted in, as Telegram knows them."""
