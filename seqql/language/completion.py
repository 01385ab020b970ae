"""What may come next at the cursor."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile

from lark import Token

from seqql.errors import Error
from seqql.language.binder.clauses import CLAUSES, spelt
from seqql.language.binder.where import AGGREGATES, PATTERN_MEASURES
from seqql.language.columns import COLUMNS_OF
from seqql.language.embedded import SQL_TERMINALS
from seqql.language.parser import StatementParser, is_keyword
from seqql.language.query import STRATEGIES, Target
from seqql.language.sources import FORMATS
from seqql.language.timing import CALENDAR_UNITS, ELAPSED_UNITS, MEASURES
from seqql.language.tokens import Lexeme, Script, matched_brackets, scan

_PHRASES = {
    phrase.split()[0]: phrase
    for phrase in (
        *("COUNT BY", "GROUP BY", "ORDER BY", "WITH TAXONOMY", "ANY PATH", "ALL NODES", "SESSION GAP", "IF EXISTS"),
        *("MINIMAL WINDOWS", "DISTINCT OCCURRENCES", "OVERLAPPING OCCURRENCES", "EPISODE RULES", "INSERT INTO"),
    )
}
_ROLES_OF_A_COLUMN = ("OBJECT", "TIME", "EVENT", "THEN", "CHILD", "PARENT", "START", "END")
_NAMES_AFTER = {
    **dict.fromkeys(("FROM", "DESCRIBE"), ("table", "file")),
    **dict.fromkeys(("TABLE", "SEQUENCES", "STREAM", "INTO", "COPY", "EXISTS"), ("table",)),
    **dict.fromkeys((*_ROLES_OF_A_COLUMN, "DIMENSIONS", "PROFILE", "OVER", "BY"), ("column",)),
    **dict.fromkeys(("GRANULARITY", "AS", "STRICT"), ("granularity",)),
    "TAXONOMY": ("taxonomy",),
    "TO": ("file",),
    "SET": ("option",),
}
_CLAUSE_WORDS = frozenset(spelt(kind).split()[0] for kinds in CLAUSES.values() for kind in kinds) - {"BETWEEN"}


@dataclass(frozen=True)
class Expected:
    """`names` has the kinds that fit: table, file, column, event, taxonomy, granularity or option."""

    keywords: tuple[str, ...] = ()
    names: frozenset[str] = frozenset()


def expected_after(text: str) -> Expected:
    """What may stand at the end of the text, in place of any word that is being typed there."""
    lexemes: list[Lexeme] = []
    for lexeme in scan(text):
        is_being_typed = lexeme.end == len(text) and lexeme.kind in ("WORD", "UNCLOSED")
        if lexeme.end == len(text) and lexeme.text.startswith(("--", "/*")):
            return Expected()
        if lexeme.key == ";":
            lexemes = []
        elif lexeme.kind != "COMMENT" and not is_being_typed:
            lexemes.append(lexeme)
    read: list[Token] = []
    try:
        parser = _unfinished(text, lexemes)
        read = parser.tokens
        parser.read_to_end()
    except Error:
        return _in_sql() if read and read[-1].type in SQL_TERMINALS else Expected()
    return _expected(read, parser.expected())


def can_go_on(text: str) -> bool:
    """Whether the last statement lacks its `;`, and more text could still make it one that parses."""
    lexemes = [lexeme for lexeme in scan(text) if lexeme.kind != "COMMENT"]
    last = list(takewhile(lambda lexeme: lexeme.key != ";", reversed(lexemes)))[::-1]
    # Where a stretch of SQL starts or ends is not known until its brackets close, or until it names a node's column.
    if matched_brackets(last)[1] or any(lexeme.kind == "UNCLOSED" or lexeme.key == "NODES" for lexeme in last):
        return True
    try:
        _unfinished(text, last).read_to_end()
    except Error:
        return False
    return bool(last)


def _unfinished(text: str, lexemes: list[Lexeme]) -> StatementParser:
    return StatementParser(Script(text), [*lexemes, Lexeme("CURSOR", ";", "", len(text))])


def _in_sql(keywords: tuple[str, ...] = ()) -> Expected:
    return Expected(keywords, frozenset({"table", "file", "column"}))


def _expected(read: list[Token], terminals: set[str]) -> Expected:
    said = [token.upper() for token in read if is_keyword(token)]
    fitting = sorted(key for key in terminals - _spent_clauses(said, terminals) if key[0].isalpha())
    keywords = (*(_PHRASES.get(key, key) for key in fitting), *["SELECT"] * ("<SELECT_SQL>" in terminals))
    if "<DEFINE_SQL>" in terminals or (read and read[-1].type in SQL_TERMINALS):
        return _in_sql(keywords)
    if "_" in terminals or (read and read[-1].type == "UNDER"):
        return Expected(keywords, frozenset({"event"}))
    if not read or terminals.isdisjoint({"<WORD>", "<STRING>"}):
        return Expected(keywords)
    words, names = _words_and_names(read, said, terminals)
    return Expected((*words, *keywords), frozenset(names))


def _words_and_names(read: list[Token], said: list[str], terminals: set[str]) -> tuple[list[str], tuple[str, ...]]:
    """The words that the binder knows, and the kinds of name, for a place where the grammar takes any."""
    clause = next((word for word in reversed(said) if word in _CLAUSE_WORDS), None)
    if "<WORD>" not in terminals and said[-1] != "TO":
        return [], ()
    if "%" in terminals:
        takes_unit = clause != "HAVING" and not any(token.lower() in PATTERN_MEASURES for token in read[-3:])
        return ([f"{unit}s" for unit in (*ELAPSED_UNITS, "step")], ("granularity",)) if takes_unit else ([], ())
    if read[-1].type == "CALENDAR":
        return [f"{unit}s" for unit in CALENDAR_UNITS], ()
    if clause in ("HAVING", "ORDER"):
        target = Target.MATCHES if "MATCH" in said else Target.RULES if "RULES" in said else Target.PATTERNS
        return list(COLUMNS_OF[target]), ()
    if "CONTAINS" in terminals:
        return [*MEASURES, *PATTERN_MEASURES, *AGGREGATES], ()
    if "NO" in terminals:
        return list(MEASURES), ()
    if read[-1] == "(" and clause == "WHERE":
        return [], ("column",)
    return list({"USING": STRATEGIES, "FORMAT": FORMATS}.get(said[-1], ())), _NAMES_AFTER.get(said[-1], ())


def _spent_clauses(said: list[str], terminals: set[str]) -> set[str]:
    """The clauses that this statement does not take, or that are too late now."""
    statements = {"DEPENDENCIES": "MINE DEPENDENCIES", "MATCH": "MATCH", "STREAM": "CREATE STREAM"}
    statement = next((statements[word] for word in said if word in statements), "MINE")
    order = [spelt(kind).split()[0] for kind in CLAUSES[statement]]
    reached = max((order.index(word) for word in said if word in order), default=-1)
    spent = set(_CLAUSE_WORDS) - set(order[reached + 1 :])
    if "BATCHES" in spent:
        spent |= {"LAST"} if "<=" in terminals else {"LAST", "BETWEEN"}
    return spent | {"CONTAINS", "NO"} if "HAVING" in said else spent
