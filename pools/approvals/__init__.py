"""Applications: claims that take no slot until an operator says yes."""
