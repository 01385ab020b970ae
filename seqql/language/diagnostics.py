"""Syntax errors: what was found, what was expected and a likely fix."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from seqql.errors import QueryError, did_you_mean
from seqql.language.names import RESERVED, quoted_column, quoted_text, unquoted
from seqql.language.tokens import Lexeme, Script, matched_brackets

_SHORT_LIST = 7
_STATEMENT_WORDS = frozenset(
    {"MINE", "SELECT", "CREATE", "INSERT", "COPY", "EXPLAIN", "DESCRIBE", "SHOW", "DROP", "SET"}
)
_CLAUSE_WORDS = frozenset({"FROM", "MATCHING", "DEFINE", "WHERE", "COUNT", "GROUP", "HAVING", "ORDER", "LIMIT"})
_UNLISTED = frozenset({"INTERVAL", "COBJ", "CWIN", "CMINWIN", "CWINMIN", "CDIST", "CDIST_O"})

# The first terminal of each pair is expected only where the description fits.
_WHOLE_PHRASES = (
    ("SHOW", "a statement"),
    ("_", "an event or a shape"),
    ("CONTAINS", "a condition"),
    ("SPLIT", "a role, such as OBJECT, TIME or EVENT"),
    ("<=", "a comparison, such as <= 5"),
)
_DESCRIPTIONS = {
    "<WORD>": "a name",
    "<NUMBER>": "a number",
    "<STRING>": "'quoted text'",
    "<SELECT_SQL>": "SELECT",
    "<DEFINE_SQL>": "an SQL condition",
    "<$END>": ";",
}
_FOREIGN_SIGNS = {
    "==": "=",
    "&&": "AND",
    "||": "OR",
    "=<": "<=",
    "//": "-- to start a comment",
    "#": "-- to start a comment",
    "`": '" around a column',
    "\N{RIGHTWARDS ARROW}": "->",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{HORIZONTAL ELLIPSIS}": "...",
    "\N{LEFT SINGLE QUOTATION MARK}": "a straight quote, '",
    "\N{RIGHT SINGLE QUOTATION MARK}": "a straight quote, '",
    "\N{LEFT DOUBLE QUOTATION MARK}": "a straight quote, '",
}
_SQL_OVER_A_RESULT = "for more of SQL, write SELECT ... FROM (MINE ...)"
# Habits from SQL and from regular expressions: what was found, a terminal that tells the place, and what to write.
_HABITS = (
    (("TOP",), "PATTERNS", "for the most frequent, end with LIMIT"),
    (("OFFSET", "NULLS", "UNION"), "USING", _SQL_OVER_A_RESULT),
    (("LIKE", "ILIKE", "IS"), "IN", _SQL_OVER_A_RESULT),
    (("CONTAINS",), "IN", "write WHERE CONTAINS event"),
    (("*", "?", "%"), "_", "_ is any one event, and _* any number of them"),
    (("...",), "_", "a ~> b has any events between a and b"),
    (("^",), "_", "WHERE NO _ BEFORE pins a pattern to the start"),
    (("THEN", "FOLLOWED"), "~>", "write a -> b"),
    (("OBJECT", "TIME", "EVENT"), "MATCHING", "roles go in brackets: FROM 'log.csv' (OBJECT col, TIME col, EVENT col)"),
)
_UNQUOTED_NAME = re.compile(r"(?:(?![-~=][>\[])[^\s,;()|'])+")


def refuse_stray_text(script: Script, lexemes: list[Lexeme]) -> None:
    for lexeme in lexemes:
        if lexeme.kind == "LONG_ARROW":
            raise script.error("--> is not an arrow", lexeme, "write ->, or put a space after -- to start a comment")
        if lexeme.kind == "UNCLOSED" and lexeme.text.startswith("/*"):
            raise script.error("this comment is never closed", lexeme, "end it with */")
        if lexeme.kind == "UNCLOSED":
            # A quote that was left open pairs with the next one, so text that runs over a line is the likelier fault.
            first = next((each for each in lexemes if each.kind == "STRING" and "\n" in each.text), lexeme)
            raise script.error("this quote is never closed", first, "a quote inside quotes is doubled: 'o''clock'")


def listed(words: Iterable[str], joint: str = "or") -> str:
    *others, last = words
    return f"{', '.join(others)} {joint} {last}" if others else last


@dataclass(frozen=True)
class SyntaxFault:
    """The parser cannot read the lexeme at `position`. It expected `expected_before` at the lexeme before that."""

    script: Script
    lexemes: list[Lexeme]
    position: int
    expected: set[str]
    expected_before: set[str]

    def error(self) -> QueryError:
        found, expected = self._found, self.expected
        _, unclosed = matched_brackets(self.lexemes)
        if unclosed and (self.position in unclosed or (found.kind == "END" and not expected.isdisjoint(")]}"))):
            return self.script.error("this bracket is never closed", self.lexemes[unclosed[-1]])
        hint = (
            self._foreign_sign()
            or self._habit(expected)
            or self._wrong_quotes(expected)
            or self._missing_quotes(expected)
            or self._misspelt(expected)
        )
        if not hint and (earlier := self._misspelt_earlier()):
            return earlier
        shown = "the end of the statement" if found.kind == "END" else _shown(found)
        wanted = _described(expected)
        reason = f"expected {wanted}, but found {shown}" if wanted else f"did not expect {shown} here"
        return self.script.error(reason, found, hint or self._misplaced(expected))

    @property
    def _found(self) -> Lexeme:
        return self.lexemes[self.position]

    @property
    def _previous(self) -> Lexeme:
        return self.lexemes[self.position - 1]

    def _foreign_sign(self) -> str | None:
        for start in (self._found.start, self._found.start - 1):
            for sign, ours in _FOREIGN_SIGNS.items():
                if self.script.text.startswith(sign, start):
                    return f"write {ours}"
        return None

    def _habit(self, expected: set[str]) -> str | None:
        return next((hint for keys, place, hint in _HABITS if self._found.key in keys and place in expected), None)

    def _wrong_quotes(self, expected: set[str]) -> str | None:
        if self._found.kind == "QUOTED_NAME" and "<STRING>" in expected:
            return f"events, paths and text take single quotes: {quoted_text(unquoted(_shown(self._found)))}"
        if self._found.kind == "STRING" and "<QUOTED_NAME>" in expected and "<NUMBER>" not in expected:
            return f"a column or a name is bare, or in double quotes: {quoted_column(unquoted(_shown(self._found)))}"
        return None

    def _missing_quotes(self, expected: set[str]) -> str | None:
        found, previous = self._found, self._previous
        if "_" in expected and found.key in RESERVED:
            return f"an event named {found.text} is quoted: '{found.text}'"
        if previous.key in RESERVED - {"_"} and found.kind != "WORD":
            return f"an event named {previous.text} is quoted: '{previous.text}'"
        if found.key in (".", "/", "~") and previous.key in ("FROM", "TO", "DESCRIBE"):
            return "a path goes in single quotes"
        if found.key == ":" and "->" in expected:
            return "named nodes need ANY PATH or ALL NODES before them, and an event with : in its name is quoted"
        is_joined = previous.end == found.start and previous.kind in ("WORD", "NUMBER")
        if is_joined and "<STRING>" in self.expected_before:
            name = _UNQUOTED_NAME.match(self.script.text, previous.start, previous.start + 80)
            if name and (name.end() > found.end or found.kind == "WORD"):
                return f"put it in single quotes: '{name.group()}'"
        return None

    def _misspelt(self, expected: set[str]) -> str | None:
        if self._found.kind != "WORD":
            return None
        if self._found.key in _STATEMENT_WORDS and "<$END>" in expected:
            return "end the statement before this one with ;"
        if len(self._found.text) <= 2 and "->" in expected:
            return None  # the rest of an event's name, as in Return ER
        return _nearest_keyword(self._found, expected)

    def _misspelt_earlier(self) -> QueryError | None:
        """A misspelt keyword can pass for a unit or a name, and then the fault shows at the next token."""
        if self.position == 0 or self._previous.kind != "WORD":
            return None
        expected = self.expected_before
        hint = None if self._previous.key in expected else _nearest_keyword(self._previous, expected)
        return self.script.error(f"unknown keyword {_shown(self._previous)}", self._previous, hint) if hint else None

    def _misplaced(self, expected: set[str]) -> str | None:
        found = self._found
        if self._previous.key in ("SPREAD", "GAP") and self.lexemes[self.position - 2].key == "[":
            return "an edge is written a -[gap <= 5]-> b, and an element's spread (a)[spread <= 5]"
        if "FROM" in expected and found.key in _CLAUSE_WORDS:
            return f"FROM and its source come before {found.key}"
        if self._previous.key in _CLAUSE_WORDS and self._previous.key not in self.expected_before:
            return f"something is missing before {self._previous.key}"
        if found.key == "," and "OR" in expected:
            return "join conditions with AND"
        if "->" in expected and "|" in expected:
            if self._previous.key == "NOT":
                return "!a is any event but a, and x -[NO a]-> y has no a between x and y"
            if found.kind in ("WORD", "NUMBER", "STRING"):
                return "put -> between events, or single quotes around a name with spaces"
            if found.key == ",":
                return "events at one time go in brackets: (a, b)"
            if found.key in ("-", ">", "<", "~", "="):
                return "the arrows are ->, ~>, -[limits]-> and ~[limits]~>"
        if found.kind == "WORD" and "<STRING>" in expected and "<WORD>" not in expected:
            return "text goes in single quotes"
        return None


def _nearest_keyword(word: Lexeme, expected: set[str]) -> str | None:
    keywords = [key for key in expected if key[0].isalpha()] + ["SELECT"] * ("<SELECT_SQL>" in expected)
    # A far shorter or longer word is more likely a name than a slip.
    return did_you_mean(word.text, (key for key in keywords if _is_slip(word.key, key)))


def _is_slip(word: str, keyword: str) -> bool:
    return abs(len(word) - len(keyword)) <= 3 and len(set(word) - set(keyword)) <= 1 + len(keyword) // 7


def _described(expected: set[str]) -> str | None:
    for terminal, phrase in _WHOLE_PHRASES:
        if terminal in expected:
            return phrase
    literal = sorted(key for key in expected - _UNLISTED if not key.startswith("<") or not key[1:-1])
    options = [*literal, *(text for terminal, text in _DESCRIPTIONS.items() if terminal in expected)]
    if "<NUMBER>" in expected and "-" in options:
        options.remove("-")
    options = ["a comma" if option == "," else option for option in options]
    return listed(options) if len(options) <= _SHORT_LIST else None


def _shown(lexeme: Lexeme) -> str:
    text = lexeme.text if len(lexeme.text) <= 40 else f"{lexeme.text[:36]}...{lexeme.text[-1]}"
    return text if text.isprintable() else text.encode("unicode_escape").decode()
