"""Rows in a fixed order, as DuckDB sees them, and where each came from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqql.data.engine import Engine, WorkingTable
from seqql.data.sql import identifier
from seqql.errors import DataError, Place, QueryError, did_you_mean
from seqql.language.sources import Name, Roles


@dataclass(eq=False)
class Table:
    """A text format's table is `untyped`: its cells are text or null, and all its values give a column its type."""

    engine: Engine
    relation: WorkingTable | str
    title: str
    untyped: bool = False
    decimal_comma: bool = False
    locate: Callable[[int], str] | None = None  # from a row's index to its file and line
    implied_roles: Roles = field(default_factory=Roles)
    warnings: tuple[str, ...] = ()
    position: str = "row_number() OVER () - 1"  # SQL for a row's index
    types: dict[str, str] = field(init=False)
    typed_cells: dict[tuple[str, str | None], str] = field(default_factory=dict, init=False)  # for `typed_cell`

    def __post_init__(self) -> None:
        self.types = self.engine.column_types(str(self.relation))

    def find(self, name: str) -> str | None:
        return next((column for column in self.types if column.casefold() == name.casefold()), None)

    def column(self, name: Name) -> str:
        """The column as the table spells it."""
        if (column := self.find(name.text)) is None:
            raise no_such_column(self.title, name, list(self.types))
        return column

    def is_list(self, column: str) -> bool:
        return self.types[column].endswith("]")

    def text(self, column: str) -> str:
        """SQL for a column's cells as names, null where they are empty."""
        is_clean = self.untyped and self.types[column] == "VARCHAR"
        return identifier(column) if is_clean else as_text(identifier(column), self.types[column])

    def where(self, row: int) -> str:
        return self.locate(row) if self.locate else f"{self.title}, row {row + 1}"

    def aggregate(self, *measures: str) -> tuple[Any, ...]:
        return self.engine.rows(f"SELECT {', '.join(measures)} FROM {self.relation}")[0]

    def first(self, value: str, condition: str, count: int = 1) -> list[Any]:
        """An SQL value in the first rows that meet a condition. DuckDB stops when it has them."""
        rows = self.engine.rows(f"SELECT {value} FROM {self.relation} WHERE {condition} LIMIT {count}")
        return [cell for (cell,) in rows]

    def rows_where(self, condition: str) -> NDArray[np.int64]:
        return np.flatnonzero(self.engine.arrays(f"SELECT coalesce({condition}, false) FROM {self.relation}")[0])

    def refuse(self, column: str, condition: str, fault: str, place: Place | None, hint: str | None = None) -> None:
        """Raise an error that names the first row, if any, whose cell meets an SQL condition."""
        if len(bad := self.rows_where(condition)):
            raise self.bad_cell(column, int(bad[0]), fault, place, hint)

    def bad_cell(self, column: str, row: int, fault: str, place: Place | None, hint: str | None = None) -> DataError:
        [(cell,)] = self.engine.rows(f"SELECT {self.text(column)} FROM {self.relation} LIMIT 1 OFFSET {row}")
        return DataError(f"{self.where(row)}: {shown(cell or '')} in column {column} {fault}", place, hint)


def as_text(value: str, kind: str) -> str:
    if kind in ("DOUBLE", "FLOAT"):
        # pandas keeps a column of ids as floats as soon as one is missing.
        return rf"CASE WHEN NOT isnan({value}) THEN regexp_replace({value}::VARCHAR, '\.0$', '') END"
    return f"nullif({value}::VARCHAR, '')"


def shown(cell: str, width: int = 60) -> str:
    """A cell as an error quotes it."""
    return repr(cell if len(cell) <= width else cell[:width] + "...")


def listed(columns: Sequence[str]) -> str:
    return ", ".join(column if column.isprintable() and len(column) <= 60 else shown(column) for column in columns)


def no_such_column(title: str, name: Name, columns: Sequence[str]) -> QueryError:
    reason = f"{title} has no column {name.text}; its columns are {listed(columns)}"
    return QueryError(reason, name.place, did_you_mean(name.text, columns))


def distinct_names(names: Sequence[str]) -> list[str]:
    """Column names that SQL can tell apart: an empty one is named by its position, and a repeat is numbered."""
    by_folded: dict[str, str] = {}
    for position, given in enumerate(names, 1):
        name = given.replace("\0", "") or f"column{position}"
        while name.casefold() in by_folded:
            name += f"_{position}"
        by_folded[name.casefold()] = name
    return list(by_folded.values())


def reserve_cells(engine: Engine, rows: int, columns: int, title: str) -> None:
    """Where each record has keys of its own, a small file makes a huge table."""
    engine.run.reserve(16 * rows * columns, f"a table of {rows:,} rows and {columns:,} columns from {title}")
