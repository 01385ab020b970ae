"""Searches that make all the candidates of one length, and then count them in a pass over the data."""
