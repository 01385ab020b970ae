"""A column as exact numbers."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.sql import identifier, matches
from seqql.data.tables import Table
from seqql.errors import Place

PLACES = 9
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?"
SIGNIFICANT_DIGITS = 11  # which leave room to add up ten million values
SHORT_PLACES = 6
SHORT_DECIMAL = rf"-?\d{{1,12}}(\.\d{{1,{SHORT_PLACES}}})?"
NO_VALUE = r"(?i)na|#?n/a|<na>|nan|nat|null|none|\\n|--?|" + "[\N{EN DASH}\N{EM DASH}?.]"
INTEGER_TYPES = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER", "BOOLEAN")


class Numbers(NamedTuple):
    """The exact value is `values / scale`. `values` holds 0 where `present` is false."""

    values: NDArray[np.int64]
    present: NDArray[np.bool_]
    scale: int


def is_numeric(kind: str) -> bool:
    return kind in (*INTEGER_TYPES, "UBIGINT", "HUGEINT", "UHUGEINT", "FLOAT", "DOUBLE") or kind.startswith("DECIMAL")


def value_text(table: Table, column: str) -> str:
    """SQL for an attribute's cells as text, null where they say that there is no value."""
    text = table.text(column)
    return f"CASE WHEN NOT {matches(text, NO_VALUE)} THEN {text} END"


def with_point(table: Table, cell: str) -> str:
    return f"replace({cell}, ',', '.')" if table.decimal_comma else cell


def read_ticks(table: Table, column: str, place: Place | None, hint: str) -> Numbers:
    cell = table.text(column)
    return _exact(table, column, cell, place, hint) or _decimals(table, column, with_point(table, cell), place)


def read_attribute(table: Table, column: str, place: Place | None) -> Numbers:
    cell = value_text(table, column)
    text, hint = with_point(table, cell), "leave the cell empty, or clean the column in a (SELECT ...) with try_cast"
    return (
        _exact(table, column, cell, place, hint) or _small(table, column, text) or _decimals(table, column, text, place)
    )


def _exact(table: Table, column: str, cell: str, place: Place | None, hint: str) -> Numbers | None:
    """Check that all are numbers, and read them if none needs rounding. A float is the decimal that it prints as."""
    if table.types[column] in INTEGER_TYPES:
        return _integers(table, f"{identifier(column)}::BIGINT")
    if not table.first(cell, f"try_cast({cell} AS BIGINT)::VARCHAR IS DISTINCT FROM {cell}"):
        return _integers(table, f"{cell}::BIGINT")
    text = with_point(table, cell)
    is_short = not table.first(cell, f"NOT {matches(text, SHORT_DECIMAL)}")
    if not is_short:
        table.refuse(column, f"NOT {matches(text, NUMBER)}", "is not a number", place, hint)
    if table.decimal_comma and table.first(cell, f"',' IN {cell}"):
        # Beside decimal commas, 1.234 may well be a thousand and more.
        table.refuse(column, f"'.' IN {cell}", "has a point, and other numbers there have decimal commas", place)
    return _short_decimals(table, text) if is_short else None


def _integers(table: Table, value: str) -> Numbers:
    (values,) = table.engine.arrays(f"SELECT {value} FROM {table.relation}")
    return Numbers(np.ma.filled(values, 0), ~np.ma.getmaskarray(values), 1)


def _short_decimals(table: Table, text: str) -> Numbers:
    """These fit in 64 bits at every step, which is several times as fast."""
    exact = f"{text}::DECIMAL(18, {SHORT_PLACES})"
    values, present, _ = _integers(table, f"replace({exact}::VARCHAR, '.', '')::BIGINT")
    return _reduced(values, present, SHORT_PLACES)


def _small(table: Table, column: str, text: str) -> Numbers | None:
    """Rates and probabilities keep more than nine places, and their signs. A double has digits enough for these."""
    (cells,) = table.engine.arrays(f"SELECT {text}::DOUBLE FROM {table.relation}")
    numbers, present = np.ma.filled(cells, 0), ~np.ma.getmaskarray(cells)
    if (largest := np.abs(numbers).max(initial=1e-280)) >= 10**6:
        return None
    places = max(PLACES, SIGNIFICANT_DIGITS - math.ceil(math.log10(largest)))
    values = np.rint(numbers * 10.0**places).astype(np.int64)
    if (vanished := (values == 0) & (numbers != 0)).any():
        values[vanished] = np.sign(numbers[vanished])
        tiny = f"the values of {column} in {table.title} that are below 1e-{places} in size"
        table.engine.run.warn(f"{tiny} count as that much; compare their logarithms in a (SELECT ...) instead")
    return _reduced(values, present, places)


def _reduced(values: NDArray[np.int64], present: NDArray[np.bool_], places: int) -> Numbers:
    """Without the decimal places that all the values leave at zero."""
    while places and not (values % 10).any():
        values, places = values // 10, places - 1
    return Numbers(values, present, 10**places)


def _decimals(table: Table, column: str, text: str, place: Place | None) -> Numbers:
    """They keep nine places, or as many as fit in 64 bits."""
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
        _warn_of_merged(table, column, text, len(np.unique(values[present])))
    return Numbers(values, present, scale)


def _warn_of_merged(table: Table, column: str, text: str, kept: int) -> None:
    if table.aggregate(f"count(DISTINCT try_cast({text} AS DOUBLE))")[0] > kept:
        rounding = f"keeps at most {PLACES} decimal places, and fewer where they do not fit in 64 bits"
        table.engine.run.warn(f"some different values of {column} in {table.title} count as equal: a number {rounding}")
