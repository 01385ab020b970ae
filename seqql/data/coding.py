"""Names as dense codes that rise in the order in which names print."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.sql import identifier, literal, matches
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
    # Beside DISTINCT, an ORDER BY would work out its keys for every row.
    distinct = f"SELECT DISTINCT name FROM ({cells}) WHERE name IS NOT NULL"
    names = engine.working_table(f"FROM ({distinct}) ORDER BY {PRINT_ORDER}")
    [(count,)] = engine.rows(f"SELECT count(*) FROM {names}")
    # A join may shuffle its rows, so each carries its position.
    positions, found = engine.arrays(
        f"SELECT position, coalesce(names.rowid, -1)::INTEGER FROM ({cells}) LEFT JOIN {names} AS names USING (name)"
    )
    codes = np.empty(len(found), np.int32)
    codes[positions] = found
    return Coded(codes, count, lambda: engine.texts(f"SELECT {spelling} FROM {names}"))


def encode_columns(table: Table, columns: Sequence[str], separator: str = ":") -> Coded:
    """Code a table's rows by these columns, joined. A name shows `:` for the separator."""
    if len(columns) == 1 and table.types[columns[0]] in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT"):
        (cells,) = table.engine.arrays(f"SELECT {identifier(columns[0])} FROM {table.relation}")
        filled = ~np.ma.getmaskarray(cells)
        if (numbers := np.ma.compressed(cells).astype(np.int64)).min(initial=0) >= 0:
            codes = np.full(len(cells), -1, np.int32)
            codes[filled], distinct = encode_numbers(numbers)
            return Coded(codes, len(distinct), lambda: numerals(distinct))
    spelling = f"replace(name, {literal(separator)}, ':')" if len(columns) > 1 else "name"
    return encode(table, joined_cells(table, columns, separator), spelling)


def joined_cells(table: Table, columns: Sequence[str], separator: str) -> str:
    return f" || {literal(separator)} || ".join(map(table.text, columns))


def encode_numbers(numbers: NDArray[np.int64]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The codes of non-negative integers, and the integer that each code stands for. `numbers` is overwritten.

    They are coded through a table, without a sort. Those that are too large for it share its last slot.
    """
    last_slot = min(int(numbers.max(initial=0)) + 1, max(len(numbers), 1 << 20))
    large = np.flatnonzero(numbers >= last_slot)
    large_values, large_codes = np.unique(numbers[large], return_inverse=True)
    numbers[large] = last_slot
    seen = np.zeros(last_slot + 1, np.bool_)
    seen[numbers] = True
    small_values = np.flatnonzero(seen[:-1])
    code_of = np.empty(last_slot + 1, np.int32)
    code_of[small_values] = np.arange(len(small_values))
    codes = code_of.take(numbers)
    codes[large] = len(small_values) + large_codes
    return codes, np.concatenate((small_values, large_values))


def numerals(numbers: NDArray[Any]) -> Texts:
    """Non-negative integers in decimal."""
    powers = 10 ** np.arange(len(str(numbers.max(initial=0))), dtype=np.int64)[::-1]
    leading = numbers[:, None] // powers
    written = leading > 0
    written[:, -1] = True
    offsets = np.concatenate(([0], np.cumsum(written.sum(axis=1))))
    return Texts(offsets, (leading[written] % 10 + ord("0")).astype(np.uint8))
