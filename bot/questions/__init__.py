"""Asking a pool's questions in the chat, and taking the answers."""
