"""What a stream keeps in a database file: a row for each window, and one for each batch id."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from seqql.data.engine import Engine

COLUMNS = "SELECT NULL::BIGINT AS first_batch, NULL::BLOB AS content, NULL::VARCHAR AS batch_id LIMIT 0"
BATCHES_PER_REWRITE = 32


@dataclass(eq=False)
class StreamTable:
    """`opened` is for the stream as it stands in memory. Without a file, that is its only copy."""

    engine: Engine
    relation: str
    definition: Any
    opened: Any = None

    def windows(self) -> list[bytes]:
        rows = self.engine.rows(f"SELECT content FROM {self.relation} WHERE content IS NOT NULL ORDER BY first_batch")
        return [content for (content,) in rows]

    def batch_ids(self) -> set[str]:
        rows = self.engine.rows(f"SELECT batch_id FROM {self.relation} WHERE batch_id IS NOT NULL")
        return {batch_id for (batch_id,) in rows}

    def add_batch(
        self,
        batch: int,
        batch_id: str | None,
        windows: Mapping[tuple[int, int], Callable[[], bytes]],
        on_commit: Callable[[], None],
    ) -> None:
        """In one transaction, each of the windows, by its first and last batch, replaces those within it."""
        engine, table = self.engine, self.relation
        if engine.path is None:
            on_commit()
            return
        with engine.transaction(on_commit):
            if batch % BATCHES_PER_REWRITE == 0:  # DuckDB frees a dropped table, but not a few deleted rows
                engine.execute(f"CREATE OR REPLACE TABLE {table} AS FROM {table}")
            for (first, last), content in windows.items():
                if first < last:
                    engine.execute(f"DELETE FROM {table} WHERE first_batch BETWEEN {first} AND {last}")
                engine.execute(f"INSERT INTO {table} VALUES ({first}, $content, NULL)", {"content": content()})
            if batch_id is not None:
                engine.execute(f"INSERT INTO {table} VALUES (NULL, NULL, $id)", {"id": batch_id})
