"""CSV and TSV. We find the header and check every row, and DuckDB reads the cells as text with its sniffer off."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from seqql.data.engine import Engine, WorkingTable
from seqql.data.readers import header
from seqql.data.readers.dialect import Dialect
from seqql.data.readers.files import Input, scratch_file
from seqql.data.sql import identifier, literal, trimmed
from seqql.data.tables import Table, distinct_names
from seqql.errors import DataError, QueryError
from seqql.language.sources import Roles
from seqql.runtime import Run

DELIMITERS = ",;\t|"
MAX_ROW_BYTES = 2_000_000


class Layout(NamedTuple):
    dialect: Dialect
    header: list[str]
    header_line: int
    body_start: int
    warnings: tuple[str, ...] = ()


def read_delimited(engine: Engine, file: Input, roles: Roles, wanted: Sequence[str], tabs_first: bool) -> Table:
    text = _terminated(file.read_text())
    layout = _find_layout(file, text, roles, wanted, tabs_first)
    header.refuse_repeats(layout.header, wanted, file.at(layout.header_line))
    warnings = layout.warnings + _check_rows(file, text, layout, engine.run)
    try:
        relation = _copy_rows(engine, text, layout)
    except DataError as error:
        for row in layout.dialect.rows(text, layout.body_start):
            if len(row[0].encode(errors="replace")) > MAX_ROW_BYTES:
                raise file.fault(_line(row), f"the row is longer than {MAX_ROW_BYTES:,} bytes") from None
        raise DataError(f"cannot read {file.title}: {error.reason}") from None

    def locate(index: int) -> str:
        rows = layout.dialect.filled_rows(_terminated(file.read_text()), layout.body_start)
        row = next(islice(rows, index, None), None)
        return file.at(_line(row)) if row else file.title

    header.drop_padding(engine, relation, layout.header)
    decimal_comma = layout.dialect.delimiter == ";"
    return Table(engine, relation, file.title, True, decimal_comma, locate, warnings=warnings)


def header_lines(file: Input, roles: Roles, wanted: Sequence[str], tabs_first: bool) -> int:
    """How many lines come before the first row."""
    text = _terminated(file.read_text())
    return text.count("\n", 0, _find_layout(file, text, roles, wanted, tabs_first).body_start)


class _Opening:
    """The first rows of a file, as one delimiter cuts them."""

    def __init__(self, delimiter: str, text: str, start: int) -> None:
        self.dialect = Dialect(delimiter)
        self._text = text
        self._start = start

    @cached_property
    def rows(self) -> list[re.Match[str]]:
        return list(islice(self.dialect.rows(self._text, self._start), header.ROWS_SEARCHED))

    @cached_property
    def grid(self) -> list[list[str]]:
        return [self.dialect.cells(row[0]) for row in self.rows]

    def layout_naming(self, wanted: Sequence[str]) -> Layout | None:
        index = header.row_that_names((self.dialect.cells(row[0]) for row in self.rows), wanted)
        return None if index is None else self.layout(index)

    def layout(self, index: int) -> Layout:
        row = self.rows[index]
        return Layout(self.dialect, self.dialect.cells(row[0]), _line(row), row.end())

    def fit(self) -> tuple[bool, bool, int, int]:
        """How well the delimiter cuts the rows into equally many cells."""
        widths = Counter(len(row) for row in self.grid if any(row))
        fits = ((width > 1 and 2 * count >= widths.total(), width > 1, count, width) for width, count in widths.items())
        return max(fits, default=(False, False, 0, 0))


def _find_layout(file: Input, text: str, roles: Roles, wanted: Sequence[str], tabs_first: bool) -> Layout:
    skipped = rf"(?:.*\n){{0,{min(roles.skip or 0, len(text))}}}+(?:[^\S\n]*+\n)*+"
    start = next(re.finditer(skipped, text)).end()
    openings = [_Opening(delimiter, text, start) for delimiter in _delimiters(roles, tabs_first)]
    if named := [layout for opening in openings if (layout := opening.layout_naming(wanted))]:
        return min(named, key=lambda layout: (layout.header_line, -len(layout.header)))
    best = max(openings, key=_Opening.fit)
    if not any(map(any, best.grid)):
        raise DataError(f"{file.title} is empty: it has no header row")
    index = header.first_full_row(best.grid)
    layout = best.layout(index)
    return layout._replace(warnings=header.skipped_rows_warning(best.grid, index, file.at(layout.header_line)))


def _delimiters(roles: Roles, tabs_first: bool) -> list[str]:
    """The candidates. Where several fit, as in a file of one column, the first is taken."""
    if roles.delimiter is None:
        return sorted(DELIMITERS, key=lambda mark: (mark == roles.split, tabs_first and mark != "\t"))
    delimiter = roles.delimiter.replace("\\t", "\t")
    if not 1 <= len(delimiter.encode()) <= 4 or set(delimiter) & set('"\r\n\0'):
        raise QueryError(f"DELIMITER {delimiter!r} must be one to four bytes, without quotes or line ends")
    return [delimiter]


def _check_rows(file: Input, text: str, layout: Layout, run: Run) -> tuple[str, ...]:
    """DuckDB forgives an empty field too many, and drops the rows after an open quote. Short rows draw a warning."""
    dialect, width = layout.dialect, len(layout.header)
    named = max(position for position, name in enumerate(layout.header, 1) if name)
    if not (first := dialect.first_misfit(text, layout.body_start, named, width, run)):
        return ()
    if not (row := dialect.first_misfit(text, first.start(), 1, width, run)):
        return (f"{file.at(_line(first))} is the first row with fewer fields than the header; the rest count as empty",)
    if cells := dialect.cells(row[0]):
        reason = f"the row has {len(cells)} fields, and the header on line {layout.header_line} has {width}"
        raise file.fault(_line(row), reason, f"put a cell that holds {dialect.delimiter!r} in double quotes")
    hint = 'a cell that starts with a quote must end with one; write a quote inside it as ""'
    raise file.fault(_line(row), "a quoted cell is not closed properly", hint)


def _copy_rows(engine: Engine, text: str, layout: Layout) -> WorkingTable:
    names = [identifier(name) for name in distinct_names(layout.header)]
    types = ", ".join(f"c{index}: 'VARCHAR'" for index in range(len(names)))
    cells = ", ".join(f"{trimmed(f'c{index}')} AS {name}" for index, name in enumerate(names))
    # DuckDB cannot pad short rows in parallel where quotes may hide line ends.
    parallel = text.find('"', layout.body_start) < 0
    # The copy starts with the line end before the rows, so that a first cell is never taken for a byte order mark.
    with scratch_file(layout.dialect.unpadded(text[layout.body_start - 1 :]).encode(errors="replace")) as path:
        return engine.working_table(f"""
            FROM (
                SELECT {cells} FROM read_csv(
                    {path}, columns = {{{types}}}, auto_detect = false, header = false, compression = 'none',
                    delim = {literal(layout.dialect.delimiter)}, quote = '"', escape = '"', new_line = '\\n',
                    strict_mode = false, null_padding = true, parallel = {parallel},
                    max_line_size = {MAX_ROW_BYTES}, hive_partitioning = false
                )
            )
            WHERE coalesce({", ".join(names)}) IS NOT NULL
        """)


def _terminated(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"


def _line(row: re.Match[str]) -> int:
    return row.string.count("\n", 0, row.start()) + 1
