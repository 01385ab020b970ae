"""Syntax trees to checked statements, with their parameters bound and their defaults filled in."""
