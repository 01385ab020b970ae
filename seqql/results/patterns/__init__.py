"""Patterns in bulk: how they are stored, printed and compared."""
