"""The English of every text, by subject."""
