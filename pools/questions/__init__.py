"""A pool's questions and their answers."""
