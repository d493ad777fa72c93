"""`dgcc serve`: the local page, and counts for other programs."""
