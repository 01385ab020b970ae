"""A search that keeps no pattern and would take years: 30 random sequences share no subsequence this long."""

from random import Random

NOISE = [Random(seed).choices("abcd", k=400) for seed in range(30)]
ENDLESS_SEARCH = "MINE PATTERNS FROM noise WHERE length >= 250 HAVING support >= 30"
