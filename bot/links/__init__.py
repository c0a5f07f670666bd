"""Links with a tag, and personal links."""
