"""What the rest of seqql asks of query text."""

from __future__ import annotations

from collections.abc import Mapping

from seqql.errors import Error
from seqql.language.binder.statements import bind_statement
from seqql.language.binder.values import Values
from seqql.language.parser import StatementParser
from seqql.language.sizes import refuse_long_text
from seqql.language.statements import Statement
from seqql.language.tokens import Lexeme, Script, split_statements


def statements(text: str, params: Mapping[str, object] | None = None) -> list[Statement]:
    """Every statement of a script, checked as far as can be done without data."""
    refuse_long_text(text)
    values = Values(Script(text), params or {})
    return [_statement(values, lexemes) for lexemes in split_statements(text)]


def check(text: str, params: Mapping[str, object] | None = None) -> list[Error]:
    """The first error of each statement that has one."""
    try:
        refuse_long_text(text)
    except Error as error:
        return [error]
    values = Values(Script(text), params or {})
    errors = []
    for lexemes in split_statements(text):
        try:
            _statement(values, lexemes)
        except Error as error:
            errors.append(error)
    return errors


def _statement(values: Values, lexemes: list[Lexeme]) -> Statement:
    return bind_statement(values, StatementParser(values.script, lexemes).parse())
