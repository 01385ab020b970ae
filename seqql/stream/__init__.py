"""Streams: batches are read once, into a summary that answers for any stretch of their history."""
