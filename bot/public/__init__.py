"""The pages that anyone can read on the web, with no login."""
