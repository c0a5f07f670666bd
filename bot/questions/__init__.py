"""Asking a pool's questions of those who have a slot, and taking their answers."""
