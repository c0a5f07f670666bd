"""What a person asked for, turned into calls on `pools`. Nothing here makes a network call."""
