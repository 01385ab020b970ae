"""Syntax highlighting for Pygments, from the tokens and keywords that the parser uses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pygments.lexer import Lexer
from pygments.token import Comment, Error, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from seqql.language.names import RESERVED
from seqql.language.parser import terminals
from seqql.language.timing import BUILT_IN_UNITS, MEASURES
from seqql.language.tokens import CLOSERS, Lexeme, scan

_BY_KIND = {
    "COMMENT": Comment,
    "STRING": String.Single,
    "SQL_STRING": String,
    "QUOTED_NAME": String.Symbol,
    "NUMBER": Number,
    "PARAMETER": Name.Variable,
    "LONG_ARROW": Error,
}
_SQL_KEYWORDS = frozenset({"SELECT", "JOIN", "ON", "CASE", "WHEN", "ELSE", "IS", "NULL", "LIKE", "UNION", "VALUES"})
_BUILT_IN = frozenset({*MEASURES, "length", "size", "width", "support", "frequency", "confidence", "lift", "coverage"})
_BEFORE_AN_EVENT = frozenset({"->", "~>", "=>", "|", "&", ":", "!", "UNDER"})
_AFTER_AN_EVENT = frozenset({"->", "~>", "=>", "-[", "~[", "=[", "|", "&", ":"})


class SeqqlLexer(Lexer):
    name = "seqql"
    aliases = ("seqql",)
    filenames = ("*.seqql",)

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        lexemes = list(scan(text))
        keys = ["", *(lexeme.key for lexeme in lexemes), ""]
        position = 0
        for lexeme, before, after in zip(lexemes, keys, keys[2:], strict=False):
            if position < lexeme.start:
                yield position, Whitespace, text[position : lexeme.start]
            yield lexeme.start, _style(lexeme, before in _BEFORE_AN_EVENT or after in _AFTER_AN_EVENT), lexeme.text
            position = lexeme.end
        if position < len(text):
            yield position, Whitespace, text[position:]


def _style(lexeme: Lexeme, is_in_shape: bool) -> Any:
    if lexeme.kind == "UNCLOSED":
        return Comment if lexeme.text.startswith("/*") else String
    if lexeme.kind == "SIGN":
        return Punctuation if lexeme.key in CLOSERS | {"(", "[", "{", ",", ";"} else Operator
    if lexeme.kind != "WORD":
        return _BY_KIND[lexeme.kind]
    word = lexeme.text.lower()
    if is_in_shape and lexeme.key not in RESERVED:
        return Name
    if word in _BUILT_IN or word.removesuffix("s") in BUILT_IN_UNITS:
        return Name.Builtin
    return Keyword if lexeme.key in terminals() or lexeme.key in _SQL_KEYWORDS else Name
