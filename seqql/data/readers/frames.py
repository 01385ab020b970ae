"""Data frames and Arrow data."""

from __future__ import annotations

from typing import Any

from seqql.data.engine import Engine
from seqql.data.tables import Table
from seqql.errors import DataError


class ArrowStream:
    """Shows DuckDB only the Arrow C stream of an object: its other ways in would import pyarrow."""

    def __init__(self, source: Any) -> None:
        self.__arrow_c_stream__ = source.__arrow_c_stream__


def library_of(frame: object) -> set[str]:
    return {kind.__module__.partition(".")[0] for kind in type(frame).__mro__}


def read_frame(engine: Engine, title: str, frame: Any) -> Table:
    """A copy of the frame, so that its rows stay in step with the sequences made from them."""
    if "pandas" in library_of(frame):
        # A named index is a column that was moved aside.
        named = [name for name in frame.index.names if name is not None and name not in frame.columns]
        frame = frame.reset_index(named) if named else frame
    else:
        frame = ArrowStream(frame.collect() if hasattr(frame, "collect") else frame)
    try:
        with engine.viewing(frame) as view:
            return Table(engine, engine.working_table(f"FROM {view}"), title)
    except DataError as error:
        raise DataError(f"cannot read {title}: {error.reason}") from None


def is_frame(frame: object) -> bool:
    kind, libraries = type(frame), library_of(frame)
    if "pandas" in libraries:
        return hasattr(kind, "columns")
    return hasattr(frame, "__arrow_c_stream__") or ("polars" in libraries and hasattr(kind, "collect"))
