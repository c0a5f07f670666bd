"""One text for many people."""
