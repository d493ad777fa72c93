"""Readers for each annotation format."""
