"""Writing names and values into SQL so that they stay text."""

from __future__ import annotations

from collections.abc import Iterable

BLANK = r"\t\n\r\p{Zs}"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    pieces = ["'" + piece.replace("'", "''") + "'" for piece in text.split("\0")]
    return pieces[0] if len(pieces) == 1 else "(" + " || chr(0) || ".join(pieces) + ")"


def literals(texts: Iterable[str]) -> str:
    return "[" + ", ".join(map(literal, texts)) + "]"


def select_as(values: Iterable[str], names: Iterable[str], relation: object) -> str:
    return f"SELECT {', '.join(map(' AS '.join, zip(values, names, strict=True)))} FROM {relation}"


def matches(value: str, pattern: str) -> str:
    return f"regexp_full_match({value}, {literal(pattern)})"


def trimmed(text: str) -> str:
    """A cell without the blanks around it, or null if it holds nothing else."""
    # No `nullif`, which has its value twice: DuckDB plans such repeats in time that grows as the square of the columns.
    ends_in_blank = " OR ".join(f"suffix({text}, '{blank}')" for blank in " \t\n\r")
    is_plain = f"{text} >= '!' AND strlen({text}) = length({text}) AND NOT ({ends_in_blank})"  # settles most, quickly
    is_bare, is_blank = (matches(text, pattern) for pattern in (f"(?s)[^{BLANK}](.*[^{BLANK}])?", f"[{BLANK}]*"))
    return f"""
        CASE WHEN {is_plain} THEN {text} WHEN {is_bare} THEN {text}
             WHEN NOT {is_blank} THEN trim(trim({text}, ' \t\n\r\xa0')) END
    """


def cleaned(text: str) -> str:
    """The same, with its accents composed."""
    return f"nfc_normalize({trimmed(text)})"
