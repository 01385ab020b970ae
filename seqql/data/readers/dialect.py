"""The grammar of a delimited file. Its text has `\\n` for every line end."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum

import numpy as np

QUOTED = r'"(?:[^"]++|"")*+"'
NEWLINE, SPACE, QUOTE = b'\n "'


class Tidiness(IntEnum):
    IRREGULAR = 0
    PADDED = 1  # each line is a row with all its cells, and each quote is at the edge of a cell or doubled within one
    CLEAN = 2  # and no cell has blanks to trim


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

    def rows(self, text: str) -> Iterator[re.Match[str]]:
        """A row that is badly quoted ends with its line."""
        return re.compile(rf"{self._cell}(?:{self._mark}{self._cell})*+\n|.*\n|.+").finditer(text)

    def is_blank(self, row: str) -> bool:
        return bool(re.fullmatch(self._blank_row, row))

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

    def fitting_end(self, text: str, start: int, fewest: int, most: int) -> int:
        """Where the first row starts that is not blank, and is badly quoted or has too few or too many cells."""
        row = rf"{self._cell}(?:{self._mark}{self._cell}){{{fewest - 1},{most - 1}}}+\n"
        return next(re.compile(rf"(?:{row}|{self._blank_row})*+").finditer(text, start)).end()

    def tidiness(self, data: bytes, width: int) -> Tidiness:
        """A look at only the delimiters, quotes and line ends, which is many times as fast as `fitting_end`."""
        if len(delimiter := self.delimiter.encode()) > 1 or not data.endswith(b"\n"):
            return Tidiness.IRREGULAR
        text = np.frombuffer(b"\n" + data, np.uint8)
        is_mark = (text == delimiter[0]) | (text == NEWLINE) | (text == QUOTE)
        at = np.flatnonzero(is_mark)
        marks, touches_next = text[at], np.diff(at) == 1
        is_quote = marks == QUOTE
        is_inside = np.logical_xor.accumulate(is_quote)
        separators = marks[~is_inside & ~is_quote][1:].tobytes()
        if not (
            touches_next[(is_quote & is_inside)[1:]].all()
            and touches_next[(is_quote & ~is_inside)[:-1]].all()
            and (marks[is_inside] > SPACE).all()
            and separators == (delimiter * (width - 1) + b"\n") * (len(separators) // width)
        ):
            return Tidiness.IRREGULAR
        # As signed bytes, those of a letter or a space outside ASCII are below the space.
        may_be_blank = (text.view(np.int8) <= SPACE) & ~is_mark
        is_padded = (may_be_blank[1:] & is_mark[:-1]).any() or (may_be_blank[:-1] & is_mark[1:]).any()
        return Tidiness.PADDED if is_padded else Tidiness.CLEAN

    def unpadded(self, text: str) -> str:
        """The text without blanks around its quoted cells, where DuckDB would take the quotes for text."""
        if '"' not in text or not any(f'{blank}"' in text or f'"{blank}' in text for blank in self._blanks):
            return text
        plain_lines = r'^((?:[^"\n]*+\n)++)'  # passed over in one match, which is many times faster
        return re.sub(rf"(?m){plain_lines}|(?:^|(?<={self._mark})){self._pad}({QUOTED}){self._pad}", r"\1\2", text)
