"""Checking that claimants are in the chats that a pool requires."""
