"""One statement's lexemes to a Lark tree. The parser's state decides whether a word is a keyword, a name or SQL."""

from __future__ import annotations

import copy
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files

from lark import Lark, Token, Tree, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser
from platformdirs import user_cache_path

from seqql.errors import QueryError
from seqql.language.diagnostics import SyntaxFault, refuse_stray_text
from seqql.language.embedded import SQL_TERMINALS, EmbeddedSql
from seqql.language.names import RESERVED
from seqql.language.sizes import refuse_deep_operators, within_limits
from seqql.language.tokens import Lexeme, Script

# A keyword and a name can both fit after a number, where the name would be a unit. These words are never one.
_NEVER_UNITS = frozenset({"AND", "OR", "WHERE", "COUNT", "GROUP", "HAVING", "ORDER", "LIMIT", "USING"})


@cache
def _lark() -> Lark:
    # Lark unpickles its cache, so the file must not be in a shared folder. It does without one that it cannot write.
    folder = user_cache_path("seqql")
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Lark(
        files("seqql.grammar").joinpath("seqql.lark").read_text(encoding="utf-8"),
        start="statement",
        parser="lalr",
        lexer="basic",
        propagate_positions=True,
        cache=str(folder / f"grammar.{sys.implementation.cache_tag}.pickle"),
    )


@cache
def terminals() -> dict[str, str]:
    """Lark's name for each keyword and sign."""
    return {terminal.pattern.value: terminal.name for terminal in _lark().terminals}


def is_keyword(token: Token) -> bool:
    return token[0].isalpha() and terminals().get(token.upper()) == token.type


class StatementParser:
    """`tokens` holds what has been read, each typed by the part that it plays."""

    def __init__(self, script: Script, lexemes: Iterable[Lexeme]) -> None:
        self.tokens: list[Token] = []
        self._script = script
        self._lexemes = list(within_limits(script, lexemes))
        self._sql = EmbeddedSql(self._lexemes)
        self._position = 0
        self._parser = _lark().parse_interactive("")

    def parse(self) -> Tree[Token]:
        self.read_to_end()
        tree = self._feed(Token("$END", ""))
        refuse_deep_operators(self._script, tree)
        return tree

    def read_to_end(self) -> None:
        """Read all but the end of the statement, so that `expected` tells how it could go on."""
        refuse_stray_text(self._script, self._lexemes)
        self.read_to(len(self._lexemes) - 1)

    def read_to(self, position: int) -> None:
        while self._position < position:
            terminal, following = self._next_terminal()
            start, end = self._lexemes[self._position].start, self._lexemes[following - 1].end
            token = Token(terminal, self._script.text[start:end], start, end_pos=end)
            self._feed(token)
            self.tokens.append(token)
            self._position = following

    def expected(self) -> set[str]:
        """The keywords and signs, as typed, and the other terminals, in angle brackets, that may come next."""
        spelling = {name: key for key, name in terminals().items()}
        return {spelling.get(name, f"<{name}>") for name in self._parser.accepts()}

    def _next_terminal(self) -> tuple[str, int]:
        """The next terminal, and the index of the lexeme after it."""
        choices = self._parser.choices()
        for terminal in SQL_TERMINALS:
            if terminal in choices and (end := self._sql.end(terminal, self._position)) > self._position:
                return terminal, end
        lexeme = self._lexemes[self._position]
        readings = [terminal for terminal in _readings(lexeme) if terminal in choices]
        if len(readings) > 1 and lexeme.key not in _NEVER_UNITS:
            readings.sort(key=self._leads_nowhere)
        return (readings[0] if readings else "UNREADABLE"), self._position + 1

    def _leads_nowhere(self, terminal: str) -> bool:
        """Whether reading this lexeme as `terminal` leaves no way to read the next."""
        following = self._lexemes[self._position + 1]
        if following.kind == "CURSOR":
            return False
        trial = _without_trees(self._parser)
        try:
            trial.feed_token(Token(terminal, ""))
        except UnexpectedToken:
            return True
        return trial.choices().keys().isdisjoint(_readings(following))

    def _feed(self, token: Token) -> Tree[Token]:
        try:
            return self._parser.feed_token(token)
        except UnexpectedToken:
            raise self._syntax_error() from None

    def _syntax_error(self) -> QueryError:
        """It reads again, since a parser that has failed has dropped some of its choices."""
        again = copy.copy(self)
        again.tokens, again._position, again._parser = [], 0, _without_trees(_lark().parse_interactive(""))
        again.read_to(self._position - 1)
        expected_before = again.expected()
        again.read_to(self._position)
        return SyntaxFault(self._script, self._lexemes, self._position, again.expected(), expected_before).error()


def _without_trees(parser: InteractiveParser) -> InteractiveParser:
    """A copy that only recognizes: it is faster, and adds nothing to the trees that both share."""
    twin = parser.copy(deepcopy_values=False)
    twin.parser_state.parse_conf = copy.copy(twin.parser_state.parse_conf)
    twin.parser_state.parse_conf.callbacks = {}
    return twin


def _readings(lexeme: Lexeme) -> Iterator[str]:
    """The terminals that a lexeme can be, a keyword before a name."""
    if lexeme.kind == "END":
        yield "$END"
    if lexeme.key in terminals():
        yield terminals()[lexeme.key]
    if lexeme.key not in RESERVED and lexeme.kind != "END":
        yield lexeme.kind
