"""Tables to sequences, through DuckDB."""
