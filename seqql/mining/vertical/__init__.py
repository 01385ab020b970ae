"""Searches that keep a list of occurrences for each pattern, and grow patterns by joining the lists."""
