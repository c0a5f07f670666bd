"""A drop on a scratch Dibs and the sandbox, under faults, and the check of what came of it."""
