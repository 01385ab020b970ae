"""PrefixSpan on first matches, for counting objects where time does not matter."""
