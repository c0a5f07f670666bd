"""What an operator can ask of the bot, once their Telegram account is linked to their login."""
