"""Who is coming: in a group's post, and for an operator."""
