"""What anybody may read on the web: the page of a giveaway, and its proof."""
