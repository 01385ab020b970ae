"""Names as dense codes that rise in the order in which names print."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.sql import identifier, matches
from seqql.data.tables import Table
from seqql.results.arrow import take
from seqql.results.columns import Texts

# Integers by value, however long, and then the rest by code point: `event_order` in SQL.
PRINT_ORDER = f"""
    CASE WHEN {matches("name", "[0-9]+")} THEN strlen(ltrim(name, '0')) END NULLS LAST,
    CASE WHEN {matches("name", "[0-9]+")} THEN ltrim(name, '0') END,
    name
"""


class Coded(NamedTuple):
    """`codes` holds -1 for a null. The names are fetched only if someone asks."""

    codes: NDArray[np.int32]
    name_count: int
    names: Callable[[], Texts]

    def of_rows(self, rows: NDArray[Any]) -> Coded:
        """Only these rows, which hold no null, and only the names that they use."""
        codes = self.codes[rows]
        used = np.zeros(self.name_count, np.bool_)
        used[codes] = True
        names, kept = self.names, np.flatnonzero(used)
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return Coded(renumbered[codes], len(kept), lambda: take(names(), kept))


def encode(table: Table, text: str, spelling: str = "name") -> Coded:
    """Code a table's rows by the value of an SQL expression. `spelling` makes a name for the user from `name`."""
    engine = table.engine
    cells = f"SELECT {text} AS name, ({table.position})::INTEGER AS position FROM {table.relation}"
    names = engine.working_table(f"SELECT DISTINCT name FROM ({cells}) WHERE name IS NOT NULL ORDER BY {PRINT_ORDER}")
    [(count,)] = engine.rows(f"SELECT count(*) FROM {names}")
    # A join may shuffle its rows, so each carries its position.
    positions, found = engine.arrays(
        f"SELECT position, coalesce(names.rowid, -1)::INTEGER FROM ({cells}) LEFT JOIN {names} AS names USING (name)"
    )
    codes = np.empty(len(found), np.int32)
    codes[positions] = found
    return Coded(codes, count, lambda: Texts.of(engine.arrays(f"SELECT {spelling} FROM {names}")[0]))


def encode_column(table: Table, column: str) -> Coded:
    """Code a table's rows by one column. Small whole numbers are their own codes, so some codes may go unused."""
    if table.types[column] in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT"):
        (cells,) = table.engine.arrays(f"SELECT {identifier(column)} FROM {table.relation}")
        numbers = np.ma.filled(cells, 0)
        if numbers.min(initial=0) >= 0 and (count := int(numbers.max(initial=0)) + 1) <= len(numbers):
            return Coded(np.ma.filled(cells, -1).astype(np.int32), count, lambda: numerals(np.arange(count)))
    return encode(table, table.text(column))


def numerals(numbers: NDArray[Any]) -> Texts:
    """Non-negative integers in decimal."""
    powers = 10 ** np.arange(len(str(numbers.max(initial=0))), dtype=np.int64)[::-1]
    leading = numbers[:, None] // powers
    written = leading > 0
    written[:, -1] = True
    offsets = np.concatenate(([0], np.cumsum(written.sum(axis=1))))
    return Texts(offsets, (leading[written] % 10 + ord("0")).astype(np.uint8))
