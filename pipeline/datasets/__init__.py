"""Labelled folders: their formats, splits and density maps."""
