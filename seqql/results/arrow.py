"""Result columns as Arrow arrays, sharing their buffers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

import nanoarrow as na
import numpy as np
from numpy.typing import NDArray

from seqql.errors import DataError
from seqql.results.columns import Column, Instants, Labels, Lists, Texts
from seqql.results.patterns.store import offsets_of, ranges

BATCH = 1 << 16
DAYS_PER_MONTH = 30  # as DuckDB hands an interval to Python


def take(texts: Texts, indexes: NDArray[Any]) -> Texts:
    """The strings at `indexes`, in that order."""
    starts = texts.offsets[:-1][indexes]
    sizes = texts.offsets[1:][indexes] - starts
    offsets = offsets_of(sizes)
    data = np.empty(offsets[-1], np.uint8)
    # An index takes eight bytes for each byte that it moves, so the strings go a batch at a time.
    for begin in range(0, len(sizes), BATCH):
        end = min(begin + BATCH, len(sizes))
        data[offsets[begin] : offsets[end]] = texts.data[ranges(starts[begin:end], sizes[begin:end])]
    return Texts(offsets, data)


def stacked(parts: Sequence[Texts]) -> Texts:
    """The strings of each part in turn."""
    sizes = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
    return Texts(np.cumsum(sizes), np.concatenate([np.zeros(0, np.uint8), *(part.data for part in parts)]))


def side_by_side(columns: Sequence[Labels | Texts | str]) -> Texts:
    """For each row, its strings in these columns, joined. A `str` is the same in every row."""
    parts: list[Texts] = []
    indexes = []
    for column in columns:
        match column:
            case str():
                column = Labels(np.zeros(1, np.int64), Texts.of([column]))
            case Texts():
                column = Labels(np.arange(len(column)), column)
        indexes.append(column.codes + np.int64(sum(map(len, parts))))
        parts.append(column.names)
    pieces = take(stacked(parts), np.stack(np.broadcast_arrays(*indexes), axis=1).ravel())
    return Texts(pieces.offsets[:: len(columns)].copy(), pieces.data)


def texts_of(table: na.Array) -> Texts:
    """The first column, which holds strings and no nulls, in whole buffers."""
    views = [na.c_array(chunk).child(0).view() for chunk in table.iter_chunks()]
    return stacked([Texts(np.asarray(view.buffer(1)), np.frombuffer(view.buffer(2), np.uint8)) for view in views])


def arrow_array(column: Column) -> Any:
    match column:
        case Texts(offsets, data):
            return _array(na.large_string(), len(column), offsets, data)
        case Labels(codes, names):
            return arrow_array(take(names, codes))
        case Instants(microseconds, zone):
            return _array(na.timestamp("us", zone), len(microseconds), microseconds)
        case Lists(offsets, values):
            items = arrow_array(values)
            return _array(na.large_list(items.schema), len(offsets) - 1, offsets, children=[items])
    if column.dtype.kind == "M":
        return _array(na.date32(), len(column), column.astype(np.int32))
    if column.dtype.kind == "f":
        validity = np.packbits(~np.isnan(column), bitorder="little")
        return _array(na.float64(), len(column), column.astype(np.float64, copy=False), validity=validity)
    return _array(na.int64(), len(column), column.astype(np.int64, copy=False))


def arrow_table(columns: dict[str, na.Array]) -> na.Array:
    """Record batches, from columns whose chunks line up."""
    schema = na.struct({name: column.schema for name, column in columns.items()}, nullable=False)
    chunks = zip(*(map(na.c_array, column.iter_chunks()) for column in columns.values()), strict=True)
    batches = [_array(schema, len(children[0]), children=children) for children in chunks]
    return na.Array.from_chunks(batches) if batches else na.Array([], schema)


def python_values(column: na.Array) -> Iterator[Any]:
    """A column's values, with SQL's integer sums as `int` and its intervals as `timedelta`."""
    values = column.iter_py()
    if column.schema.type == na.Type.DECIMAL128 and column.schema.scale == 0:
        values = (value if value is None else int(value) for value in values)
    elif column.schema.type == na.Type.INTERVAL_MONTH_DAY_NANO:
        values = (value and _duration(*value) for value in values)
    try:
        yield from values
    except OverflowError:
        hint = "cast it to text in a SELECT, or write the result to a file"
        raise DataError("the result holds a time outside Python's range, the years 1 to 9999", hint=hint) from None


def _duration(months: int, days: int, nanoseconds: int) -> timedelta:
    return timedelta(days=months * DAYS_PER_MONTH + days, microseconds=nanoseconds // 1000)


def _array(schema: Any, length: int, *buffers: NDArray[Any], validity: Any = None, children: Any = ()) -> Any:
    contiguous = [np.ascontiguousarray(buffer) for buffer in buffers]
    return na.c_array_from_buffers(schema, length, [validity, *contiguous], children=children, validation_level="none")
