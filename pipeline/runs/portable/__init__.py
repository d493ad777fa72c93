"""Runs that train on another machine: packing them, training there, and importing the results."""
