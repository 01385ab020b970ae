"""The grammar of a delimited file. Its text has `\\n` for every line end, and ends with one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from seqql.runtime import Run

QUOTED = r'"(?:[^"]++|"")*+"'
ROWS_AT_A_TIME = 50_000


class Dialect:
    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        self._mark = mark = re.escape(delimiter)
        self._blanks = "".join(blank for blank in " \t" if blank not in delimiter)
        self._pad = pad = f"[{self._blanks}]*+" if self._blanks else ""
        bare = rf"[^{mark}\n]*+" if len(delimiter) == 1 else rf"(?:(?!{mark}).)*+"
        self._cell = rf'(?:(?!{pad}"){bare}|{pad}{QUOTED}{pad})'
        blank_cell = rf'(?:{pad}"\s*+"{pad}|(?:(?!{mark})[^\S\n])*+)'
        self._blank_row = rf"{blank_cell}(?:{mark}{blank_cell})*+\n"

    def rows(self, text: str, start: int) -> Iterator[re.Match[str]]:
        """A row that is badly quoted ends with its line."""
        return re.compile(rf"{self._cell}(?:{self._mark}{self._cell})*+\n|.*\n").finditer(text, start)

    def filled_rows(self, text: str, start: int) -> Iterator[re.Match[str]]:
        blank = re.compile(self._blank_row)
        return (row for row in self.rows(text, start) if not blank.fullmatch(row[0]))

    def cells(self, row: str) -> list[str]:
        """A row that is badly quoted has none."""
        cell = re.compile(rf"({self._cell})(?:{self._mark}|\n)")
        cells, position = [], 0
        while position < len(row):
            if not (found := cell.match(row, position)):
                return []
            text, position = found[1].strip(self._blanks), found.end()
            cells.append((text[1:-1].replace('""', '"') if text.startswith('"') else text).strip())
        return cells

    def first_misfit(self, text: str, start: int, fewest: int, most: int, run: Run) -> re.Match[str] | None:
        """The first row that is not blank, and is badly quoted or has too few or too many cells."""
        row = rf"{self._cell}(?:{self._mark}{self._cell}){{{fewest - 1},{most - 1}}}+\n"
        fitting = re.compile(rf"(?:{row}|{self._blank_row}){{1,{ROWS_AT_A_TIME}}}+")
        while found := fitting.match(text, start):
            start = found.end()
            run.check()
        return next(self.rows(text, start), None)

    def unpadded(self, text: str) -> str:
        """The text without blanks around its quoted cells, where DuckDB would take the quotes for text."""
        if not any(f'{blank}"' in text or f'"{blank}' in text for blank in self._blanks):
            return text
        plain_lines = r'^((?:[^"\n]*+\n)++)'  # passed over in one match, which is many times faster
        return re.sub(rf"(?m){plain_lines}|(?:^|(?<={self._mark})){self._pad}({QUOTED}){self._pad}", r"\1\2", text)
