"""Finds and counts the exact occurrences of given patterns."""
