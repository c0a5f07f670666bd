"""Giveaways in Telegram: tickets, prizes, the post, and the check of would-be winners."""
