"""Sharing the token with another bot, which gets the updates that are not for Dibs."""
