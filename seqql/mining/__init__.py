"""The searches. They see arrays and tables of numbers, never syntax."""
