"""A column of numbers that one stray cell makes text. Where that matters, the error names the cell."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from seqql.data.column_types import FLOAT, typed_cell
from seqql.data.numbers import NO_VALUE, NUMBER, value_text, with_point
from seqql.data.roles import mentions
from seqql.data.sql import identifier, matches
from seqql.data.tables import Table
from seqql.errors import DataError, Place, QueryError


@contextmanager
def naming_strays(tables: Iterable[Table], sql: str, place: Place | None) -> Iterator[None]:
    """DuckDB only says that the SQL cannot take text, or cannot convert a string."""
    try:
        yield
    except (QueryError, DataError) as error:
        unconverted = re.search("convert string ['\"](.*)['\"] to", error.reason)
        if unconverted and re.fullmatch(NO_VALUE, unconverted[1]) and f"'{unconverted[1]}'" in sql:
            raise QueryError(error.reason, place, f"among numbers, {unconverted[1]} is null: write IS NULL") from None
        if unconverted or "VARCHAR" in error.reason:
            for table in tables:
                for column in table.types:
                    if mentions(sql, column) and _is_mostly_numbers(table, column):
                        _refuse_stray(table, column, place)
        raise


def refuse_text_order(table: Table, folded_columns: Collection[str], place: Place | None) -> None:
    """As text, 10 is below 9. Codes of one length are in the same order either way."""
    for column in table.types:
        if column.casefold() in folded_columns and _is_mostly_numbers(table, column):
            number = _number(table, column)
            if (
                table.aggregate(f"count(DISTINCT strpos({number} || '.', '.')) FILTER ({matches(number, NUMBER)})")[0]
                > 1
            ):
                _refuse_stray(table, column, place)


def _is_mostly_numbers(table: Table, column: str) -> bool:
    if table.types[column] != "VARCHAR" or typed_cell(table, column) != identifier(column):
        return False
    number = _number(table, column)
    return bool(table.aggregate(f"2 * count_if({matches(number, NUMBER)}) >= count({number})")[0])


def _refuse_stray(table: Table, column: str, place: Place | None) -> None:
    hint = f"correct the cell, or write try_cast({column} AS DOUBLE), which is null where there is no number"
    fault = "is not a plain number, which makes the column text"
    # A frame's column stays text, so there even NA is a stray.
    number = _number(table, column) if table.untyped else table.text(column)
    table.refuse(column, f"NOT {matches(number, FLOAT)}", fault, place, hint)


def _number(table: Table, column: str) -> str:
    return with_point(table, value_text(table, column))
