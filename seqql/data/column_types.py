"""Giving the text columns of a file their types, for SQL to compare them by."""

from __future__ import annotations

from collections.abc import Iterable

from seqql.data.dates import read_dates
from seqql.data.numbers import PLACES, number_text
from seqql.data.sql import identifier, matches
from seqql.data.tables import Table
from seqql.data.zones import SECOND
from seqql.errors import DataError

# A leading zero marks a code, such as 007, and not a number.
DECIMAL = r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)"
FLOAT = rf"{DECIMAL}([eE][+-]?\d{{1,3}})?"


def typed_cell(table: Table, column: str, time_format: str | None = None) -> str:
    """SQL for a column in the narrowest type that holds every one of its values."""
    if table.types[column] != "VARCHAR" or not (table.untyped or time_format):
        return identifier(column)
    key = column, time_format
    if key not in table.typed_cells:
        plain = None if time_format else _as_number_or_boolean(table, column)
        table.typed_cells[key] = plain or _as_date(table, column, time_format) or identifier(column)
    return table.typed_cells[key]


def keeps_spelling(table: Table, column: str) -> bool:
    """As numbers, the names 250.1 and 250.10 would be one. Dates may be respelt."""
    typed = typed_cell(table, column)
    same = f"{typed}::VARCHAR = {identifier(column)} OR regexp_matches(typeof({typed}), 'DATE|TIME')"
    return typed == identifier(column) or table.engine.rows(f"SELECT bool_and({same}) FROM {table.relation}")[0][0]


def typed_select(table: Table, columns: Iterable[str], time_formats: dict[str, str | None] | None = None) -> str:
    """The whole table, with these columns typed."""
    typed = {column: typed_cell(table, column, (time_formats or {}).get(column)) for column in columns}
    cells = [f"{typed.get(column, identifier(column))} AS {identifier(column)}" for column in table.types]
    return f"SELECT {', '.join(cells)} FROM {table.relation}"


def _as_number_or_boolean(table: Table, column: str) -> str | None:
    number = number_text(table, column)
    [(count, booleans, decimals, floats, digits, places, fits, mixed_marks)] = table.engine.rows(f"""
        SELECT count(*), bool_and(lower(number) IN ('true', 'false')),
               bool_and({matches("number", DECIMAL)}), bool_and({matches("number", FLOAT)}),
               max(strlen(split_part(number, '.', 1))), max(strlen(split_part(number, '.', 2))),
               bool_and(try_cast(number AS BIGINT) IS NOT NULL), bool_or(',' IN cell) AND bool_or('.' IN cell)
        FROM (SELECT DISTINCT {identifier(column)} AS cell, {number} AS number FROM {table.relation})
        WHERE cell IS NOT NULL
    """)
    if not count:
        return "NULL"
    if booleans:
        return f"{number}::BOOLEAN"
    if not floats or mixed_marks:
        return None
    if decimals and not places:
        # Longer digit strings are ids, which a double would round.
        return f"{number}::BIGINT" if fits else f"{number}::HUGEINT" if digits < 39 else None
    # Spare digits keep sums and products of these from overflowing.
    return f"{number}::DECIMAL(38, {places})" if decimals and digits < 20 and places <= PLACES else f"{number}::DOUBLE"


def _as_date(table: Table, column: str, time_format: str | None) -> str | None:
    has_year = f"SELECT bool_and(regexp_matches({identifier(column)}, '\\d{{4}}')) FROM {table.relation}"
    if not time_format and not table.engine.rows(has_year)[0][0]:
        return None
    try:
        wall, offset, has_clock = read_dates(table, column, time_format, None)
    except DataError:
        return None
    if not has_clock:
        return f"{wall}::DATE"
    [(has_offsets,)] = table.engine.rows(f"SELECT count({offset}) > 0 FROM {table.relation}")
    if not has_offsets:
        return wall
    return f"coalesce(make_timestamptz(epoch_us({wall}) - ({offset})::BIGINT * {SECOND}), {wall}::TIMESTAMPTZ)"
