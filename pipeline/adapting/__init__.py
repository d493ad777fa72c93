"""Tuning a trained model to one camera, from a few labelled frames."""
