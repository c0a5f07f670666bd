"""Running Dibs: its processes, their background work, their secrets, and restoring."""
