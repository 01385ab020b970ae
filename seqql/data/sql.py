"""Writing names and values into SQL so that they stay text."""

from __future__ import annotations

from collections.abc import Iterable


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    pieces = ["'" + piece.replace("'", "''") + "'" for piece in text.split("\0")]
    return pieces[0] if len(pieces) == 1 else "(" + " || chr(0) || ".join(pieces) + ")"


def literals(texts: Iterable[str]) -> str:
    return "[" + ", ".join(map(literal, texts)) + "]"


def matches(value: str, pattern: str) -> str:
    return f"regexp_full_match({value}, {literal(pattern)})"


def trimmed(text: str) -> str:
    """A cell without the blanks around it, or null if it holds nothing else."""
    # Plain `trim` takes every kind of space, and is several times as fast as a trim of listed characters.
    has_controls = f"contains({text}, '\t') OR contains({text}, '\n')"
    return f"nullif(trim(CASE WHEN {has_controls} THEN trim({text}, ' \t\n\xa0') ELSE {text} END), '')"


def cleaned(text: str) -> str:
    """The same, with its accents composed."""
    return trimmed(f"nfc_normalize({text})")
