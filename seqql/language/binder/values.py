"""Names, text, numbers and durations, whether written out or given as `$parameters`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from fractions import Fraction
from numbers import Number
from os import PathLike
from typing import Any, TypeAlias

from lark import Token, Tree

from seqql.errors import Place, QueryError, did_you_mean
from seqql.language.diagnostics import listed
from seqql.language.names import WORD, unquoted
from seqql.language.printer import printed
from seqql.language.sources import Name
from seqql.language.timing import CALENDAR_UNITS, ELAPSED_UNITS, Duration, Scale
from seqql.language.tokens import NUMBER, Lexeme, Script, scan

# The grammar fixes what a tree's children are, which a type checker cannot see.
Syntax: TypeAlias = Any

_QUANTITY = re.compile(rf"([-+]?{NUMBER})\s*(%|(?:{WORD}\s+){{0,2}}{WORD})?")
_LONGEST_NUMBER = 50
_TOO_LONG = f"this number is too large: the limit is {_LONGEST_NUMBER} digits"
_LARGEST_WHOLE_NUMBER = 2**63 - 1
_DAYS_IN = {"month": 30, "quarter": 90, "year": 365}


@dataclass(frozen=True)
class Quantity:
    """A number, and the words after it in lower case: none, `%`, or those of a unit."""

    amount: Fraction
    unit: tuple[str, ...]
    place: Place


@dataclass(frozen=True)
class Values:
    """`bind` reads a statement that stands inside SQL."""

    script: Script
    parameters: Mapping[str, object]
    bind: Callable[[Values, Iterable[Lexeme]], object]

    def place(self, syntax: Syntax) -> Place:
        extent = syntax.meta if isinstance(syntax, Tree) else syntax
        return self.script.place(extent.start_pos, extent.end_pos)

    def error(self, reason: str, at: Syntax, hint: str | None = None) -> QueryError:
        return QueryError(reason, self.place(at), hint)

    def spelling(self, tree: Syntax) -> str:
        return self.script.text[tree.meta.start_pos : tree.meta.end_pos]

    def name(self, token: Token) -> Name:
        if token == '""':
            raise self.error("a name cannot be empty", token)
        return Name(unquoted(token), self.place(token))

    def names(self, syntax: Syntax) -> tuple[Name, ...]:
        """One name, or a list of different ones."""
        names = tuple(map(self.name, getattr(syntax, "children", [syntax])))
        refuse_repeats(names, "is listed twice")
        return names

    def text(self, token: Token) -> str:
        if token.type != "PARAMETER":
            return unquoted(token)
        value = self._parameter(token)
        if not isinstance(value, str | PathLike | Number | date):
            raise self.error(f"{token} must be text here, not {type(value).__name__}", token)
        return str(value)

    def whole_number(self, token: Token, least: int = 0) -> int:
        quantity = self.quantity(token)
        if quantity.unit or quantity.amount.denominator != 1 or quantity.amount < least:
            raise self.error(f"expected a whole number, {least} or more", token)
        if quantity.amount > _LARGEST_WHOLE_NUMBER:
            raise self.error("this number is too large", token)
        return int(quantity.amount)

    def quantity(self, syntax: Syntax) -> Quantity:
        minus, token, unit = getattr(syntax, "children", (None, syntax, None))
        quantity = self._read_quantity(token, self.place(syntax))
        if unit and quantity.unit:
            raise self.error(f"{token} already has a unit", unit)
        words = tuple(unquoted(word).lower() for word in unit.children) if unit else quantity.unit
        return Quantity(-quantity.amount if minus else quantity.amount, words, quantity.place)

    def duration(self, syntax: Syntax) -> Duration:
        return as_duration(self.quantity(syntax))

    def number_or_text(self, syntax: Syntax) -> Fraction | str:
        """A quantity that is a bare number as that number, and any other as text."""
        minus, token, unit = syntax.children
        text = "-" * bool(minus) + self.text(token) + (f" {self.spelling(unit)}" if unit else "")
        found = _QUANTITY.fullmatch(text)
        return self.quantity(syntax).amount if found and not found[2] and token.type != "STRING" else text

    def sql_parameters(self, stretches: Iterable[Token]) -> tuple[tuple[str, object], ...]:
        """The values of the parameters that some SQL uses."""
        used = {}
        for sql in stretches:
            for lexeme in scan(sql):
                if lexeme.kind == "PARAMETER":
                    used[lexeme.text[1:]] = self._parameter(token_within(sql, lexeme.start, lexeme.end))
        return tuple(used.items())

    def _parameter(self, token: Token) -> object:
        name = token[1:]
        if name not in self.parameters:
            how = f"give it as --param {name}=VALUE, or in params from Python"
            raise self.error(f"{token} has no value", token, did_you_mean(name, self.parameters) or how)
        value = self.parameters[name]
        if isinstance(value, Fraction | int) and max(abs(value.numerator), value.denominator) >= 10**_LONGEST_NUMBER:
            raise self.error(_TOO_LONG, token)
        return value

    def _read_quantity(self, token: Token, place: Place) -> Quantity:
        value = self._parameter(token) if token.type == "PARAMETER" else unquoted(token)
        if isinstance(value, timedelta):
            return _elapsed(value, place)
        if isinstance(value, Fraction | int) and not isinstance(value, bool):
            return Quantity(Fraction(value), (), place)
        found = _QUANTITY.fullmatch(str(value).strip())
        if not found:
            what = f"{token} is {str(value)[:40]!r}, which" if token.type == "PARAMETER" else "this"
            raise QueryError(f"{what} is not a number or a duration", place)
        digits, _, exponent = found[1].lower().partition("e")
        if len(found[1]) > _LONGEST_NUMBER or len(digits) + abs(int(exponent or 0)) > _LONGEST_NUMBER:
            raise QueryError(_TOO_LONG, place)
        amount = Fraction(int(found[1])) if found[1].isdigit() else Fraction(found[1])  # the first is far quicker
        return Quantity(amount, tuple((found[2] or "").lower().split()), place)


def token_within(sql: Token, start: int, end: int) -> Token:
    offset = sql.start_pos or 0
    return Token("WORD", sql[start:end], offset + start, end_pos=offset + end)


def keywords(tree: Syntax) -> str:
    """The tokens of a rule that keeps them, in lower case."""
    return " ".join(tree.children).lower()


def refuse_repeats(names: Iterable[Name], fault: str) -> None:
    seen = set()
    for name in names:
        if name.text.casefold() in seen:
            raise QueryError(f"{name.text} {fault}", name.place)
        seen.add(name.text.casefold())


def chosen(name: Name, known: Iterable[str], what: str) -> str:
    """The known spelling of a name."""
    spellings = {spelling.casefold(): spelling for spelling in known}
    if name.text.casefold() not in spellings:
        choices = f"choose from {listed(list(spellings.values())[:20], 'and')}" if spellings else None
        hint = did_you_mean(name.text, spellings.values()) or choices
        raise QueryError(f"unknown {what} {name.text}", name.place, hint)
    return spellings[name.text.casefold()]


def as_duration(quantity: Quantity) -> Duration:
    amount, place = quantity.amount, quantity.place
    if amount < 0:
        raise QueryError("a duration cannot be negative", place)
    if not quantity.unit:
        return Duration(amount, place=place)
    *modifiers, written = quantity.unit
    unit = written.removesuffix("s")
    if written == "%" or modifiers not in ([], ["strict"], ["calendar"], ["strict", "calendar"]):
        raise QueryError("expected a duration, such as 5, 2 hours or 1 CALENDAR day", place)
    if "calendar" in modifiers:
        unit = chosen(Name(unit if unit in CALENDAR_UNITS else written, place), CALENDAR_UNITS, "CALENDAR unit")
        return Duration(amount, Scale.CALENDAR, unit, place=place)
    if unit in _DAYS_IN:
        hint = f"write {printed(amount * _DAYS_IN[unit])} days, or {printed(amount)} CALENDAR {written}"
        raise QueryError(f"a {unit} has no fixed length", place, hint)
    if unit not in (*ELAPSED_UNITS, "step"):
        return Duration(amount, Scale.NAMED, written, bool(modifiers), place)
    if modifiers:
        raise QueryError(f"STRICT is for granularities with holes, such as business_day, not for {unit}s", place)
    return Duration(amount, Scale.STEP if unit == "step" else Scale.ELAPSED, unit, place=place)


def _elapsed(length: timedelta, place: Place) -> Quantity:
    """In the largest unit that divides it."""
    for unit in reversed(ELAPSED_UNITS):
        count, rest = divmod(length, timedelta(**{f"{unit}s": 1}))
        if not rest:
            return Quantity(Fraction(count), (unit,), place)
    return Quantity(Fraction(length // timedelta(microseconds=1), 1000), ("millisecond",), place)
