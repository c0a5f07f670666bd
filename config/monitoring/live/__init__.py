"""`doctor --live`: one real drop on a scratch pool, served by the running deployment."""
