"""How events and columns are spelt in a query, and the order in which events print."""

from __future__ import annotations

import re

WORD = r"[^\W\d]\w*"
RESERVED = frozenset({"_", "ANY", "ALL", "UNDER"})

_is_word = re.compile(WORD).fullmatch


def quoted_event(name: str) -> str:
    """The event as a shape spells it: bare if it is a plain word or digits, else in single quotes."""
    return name if _is_plain_word(name) or _is_digits(name) else quoted_text(name)


def quoted_text(text: str) -> str:
    return _enclosed(text, "'")


def quoted_column(name: str) -> str:
    return name if _is_plain_word(name) else _enclosed(name, '"')


def unquoted(spelling: str) -> str:
    """What a word, a number, or text in either kind of quotes stands for."""
    quote = spelling[0]
    return spelling[1:-1].replace(quote * 2, quote) if quote in "'\"" else str(spelling)


def event_order(name: str) -> tuple[bool, int, str, str]:
    """A sort key: integers by value, then the rest by code point."""
    if _is_digits(name):
        significant = name.lstrip("0")  # compared as text, since int() refuses very long numbers
        return False, len(significant), significant, name
    return True, 0, "", name


def _is_plain_word(name: str) -> bool:
    return _is_word(name) is not None and name.upper() not in RESERVED


def _is_digits(name: str) -> bool:
    return name.isascii() and name.isdigit()


def _enclosed(name: str, quote: str) -> str:
    return quote + name.replace(quote, quote * 2) + quote
