"""Carries out MINE and MATCH: plan, search, post-filter, measure, order."""
