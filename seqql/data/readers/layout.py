"""Finding a delimited file's delimiter and header."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from seqql.data.readers import header
from seqql.data.readers.dialect import Dialect
from seqql.data.readers.files import MAX_LINE, Input
from seqql.data.tables import distinct_names
from seqql.errors import DataError, QueryError
from seqql.language.sources import Roles

DELIMITERS = ",;\t|"


class Layout(NamedTuple):
    """Without `has_roles`, the columns will be named in an error, and the rows need not be read."""

    dialect: Dialect
    header: list[str]
    header_line: int
    last_header_line: int
    warnings: tuple[str, ...] = ()
    has_roles: bool = True


def find_layout(file: Input, roles: Roles, wanted: Sequence[str], tabs_first: bool) -> Layout:
    text, line = _first_lines(file, roles.skip or 0)
    # The header is nearly always the first row, and a glob may have thousands of files.
    for row_count in (1, header.ROWS_SEARCHED):
        openings = [_Opening(delimiter, text, line, row_count) for delimiter in _delimiters(roles, tabs_first)]
        if named := [layout for opening in openings if (layout := opening.layout_naming(wanted))]:
            layout = min(named, key=lambda layout: (layout.header_line, -len(layout.header)))
            header.refuse_repeats(layout.header, wanted, file.at(layout.header_line))
            return layout
    if "\0" in text.partition("\n")[0]:
        raise file.fault(
            line, "the line holds NUL bytes", "if the file is text, name its ENCODING, such as 'utf-16-le'"
        )
    best = max(openings, key=_Opening.fit)
    if not any(map(any, best.grid)):
        raise DataError(f"{file.title} is empty: it has no header row")
    index = header.first_full_row(best.grid)
    layout = best.layout(index)
    return layout._replace(
        warnings=header.skipped_rows_warning(best.grid, index, file.at(layout.header_line)),
        has_roles=not wanted or header.row_that_names([distinct_names(layout.header)], wanted) is not None,
    )


def _first_lines(file: Input, skip: int) -> tuple[str, int]:
    """Enough text to hold the rows that are searched, from the first line that is not blank, and that line's number."""
    text, line = "", skip + 1
    for block in file.blocks(min(skip, sys.maxsize)):
        text += block
        start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
        text, line = text[start:], line + text.count("\n", 0, start)
        if text.count("\n") >= header.ROWS_SEARCHED or len(text) > MAX_LINE:
            break
    return text.removesuffix("\n") + "\n", line


class _Opening:
    """The first rows of a file, as one delimiter cuts them."""

    def __init__(self, delimiter: str, text: str, first_line: int, row_count: int) -> None:
        self._dialect = Dialect(delimiter)
        self._first_line = first_line
        self._rows = [row[0] for row in islice(self._dialect.rows(text), row_count)]
        self.grid = [self._dialect.cells(row) for row in self._rows]

    def layout_naming(self, wanted: Sequence[str]) -> Layout | None:
        index = header.row_that_names(self.grid, wanted)
        return None if index is None else self.layout(index)

    def layout(self, index: int) -> Layout:
        line = self._first_line + sum(row.count("\n") for row in self._rows[:index])
        return Layout(self._dialect, self.grid[index], line, line + self._rows[index].count("\n") - 1)

    def fit(self) -> tuple[bool, bool, int, int]:
        """How well the delimiter cuts the rows into equally many cells."""
        widths = Counter(len(row) for row in self.grid if any(row))
        fits = ((width > 1 and 2 * count >= widths.total(), width > 1, count, width) for width, count in widths.items())
        return max(fits, default=(False, False, 0, 0))


def _delimiters(roles: Roles, tabs_first: bool) -> list[str]:
    """The candidates. Where several fit, as in a file of one column, the first is taken."""
    if roles.delimiter is None:
        return sorted(DELIMITERS, key=lambda mark: (mark == roles.split, tabs_first and mark != "\t"))
    delimiter = roles.delimiter.replace("\\t", "\t")
    if not 1 <= len(delimiter.encode()) <= 4 or set(delimiter) & set('"\r\n\0'):
        raise QueryError(f"DELIMITER {delimiter!r} must be one to four bytes, without quotes or line ends")
    return [delimiter]
