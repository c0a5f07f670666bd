"""Giveaways: entries until the close, then a draw that anyone can repeat."""
