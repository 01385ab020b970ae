"""Giving the text columns of a file their types, for SQL to compare them by."""

from __future__ import annotations

import re
from collections.abc import Mapping

from seqql.data.dates import read_dates
from seqql.data.numbers import NUMBER, PLACES, value_text, with_point
from seqql.data.spellings import spelling_of
from seqql.data.sql import identifier, matches, select_as
from seqql.data.tables import Table
from seqql.errors import DataError

# A leading zero marks a code, such as 007, and not a number.
SHORT_WHOLE = r"[+-]?(0|[1-9]\d{0,17})"
WHOLE = r"[+-]?(0|[1-9]\d*)"
DECIMAL = rf"({WHOLE}(\.\d*)?|[+-]?\.\d+)"
FLOAT = rf"{DECIMAL}([eE][+-]?\d{{1,3}})?"


def typed_cell(table: Table, column: str, time_format: str | None = None) -> str:
    """SQL for a column in the narrowest type that holds every one of its values."""
    if not time_format and not (table.untyped and table.types[column] == "VARCHAR"):
        return identifier(column)
    key = column, time_format
    if key not in table.typed_cells:
        table.typed_cells[key] = _narrowest(table, column, time_format) or identifier(column)
    return table.typed_cells[key]


def typed_name(table: Table, column: str) -> str:
    """The same for a column of objects or events. As numbers, 250.1 and 250.10 would be one name, and NA none."""
    typed, text = typed_cell(table, column), identifier(column)
    # Dates may be respelt.
    is_kept = f"{typed}::VARCHAR = {text} OR regexp_matches(typeof({typed}), 'DATE|TIME') AND {typed} IS NOT NULL"
    return text if typed == text or table.first(text, f"{text} IS NOT NULL AND ({is_kept}) IS NOT TRUE") else typed


def typed_for_storage(table: Table, column: str) -> str:
    """The same for a column that may be events one day: it stays text if two of its spellings would be one number."""
    typed, cell = typed_cell(table, column), value_text(table, column)
    is_fraction = typed.endswith("::DOUBLE") or "::DECIMAL(" in typed
    merges = is_fraction and table.aggregate(f"count(DISTINCT {typed}) < count(DISTINCT {cell})")[0]
    return identifier(column) if merges else typed


def select_with(table: Table, cells: Mapping[str, str]) -> str:
    """The whole table, with this SQL in place of some columns."""
    values = (cells.get(column, identifier(column)) for column in table.types)
    return select_as(values, map(identifier, table.types), table.relation)


def _narrowest(table: Table, column: str, time_format: str | None) -> str | None:
    """The first value leaves only one type to try."""
    cell = value_text(table, column)
    if time_format:
        return _as_date(table, column, cell, time_format) if table.types[column][:4] not in ("DATE", "TIME") else None
    if not (first := table.first(cell, f"{cell} IS NOT NULL")):
        return None if table.aggregate(f"count({identifier(column)})")[0] else "NULL"
    if first[0].lower() in ("true", "false"):
        return None if table.first(cell, f"lower({cell}) NOT IN ('true', 'false')") else f"{cell}::BOOLEAN"
    if re.fullmatch(NUMBER, first[0].replace(",", ".")):
        return _as_number(table, cell)
    return _as_date(table, column, cell, None) if spelling_of(first[0]) else None


def _as_number(table: Table, cell: str) -> str | None:
    number = with_point(table, cell)

    def all_match(pattern: str) -> bool:
        return not table.first(cell, f"NOT {matches(number, pattern)}")

    if all_match(SHORT_WHOLE):
        return f"{cell}::BIGINT"
    if all_match(WHOLE):
        fits, digits = table.aggregate(f"count(try_cast({cell} AS BIGINT)) = count({cell})", f"max(strlen({cell}))")
        # Longer digit strings are ids, which a double would round.
        return f"{cell}::BIGINT" if fits else f"{cell}::HUGEINT" if digits < 39 else None
    if table.decimal_comma and table.aggregate(f"bool_or(',' IN {cell}) AND bool_or('.' IN {cell})")[0]:
        return None
    if all_match(DECIMAL):
        point = f"strpos({number} || '.', '.')"
        digits, places = table.aggregate(f"max({point}) - 1", f"greatest(max(strlen({number}) - {point}), 0)")
        if digits < 20 and places <= PLACES:
            # Spare digits keep sums and products of these from overflowing. Text is read far faster into few digits.
            return f"{number}::DECIMAL({digits + places}, {places})::DECIMAL(38, {places})"
    return f"{number}::DOUBLE" if all_match(FLOAT) else None


def _as_date(table: Table, column: str, cell: str, time_format: str | None) -> str | None:
    try:
        wall, has_zone, has_clock = read_dates(table, column, time_format, None, cell)
    except DataError:
        return None
    if has_zone == "false":
        return wall if has_clock else f"{wall}::DATE"
    return f"CASE WHEN {has_zone} THEN make_timestamptz(epoch_us({wall})) ELSE {wall}::TIMESTAMPTZ END"
