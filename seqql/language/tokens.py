"""Query text as tokens. One scan serves seqql and the SQL inside it, and never fails."""

from __future__ import annotations

import re
import sys
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from seqql.errors import Place, QueryError
from seqql.language.names import WORD

NUMBER = r"(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"

_KINDS = {
    "LONG_ARROW": r"-->",
    "COMMENT": r"--[^\r\n]*|/\*.*?\*/",
    "STRING": r"'(?:[^']|'')*+'",
    "QUOTED_NAME": r'"(?:[^"]|"")*+"',
    "SQL_STRING": r"[eE]'(?:[^'\\]|\\.|'')*+'|\$(?P<tag>[^\W\d]\w*|)\$.*?\$(?P=tag)\$",
    "UNCLOSED": r"""(?:['"]|[eE]'|/\*|\$(?:[^\W\d]\w*)?\$).*""",
    "WORD": WORD,
    "NUMBER": NUMBER,
    "PARAMETER": r"\$\w+",
    "SIGN": r"[-~=]>|[-~=]\[|[<>!]=|<>|\.\.\.|[^\s\ufeff]",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()), re.DOTALL)

OPENERS = frozenset({"(", "[", "{", "-[", "~[", "=["})
CLOSERS = frozenset({")", "]", "}"})
COMPARISONS = frozenset({"<", "<=", "=", "!=", "<>", ">=", ">"})


class Lexeme(NamedTuple):
    """A token as scanned, before the parser decides what part it plays. `key` is a word in upper case, or a sign."""

    kind: str
    key: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def scan(text: str, start: int = 0, end: int = sys.maxsize) -> Iterator[Lexeme]:
    """All but the white space."""
    for found in _TOKEN.finditer(text, start, end):
        kind, spelling = str(found.lastgroup), found.group()
        yield Lexeme(kind, spelling.upper() if kind in ("WORD", "SIGN") else "", spelling, found.start())


def split_statements(text: str) -> Iterator[Iterator[Lexeme]]:
    """Each statement without its comments, scanned as it is read. It closes with an END: its `;` or the text's end."""
    lexemes = (lexeme for lexeme in scan(text) if lexeme.kind != "COMMENT")

    def starting_with(last: Lexeme) -> Iterator[Lexeme]:
        yield last
        for last in lexemes:
            if last.key == ";":
                yield last._replace(kind="END")
                return
            yield last
        yield Lexeme("END", ";", "", last.end)

    for first in lexemes:
        if first.key != ";":
            yield (statement := starting_with(first))
            deque(statement, maxlen=0)  # whatever was left unread


def matched_brackets(lexemes: list[Lexeme]) -> tuple[dict[int, int], list[int]]:
    """The index of the bracket that closes each opening one, and the indexes of those left open."""
    closer_of = {}
    unclosed = []
    for index, lexeme in enumerate(lexemes):
        if lexeme.key in OPENERS:
            unclosed.append(index)
        elif lexeme.key in CLOSERS and unclosed:
            closer_of[unclosed.pop()] = index
    return closer_of, unclosed


class Script:
    """The text of a query, and the places in it."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _lines(self) -> tuple[list[str], list[int]]:
        lines = self.text.split("\n")
        return lines, list(accumulate((len(line) + 1 for line in lines), initial=0))

    def place(self, start: int, end: int) -> Place:
        lines, starts = self._lines
        index = bisect_right(starts, start) - 1
        column = start - starts[index]
        return Place(index + 1, column + 1, min(end - start, len(lines[index]) - column), lines[index])

    def error(self, reason: str, at: Lexeme, hint: str | None = None) -> QueryError:
        return QueryError(reason, self.place(at.start, at.end), hint)
