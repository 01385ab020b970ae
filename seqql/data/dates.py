"""Reading dates and timestamps from text. Every value of the column has a say, and nothing ambiguous is chosen."""

from __future__ import annotations

from typing import NamedTuple

from seqql.data.numbers import NUMBER, with_point
from seqql.data.spellings import Spelling, format_codes, parsed, spelling_of
from seqql.data.sql import matches
from seqql.data.tables import Table
from seqql.data.zones import DAY, SECOND
from seqql.errors import DataError, Place, QueryError

FORMAT_HINT = "say how the times are written, as in TIME col FORMAT '%d/%m/%Y %H:%M'; %y is a year of two digits"
ORDER_HINT = "add FORMAT after the TIME column: '%d/%m/%Y' is day first, '%m/%d/%Y' month first, '%H:%M:%S' a clock"
UNREAD = "is not a date or timestamp in a form that fits the whole column"
NANOSECONDS = {"%s": 10**9, "epoch_ms": 10**6, "epoch_us": 10**3, "epoch_ns": 1}
SPREADSHEET = "spreadsheet"
SPREADSHEET_DAY_OF_EPOCH = 25_569
CELLS_AT_A_TIME = 20


class DateReading(NamedTuple):
    """SQL for each time's clock, and for whether it names a zone. The clock of one that does is in UTC."""

    wall: str
    has_zone: str
    has_clock: bool


def read_dates(
    table: Table, column: str, time_format: str | None, place: Place | None, cell: str | None = None
) -> DateReading:
    """`cell` is SQL for the column's text, if that is not `table.text(column)`."""
    cell = cell or table.text(column)
    if time_format is None:
        return _as_spelt(table, column, cell, place)
    reading = _as_formatted(table, cell, time_format)
    try:
        table.engine.execute(f"SELECT {reading.wall} FROM {table.relation} LIMIT 0")
    except DataError as error:
        raise QueryError(f"FORMAT {time_format!r} is not a time format: {error.reason}", place, FORMAT_HINT) from None
    table.refuse(column, _unread(cell, reading), f"does not fit FORMAT {time_format!r}", place)
    return reading


def _as_spelt(table: Table, column: str, cell: str, place: Place | None) -> DateReading:
    spellings = _spellings(table, column, cell, place)
    day_first, month_first = (_reading(cell, spellings, day_first) for day_first in (True, False))
    orders = dict.fromkeys((day_first, month_first))
    fitting = [reading for reading in orders if not table.first(cell, _unread(cell, reading))]
    if not fitting:
        likeliest = max(orders, key=lambda reading: table.aggregate(f"count({reading.wall})"))
        table.refuse(column, _unread(cell, likeliest), UNREAD, place, FORMAT_HINT)
    if len(fitting) > 1:
        differ = f"{day_first.wall} != {month_first.wall}"
        table.refuse(column, differ, "may be day first or month first", place, ORDER_HINT)
    return fitting[0]


def _spellings(table: Table, column: str, cell: str, place: Place | None) -> list[Spelling]:
    """A column has few. Each pass takes them from the first cells that the known ones leave out."""
    known: set[Spelling] = set()
    unknown = f"{cell} IS NOT NULL"
    while texts := table.first(cell, unknown, CELLS_AT_A_TIME):
        for index, text in enumerate(texts):
            if not (spelling := spelling_of(text)):
                raise table.bad_cell(column, int(table.rows_where(unknown)[index]), UNREAD, place, FORMAT_HINT)
            known.add(spelling)
        unknown = f"NOT {matches(cell, '|'.join(spelling.pattern for spelling in known))}"
    return sorted(known)


def _reading(cell: str, spellings: list[Spelling], day_first: bool) -> DateReading:
    *others, last = spellings
    choices = [f"WHEN {matches(cell, other.pattern)} THEN {other.wall(cell, day_first)}" for other in others]
    wall = f"CASE {' '.join(choices)} ELSE {last.wall(cell, day_first)} END" if others else last.wall(cell, day_first)
    zoned = [spelling.pattern for spelling in spellings if spelling.has_zone]
    has_zone = "false" if not zoned else "true" if len(zoned) == len(spellings) else matches(cell, "|".join(zoned))
    return DateReading(f"({wall})", has_zone, any(spelling.has_clock for spelling in spellings))


def _as_formatted(table: Table, cell: str, time_format: str) -> DateReading:
    number = f"CASE WHEN {matches(with_point(table, cell), NUMBER)} THEN {with_point(table, cell)} END"
    if nanoseconds := NANOSECONDS.get(time_format):
        exact = f"({number}::DECIMAL(28, 6) * {nanoseconds})::HUGEINT // 1000"
        whole = f"{number}::BIGINT * {nanoseconds // 1000}" if nanoseconds > 1 else f"{number}::BIGINT // 1000"
        is_whole = table.aggregate(f"bool_and({matches(cell, '-?[0-9]+')})")[0]
        return DateReading(f"try(make_timestamp(({whole if is_whole else exact})::BIGINT))", "true", True)
    if time_format == SPREADSHEET:
        # Eight decimal places of a day tell the milliseconds, and fewer only the seconds.
        unit = f"CASE WHEN strlen(split_part({number}, '.', 2)) < 8 THEN {SECOND} ELSE 1000 END"
        ticks = f"round(({number}::DOUBLE - {SPREADSHEET_DAY_OF_EPOCH}) * {DAY} / {unit})::BIGINT * {unit}"
        (has_clock,) = table.aggregate(f"bool_or(try({ticks}) % {DAY} != 0)")
        return DateReading(f"try(make_timestamp({ticks}))", "false", bool(has_clock))
    codes = format_codes(time_format)
    has_zone = bool(codes & set("zZ"))
    return DateReading(parsed(cell, time_format), str(has_zone).lower(), has_zone or bool(codes & set("HIMSTXcfgnp")))


def _unread(cell: str, reading: DateReading) -> str:
    return f"{cell} IS NOT NULL AND {reading.wall} IS NULL"
