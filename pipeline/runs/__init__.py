"""Which runs the tables need, and running each of them once."""
