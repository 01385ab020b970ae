"""What the rest of seqql asks of query text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from seqql.errors import Error, QueryError
from seqql.language.binder.statements import bind_statement
from seqql.language.binder.values import Values
from seqql.language.formatter import laid_out
from seqql.language.parser import StatementParser
from seqql.language.sizes import refuse_unfit_text
from seqql.language.statements import Statement
from seqql.language.tokens import Lexeme, Script, scan, split_statements


def statements(text: str, params: Mapping[str, object] | None = None) -> list[Statement]:
    """Every statement of a script, checked as far as can be done without data."""
    values = Values(_script(text), _parameters(params), _bound)
    return [_bound(values, lexemes) for lexemes in split_statements(text)]


def check(text: str, params: Mapping[str, object] | None = None) -> list[Error]:
    """The first error of each statement that has one. A parameter that is not given may have any value."""
    try:
        script = _script(text)
    except Error as error:
        return [error]
    given = _parameters(params)
    missing = [lexeme for lexeme in scan(text) if lexeme.kind == "PARAMETER" and lexeme.text[1:] not in given]
    values = Values(script, {lexeme.text[1:]: 1 for lexeme in missing} | given, _bound)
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


def last_token(text: str) -> str:
    """Comments aside. A quote or a comment that is left open is one token, so this is `;` only after a statement."""
    return next((lexeme.text for lexeme in reversed(list(scan(text))) if lexeme.kind != "COMMENT"), "")


def formatted(text: str) -> str:
    return laid_out(_script(text))


def _bound(values: Values, lexemes: Iterable[Lexeme]) -> Statement:
    return bind_statement(values, StatementParser(values.script, lexemes).parse())


def _parameters(params: Mapping[str, object] | None) -> dict[str, object]:
    if not isinstance(params, Mapping | None):
        raise QueryError(f"params is a {type(params).__name__}", hint='write $n in the query, and give {"n": 5}')
    return {str(name).removeprefix("$"): value for name, value in (params or {}).items()}


def _script(text: str) -> Script:
    if not isinstance(text, str):
        raise QueryError(f"a query is text, not a {type(text).__name__}")
    refuse_unfit_text(text)
    return Script(text)
