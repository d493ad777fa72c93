"""Counting people in a user's photos and videos."""
