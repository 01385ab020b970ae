"""Patterns as arrays, and the tables that users get."""
