"""Text to checked, frozen statements. Nothing here knows the data."""
