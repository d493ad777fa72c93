"""Decoding and scaling photos. Nothing here needs torch."""
