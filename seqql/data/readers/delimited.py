"""CSV and TSV. We find the dialect and the header, and DuckDB reads the rows as text with its sniffer off."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from seqql.data.engine import Engine, WorkingTable
from seqql.data.readers import header
from seqql.data.readers.files import Input, scratch_file
from seqql.data.sql import identifier, literal, trimmed
from seqql.data.tables import Table, distinct_names
from seqql.errors import DataError, QueryError
from seqql.language.sources import Roles

DELIMITERS = ",;\t|"
MAX_ROW_BYTES = 2_000_000
QUOTED = r'"(?:[^"]++|"")*+"'


class Dialect:
    """The grammar of rows under one delimiter."""

    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        self._mark = mark = re.escape(delimiter)
        self._pad = pad = "" if delimiter == " " else " *+"
        bare = rf"[^{mark}\n]*+" if len(delimiter) == 1 else rf"(?:(?!{mark}).)*+"
        self._cell = rf'(?:{pad}{QUOTED}{pad}|(?!{pad}"){bare})'
        self._blank = rf'(?:{mark}|[ \t\xa0]|"[ \t\n\xa0]*+"(?!"))*+\n'
        self._row = re.compile(rf"{self._cell}(?:{mark}{self._cell})*+\n|.*\n")

    def rows(self, text: str, start: int) -> Iterator[re.Match[str]]:
        return self._row.finditer(text, start)

    def filled_rows(self, text: str, start: int) -> Iterator[re.Match[str]]:
        blank = re.compile(self._blank)
        return (row for row in self.rows(text, start) if not blank.fullmatch(row[0]))

    def cells(self, row: str) -> list[str]:
        """A row that is badly quoted has none."""
        cell = re.compile(rf"({self._cell})(?:{self._mark}|\n)")
        cells, position = [], 0
        while position < len(row):
            if not (found := cell.match(row, position)):
                return []
            text, position = found[1].strip(), found.end()
            cells.append(text[1:-1].replace('""', '"').strip() if text.startswith('"') else text)
        return cells

    def first_bad_row(self, text: str, start: int, width: int) -> re.Match[str] | None:
        good = re.compile(rf"(?:{self._cell}(?:{self._mark}{self._cell}){{0,{width - 1}}}+\n|{self._blank})*+")
        return next(self.rows(text, _end(good, text, start)), None)

    def unpadded(self, text: str) -> str:
        """DuckDB allows one space before an opening quote, and reads the quote as text after more."""
        if not self._pad or '  "' not in text:
            return text
        return re.sub(rf"(?:^|(?<={self._mark})) *+({QUOTED})", r"\1", text, flags=re.MULTILINE)


class Layout(NamedTuple):
    dialect: Dialect
    header: list[str]
    header_line: int
    body_start: int
    warnings: tuple[str, ...]


def read_delimited(engine: Engine, file: Input, roles: Roles, wanted: Sequence[str], tabs_first: bool) -> Table:
    text = _terminated(file.read_text())
    layout = _find_layout(file, text, roles, wanted, tabs_first)
    header.refuse_repeats(layout.header, wanted, file.at(layout.header_line))
    try:
        relation = _copy_rows(engine, text, layout)
    except DataError as error:
        raise _row_fault(file, text, layout) or DataError(f"cannot read {file.title}: {error.reason}") from None

    def locate(index: int) -> str:
        text = _terminated(file.read_text())
        row = next(islice(layout.dialect.filled_rows(text, layout.body_start), index, None), None)
        return file.at(_line(text, row.start())) if row else file.title

    decimal_comma = layout.dialect.delimiter == ";"
    return Table(engine, relation, file.title, True, decimal_comma, locate, warnings=layout.warnings)


def _find_layout(file: Input, text: str, roles: Roles, wanted: Sequence[str], tabs_first: bool) -> Layout:
    start = _end(re.compile(rf"(?:.*\n){{0,{min(roles.skip or 0, len(text))}}}+"), text, 0)
    start = _end(re.compile(r"(?:[^\S\n]*+\n)*+"), text, start)
    readings = []
    for dialect in map(Dialect, _delimiters(roles, tabs_first)):
        rows = list(islice(dialect.rows(text, start), header.ROWS_SEARCHED))
        readings.append(_Reading(dialect, rows))
    for reading in readings:
        if wanted and (cells := reading.cells(1)) and len(cells[0]) > 1 and header.row_that_names(cells, wanted) == 0:
            return reading.layout(text, 0, cells[0])
    grids = {reading: reading.cells() for reading in readings}
    by_fit = sorted(readings, key=lambda reading: _fit(grids[reading]), reverse=True)
    named = [
        (index, reading) for reading in by_fit if (index := header.row_that_names(grids[reading], wanted)) is not None
    ]
    if named:
        index, reading = min(
            named, key=lambda found: (found[1].rows[found[0]].start(), -len(grids[found[1]][found[0]]))
        )
        return reading.layout(text, index, grids[reading][index])
    reading, grid = by_fit[0], grids[by_fit[0]]
    if not any(map(any, grid)):
        raise DataError(f"{file.title} is empty: it has no header row")
    index = header.first_full_row(grid)
    layout = reading.layout(text, index, grid[index])
    return layout._replace(warnings=header.skipped_rows_warning(grid, index, file.at(layout.header_line)))


class _Reading:
    """The first rows of a file under one dialect."""

    def __init__(self, dialect: Dialect, rows: list[re.Match[str]]) -> None:
        self.dialect = dialect
        self.rows = rows

    def cells(self, count: int | None = None) -> list[list[str]]:
        return [self.dialect.cells(row[0]) for row in self.rows[:count]]

    def layout(self, text: str, index: int, cells: list[str]) -> Layout:
        return Layout(self.dialect, cells, _line(text, self.rows[index].start()), self.rows[index].end(), ())


def _delimiters(roles: Roles, tabs_first: bool) -> list[str]:
    if roles.delimiter is None:
        # In a file of one column, the mark that splits events must not end the cell.
        return sorted(DELIMITERS, key=lambda mark: (mark == roles.split, tabs_first and mark != "\t"))
    delimiter = roles.delimiter.replace("\\t", "\t")
    if not 1 <= len(delimiter.encode()) <= 4 or set(delimiter) & set('"\r\n\0'):
        raise QueryError(f"DELIMITER {delimiter!r} must be one to four bytes, without quotes or line ends")
    return [delimiter]


def _fit(grid: list[list[str]]) -> tuple[bool, int, int]:
    """How well a delimiter cuts rows into equally many cells."""
    widths = Counter(len(row) for row in grid if any(row))
    return max(
        ((width > 1 and 2 * count >= widths.total(), count, width) for width, count in widths.items()),
        default=(False, 0, 0),
    )


def _copy_rows(engine: Engine, text: str, layout: Layout) -> WorkingTable:
    """DuckDB forgives an empty field too many, so a spare column catches it: only a missing field is null."""
    width = len(layout.header)
    types = ", ".join(f"c{index}: 'VARCHAR'" for index in range(width + 1))
    cells = ", ".join(f"{trimmed(f'c{index}')} AS c{index}" for index in range(width))
    names = [f"c{index} AS {identifier(name)}" for index, name in enumerate(distinct_names(layout.header))]
    filled = f"coalesce({', '.join(f'c{index}' for index in range(width))}) IS NOT NULL"
    # DuckDB cannot pad short rows in parallel where quotes may hide line ends.
    parallel = text.find('"', layout.body_start) < 0
    with scratch_file(layout.dialect.unpadded(text[layout.body_start :]).encode(errors="replace")) as path:
        return engine.working_table(f"""
            SELECT {", ".join(names)}
            FROM (
                SELECT {cells}, c{width} AS spare
                FROM read_csv(
                    {path}, columns = {{{types}}}, auto_detect = false, header = false, compression = 'none',
                    delim = {literal(layout.dialect.delimiter)}, quote = '"', escape = '"', new_line = '\\n',
                    nullstr = '\n', allow_quoted_nulls = false, null_padding = true, parallel = {parallel},
                    max_line_size = {MAX_ROW_BYTES}, hive_partitioning = false
                )
            )
            WHERE CASE WHEN spare IS NULL THEN {filled}
                       WHEN {filled} OR {trimmed("spare")} IS NOT NULL THEN error('a row has too many fields') END
        """)


def _row_fault(file: Input, text: str, layout: Layout) -> DataError | None:
    width = len(layout.header)
    if row := layout.dialect.first_bad_row(text, layout.body_start, width):
        line = _line(text, row.start())
        if cells := layout.dialect.cells(row[0]):
            reason = f"the row has {len(cells)} fields, and the header on line {layout.header_line} has {width}"
            return file.fault(line, reason, f"put a cell that holds {layout.dialect.delimiter!r} in double quotes")
        hint = 'a cell that starts with a quote must end with one; write a quote inside it as ""'
        return file.fault(line, "a quoted cell is not closed properly", hint)
    for row in layout.dialect.rows(text, layout.body_start):
        if len(row[0].encode(errors="replace")) > MAX_ROW_BYTES:
            return file.fault(_line(text, row.start()), f"the row is longer than {MAX_ROW_BYTES:,} bytes")
    return None


def _terminated(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
