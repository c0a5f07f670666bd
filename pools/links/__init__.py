"""Links that carry something: a campaign's tag, or one of the operator's own users."""
