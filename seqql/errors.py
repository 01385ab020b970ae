"""Errors and warnings as data: a reason, a place in the query, and a hint."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """A stretch of one line of query text. Lines and columns count from 1."""

    line: int
    column: int
    width: int
    line_text: str


class Error(Exception):
    """Any fault that a user can cause."""

    def __init__(self, reason: str, place: Place | None = None, hint: str | None = None) -> None:
        super().__init__(reason, place, hint)
        self.reason = reason
        self.place = place
        self.hint = hint

    @property
    def line(self) -> int | None:
        return self.place.line if self.place else None

    @property
    def column(self) -> int | None:
        return self.place.column if self.place else None

    def __str__(self) -> str:
        lines = [self.reason]
        if self.place:
            lines += _excerpt(self.place)
        if self.hint:
            lines.append(f"hint: {self.hint}")
        return "\n".join(lines)


class QueryError(Error):
    """The query is malformed, or asks for something that cannot be."""


class DataError(Error):
    """A file or table cannot be read as the query describes it."""


class LimitError(Error):
    """The work passed `max_patterns`, `memory_limit` or the time-out."""


class Cancelled(Error):
    """The query was cancelled from another thread."""


class QueryWarning(UserWarning):
    """The query ran, but probably does not mean what its author intended."""


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    """A hint that offers the nearest known name, if one is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f"did you mean {by_folded[nearest[0]]}?" if nearest else None


def _excerpt(place: Place, margin: int = 60) -> list[str]:
    begin = max(0, place.column - 1 - margin)
    shown = "".join(c if c.isprintable() else " " for c in place.line_text[begin : place.column + margin])
    caret = " " * (place.column - 1 - begin) + "^" * max(1, min(place.width, margin))
    return [f"  at line {place.line}, column {place.column}:", f"    {shown}", f"    {caret}"]
