"""What knows nothing of pools, and imports nothing else of Dibs."""
