"""The chats that a pool requires its claimants to be in."""
