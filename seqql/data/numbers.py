"""A column as exact numbers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.sql import identifier, matches
from seqql.data.tables import Table
from seqql.errors import Place

PLACES = 9
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?"
INTEGER_TYPES = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER", "BOOLEAN")


class Numbers(NamedTuple):
    """The exact value is `values / scale`. `values` holds 0 where `present` is false."""

    values: NDArray[np.int64]
    present: NDArray[np.bool_]
    scale: int


def is_numeric(kind: str) -> bool:
    return kind in (*INTEGER_TYPES, "UBIGINT", "HUGEINT", "UHUGEINT", "FLOAT", "DOUBLE") or kind.startswith("DECIMAL")


def number_text(table: Table, column: str) -> str:
    """SQL for a column's cells as text with a decimal point."""
    return f"replace({table.text(column)}, ',', '.')" if table.decimal_comma else table.text(column)


def read_numbers(table: Table, column: str, place: Place | None, hint: str | None = None) -> Numbers:
    """Decimals keep nine places, or as many as fit in 64 bits. A float stands for the decimal that it prints as."""
    if table.types[column] in INTEGER_TYPES:
        return _integers(table, f"{identifier(column)}::BIGINT")
    text = number_text(table, column)
    [(all_whole,)] = table.engine.rows(
        f"SELECT bool_and(try_cast({text} AS BIGINT)::VARCHAR IS NOT DISTINCT FROM {text}) FROM {table.relation}"
    )
    if all_whole:
        return _integers(table, f"{text}::BIGINT")
    table.refuse(column, f"NOT {matches(text, NUMBER)}", "is not a number", place, hint)
    if table.decimal_comma:
        _refuse_mixed_marks(table, column, place)
    whole, billionths, present, fits, rounded = table.engine.arrays(f"""
        SELECT coalesce(whole, 0), coalesce(((exact - whole) * {10**PLACES})::BIGINT, 0), present, whole IS NOT NULL,
               coalesce(exact::DOUBLE != nearest, false)
        FROM (
            SELECT cell IS NOT NULL AS present, try_cast(cell AS DECIMAL(28, {PLACES})) AS exact,
                   try_cast(trunc(exact) AS BIGINT) AS whole, try_cast(cell AS DOUBLE) AS nearest
            FROM (SELECT {text} AS cell FROM {table.relation})
        )
    """)
    if (too_large := present & ~fits).any():
        raise table.bad_cell(column, int(too_large.argmax()), "does not fit in 64 bits", place)
    largest = max(int(whole.max(initial=0)), -int(whole.min(initial=0)))
    scale = 1
    while (billionths % (10**PLACES // scale)).any() and (largest + 1) * scale * 10 < 2**63:
        scale *= 10
    step = 10**PLACES // scale
    values = whole * scale + np.rint(billionths / step).astype(np.int64)
    if rounded.any() or (billionths % step).any():
        _warn_of_merged(table, column, len(np.unique(values[present])))
    return Numbers(values, present, scale)


def _integers(table: Table, value: str) -> Numbers:
    values, present = table.engine.arrays(f"SELECT coalesce({value}, 0), {value} IS NOT NULL FROM {table.relation}")
    return Numbers(values, present, 1)


def _refuse_mixed_marks(table: Table, column: str, place: Place | None) -> None:
    """Beside decimal commas, 1.234 may well be a thousand and more."""
    [(commas,)] = table.engine.rows(f"SELECT bool_or(contains({table.text(column)}, ',')) FROM {table.relation}")
    if commas:
        fault = "has a point, and other numbers there have decimal commas"
        table.refuse(column, f"contains({table.text(column)}, '.')", fault, place)


def _warn_of_merged(table: Table, column: str, kept: int) -> None:
    distinct = f"SELECT count(DISTINCT try_cast({number_text(table, column)} AS DOUBLE)) FROM {table.relation}"
    if table.engine.rows(distinct)[0][0] > kept:
        rounding = f"keeps at most {PLACES} decimal places, and fewer where they do not fit in 64 bits"
        table.engine.run.warn(f"some different values of {column} in {table.title} count as equal: a number {rounding}")
