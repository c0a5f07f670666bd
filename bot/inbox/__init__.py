"""Updates in: webhook and polling share one path, and one transaction for each batch."""
