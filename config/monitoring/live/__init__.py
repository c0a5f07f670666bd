"""`doctor --live`: a real drop, and a sample of every other call, on a running deployment."""
