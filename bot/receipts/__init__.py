"""What people are told of money that they pay outside Telegram."""
