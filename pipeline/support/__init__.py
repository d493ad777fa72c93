"""Errors, files, text and progress, for every other folder."""
