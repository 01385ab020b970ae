"""Where a stretch of SQL inside a statement ends."""

from __future__ import annotations

from collections.abc import Iterator

from seqql.language.tokens import CLOSERS, COMPARISONS, OPENERS, Lexeme, matched_brackets

SQL_TERMINALS = ("SELECT_SQL", "DEFINE_SQL", "NODE_SQL")

_BEFORE_A_TABLE = ("FROM", "JOIN", "AS")
_CLAUSE_WORDS = frozenset({"WHERE", "HAVING", "LIMIT", "USING", "MATCHING", "DEFINE"})
_CLAUSE_PAIRS = frozenset(
    {("COUNT", "BY"), ("GROUP", "BY"), ("ORDER", "BY"), ("WITH", "TAXONOMY"), ("DIMENSIONS", "("), ("PROFILE", "(")}
)


class EmbeddedSql:
    """The SQL in one statement. Positions are indexes into its lexemes, the last of which is its END."""

    def __init__(self, lexemes: list[Lexeme]) -> None:
        self._lexemes = lexemes
        self._closer_of, _ = matched_brackets(lexemes)

    def end(self, terminal: str, start: int) -> int:
        """Where SQL of this kind ends, which is at `start` if none begins there."""
        if terminal == "SELECT_SQL":
            return self._select_end(start)
        if terminal == "DEFINE_SQL":
            return self._condition_end(start)
        return self._node_test_end(start)

    def _select_end(self, start: int) -> int:
        index = start
        if self._lexemes[start].key in ("SELECT", "WITH", "VALUES", "FROM"):
            while not self._ends_any_sql(index):
                index = self._next(index)
        return index

    def _condition_end(self, start: int) -> int:
        index = start
        while not self._ends_condition(index):
            index = self._next(index)
        return index

    def _node_test_end(self, start: int) -> int:
        """A test is SQL if it names a node's column. The grammar reads the AND, OR, NOT and brackets around it."""
        key = self._lexemes[start].key
        if key == "NOT" or (key == "(" and self._ends_test(self._next(start))):
            return start
        index, open_cases, open_betweens = start, 0, 0
        while not self._ends_condition(index):
            key = self._keyword(index)
            if key == "AND" and open_betweens:
                open_betweens -= 1
            elif key in ("AND", "OR") and not open_cases:
                break
            open_betweens += key == "BETWEEN"
            open_cases = max(0, open_cases + (key == "CASE") - (key == "END"))
            index = self._next(index)
        test = self._lexemes[start:index]
        is_antecedent_span = [lexeme.key for lexeme in test[:3]] == ["ANTECEDENT", ".", "SPAN"]
        return index if qualifiers(test) and not is_antecedent_span else start

    def _next(self, index: int) -> int:
        return self._closer_of.get(index, index) + 1

    def _keyword(self, index: int) -> str:
        """The word here, unless it is part of a `node.column`."""
        before, lexeme, after = self._lexemes[index - 1 : index + 2]
        return "" if "." in (before.key, after.key) else lexeme.key

    def _ends_any_sql(self, index: int) -> bool:
        lexeme = self._lexemes[index]
        is_unclosed = lexeme.key in OPENERS and index not in self._closer_of
        return lexeme.key == ";" or lexeme.key in CLOSERS or is_unclosed

    def _ends_condition(self, index: int) -> bool:
        if self._ends_any_sql(index) or self._lexemes[index].key == ",":
            return True
        word, following = self._keyword(index), self._lexemes[index + 1].key
        return (word in _CLAUSE_WORDS and following not in COMPARISONS) or (word, following) in _CLAUSE_PAIRS

    def _ends_test(self, index: int) -> bool:
        return self._ends_condition(index) or self._lexemes[index].key in ("AND", "OR")


def qualifiers(lexemes: list[Lexeme]) -> list[Lexeme]:
    """The `x` of each `x.column`."""
    names = ("WORD", "QUOTED_NAME")
    return [
        owner
        for owner, dot, column in zip(lexemes, lexemes[1:], lexemes[2:], strict=False)
        if dot.key == "." and owner.kind in names and column.kind in names and owner.end == dot.start
    ]


def inner_queries(sql: list[Lexeme]) -> Iterator[list[Lexeme]]:
    """Each outermost `(MINE ...)` or `(MATCH ...)` that stands for a table. Its closing bracket is its END."""
    reached = 0
    for opener, closer in sorted(matched_brackets(sql)[0].items()):
        if opener > reached and sql[opener - 1].key in _BEFORE_A_TABLE and sql[opener + 1].key in ("MINE", "MATCH"):
            query = sql[opener + 1 : closer]
            if any(lexeme.key == "FROM" for lexeme in query):  # or else the word is a table's name
                yield [*query, sql[closer]._replace(kind="END", key=";")]
                reached = closer
