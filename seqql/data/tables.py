"""Rows in a fixed order, as DuckDB sees them, and where each came from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from seqql.data.engine import Engine, WorkingTable
from seqql.data.sql import identifier, trimmed
from seqql.errors import DataError, Place, QueryError, did_you_mean
from seqql.language.sources import Name, Roles


@dataclass
class Table:
    """A table from a text format is `untyped`: its cells are text, and a column's type comes from all its values."""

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
        return as_text(identifier(column), self.types[column])

    def where(self, row: int) -> str:
        return self.locate(row) if self.locate else f"{self.title}, row {row + 1}"

    def refuse(self, column: str, condition: str, fault: str, place: Place | None, hint: str | None = None) -> None:
        """Raise an error that names the first row, if any, whose cell meets an SQL condition."""
        (bad,) = self.engine.arrays(f"SELECT coalesce({condition}, false) FROM {self.relation}")
        if bad.any():
            raise self.bad_cell(column, int(bad.argmax()), fault, place, hint)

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


def copy_cells(engine: Engine, columns: Mapping[str, Sequence[str]]) -> WorkingTable:
    """A table of text cells that a Python reader gathered."""
    arrays = {f"c{index}": np.array(cells, object) for index, cells in enumerate(columns.values())}
    cells = [
        f"{trimmed(f'{key}::VARCHAR')} AS {identifier(name)}"
        for key, name in zip(arrays, distinct_names(list(columns)), strict=True)
    ]
    with engine.viewing(arrays) as view:
        return engine.working_table(f"SELECT {', '.join(cells)} FROM {view}")
