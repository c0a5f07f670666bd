"""The send queue. A message is repeated by itself only if its attempt provably had no effect."""
