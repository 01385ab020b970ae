"""SQL for sequences."""
