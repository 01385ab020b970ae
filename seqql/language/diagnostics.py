"""Syntax errors: what was found, what was expected and a likely fix."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from seqql.errors import QueryError
from seqql.language.tokens import Lexeme, Script

if TYPE_CHECKING:
    from lark import Token


def refuse_stray_text(script: Script, lexemes: list[Lexeme]) -> None:
    for lexeme in lexemes:
        if lexeme.kind == "LONG_ARROW":
            raise script.error("--> is not an arrow", lexeme, "write ->, or put a space after -- to start a comment")
        if lexeme.kind == "UNCLOSED":
            raise script.error("this quote is never closed", lexeme)


def syntax_error(
    script: Script, lexemes: list[Lexeme], position: int, read: Sequence[Token], expected: set[str]
) -> QueryError:
    return script.error(f"unexpected {lexemes[position].text or 'end'}", lexemes[position])


def listed(words: Iterable[str], joint: str = "or") -> str:
    *others, last = words
    return f"{', '.join(others)} {joint} {last}" if others else last
