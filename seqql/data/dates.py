"""Reading dates and timestamps from text. Every value of the column has a say, and nothing ambiguous is chosen."""

from __future__ import annotations

import re
from typing import NamedTuple

from seqql.data.sql import literal, literals, matches
from seqql.data.tables import Table
from seqql.errors import DataError, Place, QueryError

ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?(Z|[+-][01]\d(:?[0-5]\d)?)?)?)?"
CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?"
OFFSET = r"Z|UTC|GMT|(?:UTC|GMT)?[+-][01]\d(?::?[0-5]\d)?"
DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\w{1,9}[-/. ]+\w{1,9}[-/., ]+\d{4}"
PARTS = rf"(?i)^({DAY})(?:[T, ]+({CLOCK}) ?([AP]M)? ?({OFFSET})?)?$"

PLAIN_FORMATS = ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"]
FORMAT_HINT = "say how the times are written, as in TIME col FORMAT '%d/%m/%Y %H:%M'"


class DateReading(NamedTuple):
    """SQL for the clock as written, and for its offset from UTC in seconds (null where a time has none)."""

    wall: str
    offset: str
    has_clock: bool


def read_dates(table: Table, column: str, time_format: str | None, place: Place | None) -> DateReading:
    if time_format is not None:
        return _formatted(table, column, time_format, place)
    text = table.text(column)
    [(filled, is_iso, has_clock, has_offsets)] = table.engine.rows(f"""
        SELECT count(cell), bool_and({matches("cell", ISO)}), bool_or(':' IN cell),
               bool_or('Z' IN cell OR '+' IN cell OR '-' IN cell[20:])
        FROM (SELECT {text} AS cell FROM {table.relation})
    """)
    if is_iso:
        # A cast to TIMESTAMP keeps the clock as written and drops the offset.
        offset = _offset_seconds(f"nullif(ltrim({text}[20:], '.0123456789'), '')") if has_offsets else "NULL"
        reading = DateReading(f"try_cast({text} AS TIMESTAMP)", offset, has_clock)
        _refuse_unread(table, column, reading, place)
        return reading
    day_first, month_first = (_free_form(text, order, bool(has_clock)) for order in ("%d %m %Y", "%m %d %Y"))
    [(read_day_first, read_month_first, differ)] = table.engine.rows(f"""
        SELECT count(day_first), count(month_first), bool_or(day_first != month_first)
        FROM (SELECT {day_first.wall} AS day_first, {month_first.wall} AS month_first FROM {table.relation})
    """)
    reading = day_first if read_day_first >= read_month_first else month_first
    if max(read_day_first, read_month_first) < filled:
        _refuse_unread(table, column, reading, place)
    if read_day_first == read_month_first and differ:
        hint = "add FORMAT after the TIME column: '%d/%m/%Y' is day first, '%m/%d/%Y' month first, '%H:%M:%S' a clock"
        table.refuse(column, f"{day_first.wall} != {month_first.wall}", "may be day first or month first", place, hint)
    return reading


def _free_form(text: str, order: str, has_clock: bool) -> DateReading:
    parts = f"regexp_extract({text}, {literal(PARTS)}, ['day', 'clock', 'half', 'zone'])"
    day = f"try_strptime(regexp_replace({parts}.day, '[-/., ]+', ' ', 'g'), {literals([order, *PLAIN_FORMATS])})::DATE"
    clock = f"try_cast(coalesce(nullif(replace({parts}.clock, ',', '.'), ''), '00:00') AS TIME)"
    half_day = f"""
        CASE WHEN {parts}.half = '' THEN 0
             WHEN hour({clock}) BETWEEN 1 AND 12 THEN (upper({parts}.half) = 'PM')::INT - (hour({clock}) = 12)::INT END
    """
    zone = f"nullif(regexp_replace(upper({parts}.zone), '^(UTC|GMT)([+-])', '\\2'), '')"
    return DateReading(f"({day} + {clock} + to_hours(12 * {half_day}))", _offset_seconds(zone), has_clock)


def _offset_seconds(zone: str) -> str:
    """From `Z`, `UTC`, `+02`, `+0200` or `+02:00`."""
    minutes = f"try_cast(right({zone}, 2) AS INTEGER) * (strlen({zone}) > 3)::INTEGER"
    seconds = f"(try_cast({zone}[2:3] AS INTEGER) * 3600 + {minutes} * 60) * try_cast({zone}[1] || '1' AS INTEGER)"
    # No CASE: DuckDB would work out `zone` anew in each branch.
    return f"(coalesce({seconds}, 0) * sign(strlen({zone})))"


def _formatted(table: Table, column: str, time_format: str, place: Place | None) -> DateReading:
    text = table.text(column)
    codes = set(re.findall(r"%-?(.)", time_format))
    if time_format == "%s":
        reading = DateReading(f"try(make_timestamp(({text}::DECIMAL(18, 6) * 1000000::HUGEINT)::BIGINT))", "0", True)
    elif codes & set("zZ"):
        reading = DateReading(f"make_timestamp(epoch_us(try_strptime({text}, {literal(time_format)})))", "0", True)
    else:
        wall = f"try_strptime({text}, {literal(time_format)})::TIMESTAMP"
        reading = DateReading(wall, "NULL", bool(codes & set("HIMSTXcfgnp")))
    try:
        table.engine.execute(f"SELECT {reading.wall} FROM {table.relation} LIMIT 0")
    except DataError as error:
        raise QueryError(f"FORMAT {time_format!r} is not a time format: {error.reason}", place, FORMAT_HINT) from None
    table.refuse(column, _unread(text, reading), f"does not fit FORMAT {time_format!r}", place)
    return reading


def _refuse_unread(table: Table, column: str, reading: DateReading, place: Place | None) -> None:
    fault = "is not a date or timestamp in a form that fits the whole column"
    table.refuse(column, _unread(table.text(column), reading), fault, place, FORMAT_HINT)


def _unread(text: str, reading: DateReading) -> str:
    return f"{text} IS NOT NULL AND {reading.wall} IS NULL"
