"""Claims in Telegram: their routes, gate, order and notices."""
