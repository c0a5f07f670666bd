"""A lineup's card, and switching from one of its options to another."""
