"""Data frames and Arrow data."""

from __future__ import annotations

from typing import Any

from seqql.data.engine import ArrowStream, Engine
from seqql.data.tables import Table
from seqql.errors import DataError

COLLECTIONS = (list, tuple, set, frozenset)


def _libraries_of(frame: object) -> set[str]:
    return {kind.__module__.partition(".")[0] for kind in type(frame).__mro__}


def read_frame(engine: Engine, title: str, frame: Any) -> Table:
    """A copy of the frame, so that its rows stay in step with the sequences made from them."""
    if "pandas" in _libraries_of(frame):
        frame = _plain_pandas(frame)
    else:
        frame = ArrowStream(frame.collect() if hasattr(frame, "collect") else frame)
    try:
        with engine.viewing(frame) as view:
            return Table(engine, engine.working_table(f"FROM {view}"), title)
    except DataError as error:
        raise DataError(f"cannot read {title}: {error.reason}") from None


def is_frame(frame: object) -> bool:
    kind, libraries = type(frame), _libraries_of(frame)
    return hasattr(kind, "columns") if libraries & {"pandas", "polars"} else hasattr(frame, "__arrow_c_stream__")


def _plain_pandas(frame: Any) -> Any:
    """The frame with what DuckDB refuses or would print whole, such as `pd.cut` bins and sets, as text and lists."""
    import pandas as pd

    # A named index is a column that was moved aside.
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        column = frame.iloc[:, position]
        values = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
        if isinstance(values, pd.IntervalDtype | pd.PeriodDtype):
            frame.isetitem(position, column.astype(object).map(str, na_action="ignore"))
        elif pd.api.types.is_object_dtype(dtype) and any(
            issubclass(kind, COLLECTIONS) for kind in set(map(type, column))
        ):
            frame.isetitem(position, column.map(_as_list, na_action="ignore"))
    return frame


def _as_list(cell: Any) -> list[Any]:
    return list(cell) if isinstance(cell, COLLECTIONS) else [cell]
