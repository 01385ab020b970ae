"""Random queries on random logs, held to tests.reference through the public API."""
