"""Money that is paid outside Telegram, and reservations that a backend confirms."""
