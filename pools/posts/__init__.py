"""How a pool's post looks."""
