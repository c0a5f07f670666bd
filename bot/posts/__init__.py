"""A pool's posts in channels and groups, and the edits that keep them true."""
