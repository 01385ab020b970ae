"""What the rest of seqql asks of query text."""

from __future__ import annotations

from collections.abc import Mapping

from seqql.errors import Error
from seqql.language.binder.statements import bind_statement
from seqql.language.binder.values import Values
from seqql.language.formatter import laid_out
from seqql.language.parser import StatementParser
from seqql.language.sizes import refuse_unfit_text
from seqql.language.statements import Statement
from seqql.language.tokens import Script, scan, split_statements


def statements(text: str, params: Mapping[str, object] | None = None) -> list[Statement]:
    """Every statement of a script, checked as far as can be done without data."""
    values = Values(_script(text), params or {})
    trees = (StatementParser(values.script, lexemes).parse() for lexemes in split_statements(text))
    return [bind_statement(values, tree) for tree in trees]


def check(text: str, params: Mapping[str, object] | None = None) -> list[Error]:
    """The first error of each statement that has one. A parameter that is not given may have any value."""
    try:
        script = _script(text)
    except Error as error:
        return [error]
    given = params or {}
    missing = [lexeme for lexeme in scan(text) if lexeme.kind == "PARAMETER" and lexeme.text[1:] not in given]
    values = Values(script, {lexeme.text[1:]: 1 for lexeme in missing} | dict(given))
    places = (script.place(lexeme.start, lexeme.end) for lexeme in missing)
    stand_ins = {(place.line, place.column) for place in places}
    errors = []
    for lexemes in split_statements(text):
        tree = None
        try:
            tree = StatementParser(script, lexemes).parse()
            bind_statement(values, tree)
        except Error as error:
            if tree is None or (error.line, error.column) not in stand_ins:
                errors.append(error)
    return errors


def is_complete(text: str) -> bool:
    """Whether nothing is left open: the text is blank, or ends with a `;` outside quotes and comments."""
    keys = [lexeme.key for lexeme in scan(text) if lexeme.kind != "COMMENT"]
    return not keys or keys[-1] == ";"


def formatted(text: str) -> str:
    return laid_out(_script(text))


def _script(text: str) -> Script:
    refuse_unfit_text(text)
    return Script(text)
