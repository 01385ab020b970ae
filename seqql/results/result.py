"""The table that a statement returns."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import chain
from typing import TYPE_CHECKING, Any

import nanoarrow as na

from seqql.errors import QueryError, did_you_mean
from seqql.extras import require
from seqql.results.arrow import arrow_array, arrow_table, python_values
from seqql.results.columns import Column, Elements, LazyColumn
from seqql.runtime import running

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow
    from matplotlib.axes import Axes

PREVIEW_ROWS = 20
BATCH_ROWS = 122_880  # DuckDB's row group: it writes that many rows on each thread


@dataclass(frozen=True)
class Batched:
    """A column of which any stretch of rows can be built alone: for a preview, or on several threads."""

    build: Callable[[slice], Column]
    threads: int = 1


class Result:
    """An immutable table that outlives its connection. A column is built only when it is read.

    `kind` is patterns, rules, matches, dependencies, plan or table.
    """

    def __init__(
        self,
        columns: Mapping[str, LazyColumn | Batched],
        row_count: int,
        kind: str = "table",
        elements: Callable[[], Elements] | None = None,
    ) -> None:
        self.columns: list[str] = list(columns)
        self.kind = kind
        self.elements = elements
        self._row_count = row_count
        self._unbuilt = dict(columns)
        self._built: dict[str, na.Array] = {}
        self._table: na.Array | None = None
        self._building = threading.Lock()

    @classmethod
    def from_arrow(cls, stream: Any, kind: str = "table") -> Result:
        """Read all of an object that offers the Arrow C stream."""
        table = na.Array(stream)
        result = cls({}, len(table), kind)
        for field, column in zip(table.schema.fields, table.iter_children(), strict=True):
            name, copies = field.name, 0
            while name in result._built:  # SQL allows a name twice, and a row as a dict does not
                copies += 1
                name = f"{field.name}_{copies}"
            result._built[name] = column
        result.columns = list(result._built)
        result._table = table
        return result

    def __getstate__(self) -> tuple[bytes, str, Elements | None]:
        """For pickle and copy: the rows in Arrow's stream format."""
        from nanoarrow.ipc import StreamWriter

        with StreamWriter.from_writable(rows := io.BytesIO()) as writer:
            writer.write_stream(self)
        return rows.getvalue(), self.kind, self.elements() if self.elements else None

    def __setstate__(self, state: tuple[bytes, str, Elements | None]) -> None:
        rows, kind, elements = state
        vars(self).update(vars(Result.from_arrow(na.ArrayStream.from_readable(rows), kind)))
        self.elements = (lambda: elements) if elements else None

    def __len__(self) -> int:
        return self._row_count

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        """The rows, as tuples."""
        return zip(*(self.values(name) for name in self.columns), strict=True)

    def __getitem__(self, name: str) -> list[Any]:
        """One column, as a list."""
        return list(self.values(name))

    def values(self, name: str) -> Iterator[Any]:
        """One column, a value at a time."""
        column = self._unbuilt.get(self._known(name))
        if isinstance(column, Batched):
            batches = (na.Array(arrow_array(column.build(rows))) for rows in self._stretches())
            return chain.from_iterable(map(python_values, batches))
        return python_values(self.array(name))

    def array(self, name: str) -> na.Array:
        """One column, as an Arrow array."""
        self._known(name)
        with self._building:
            if name not in self._built:
                self._built[name] = na.Array.from_chunks(self._batches(self._unbuilt[name]))
                del self._unbuilt[name]
        return self._built[name]

    def _known(self, name: str) -> str:
        if name not in self.columns:
            hint = did_you_mean(name, self.columns) if isinstance(name, str) else "for rows, iterate or use to_dicts()"
            raise QueryError(f"the result has no column {name}", hint=hint)
        return name

    def _stretches(self) -> list[slice]:
        return [slice(begin, min(begin + BATCH_ROWS, len(self))) for begin in range(0, len(self) or 1, BATCH_ROWS)]

    def _batches(self, column: LazyColumn | Batched) -> list[Any]:
        if isinstance(column, Batched) and len(self) <= BATCH_ROWS:
            return [arrow_array(column.build(slice(0, len(self))))]
        if isinstance(column, Batched):
            run = running()
            run = replace(run, settings=replace(run.settings, threads=column.threads))
            return list(map(arrow_array, run.map(column.build, self._stretches(), "printing patterns")))
        whole = arrow_array(column() if callable(column) else column)
        return [whole[rows] for rows in self._stretches()] if len(self) else [whole]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if self._table is None:
            self._table = arrow_table({name: self.array(name) for name in self.columns})
        return self._table.__arrow_c_stream__()

    def to_dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self]

    def to_arrow(self) -> pyarrow.Table:
        return require("pyarrow", "to_arrow()").table(self).rename_columns(self.columns)

    def to_pandas(self) -> pandas.DataFrame:
        frame_type = require("pandas", "to_pandas()").DataFrame
        if find_spec("pyarrow") is None:  # pandas reads Arrow only through pyarrow, which it does not depend on
            return frame_type({name: self[name] for name in self.columns})
        return self.to_arrow().to_pandas()

    def to_polars(self) -> polars.DataFrame:
        return require("polars", "to_polars()").DataFrame(self)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the picture that suits this result with matplotlib."""
        from seqql.results.pictures.plot import plot

        return plot(self, ax)

    def __repr__(self) -> str:
        from seqql.results.text_table import table_lines

        return "\n".join(table_lines(self, max_rows=PREVIEW_ROWS))

    def _repr_html_(self) -> str:
        from seqql.results.pictures.page import notebook_table

        return notebook_table(self, PREVIEW_ROWS)
