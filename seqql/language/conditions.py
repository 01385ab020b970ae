"""Conditions on patterns, on result columns and on the rows behind an occurrence."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, TypeAlias

from seqql.errors import Place
from seqql.language.shapes import Event, Term
from seqql.language.timing import Duration

Operator: TypeAlias = Literal["<", "<=", "=", "!=", ">=", ">"]


@dataclass(frozen=True)
class Compare:
    """A result column, `size` or `width` against a constant. `support >= 7%` is `frequency >= 7/100`."""

    column: str
    operator: Operator
    value: Fraction | str
    place: Place | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Contains:
    elements: tuple[tuple[Event, ...], ...]


@dataclass(frozen=True)
class And:
    parts: tuple[Condition, ...]


@dataclass(frozen=True)
class Or:
    parts: tuple[Condition, ...]


@dataclass(frozen=True)
class Not:
    part: Condition


Condition: TypeAlias = Compare | Contains | And | Or | Not

ALWAYS = And(())


@dataclass(frozen=True)
class Absence:
    """`NO term [WITHIN d] AFTER`, or `BEFORE`."""

    term: Term
    side: Literal["after", "before"]
    within: Duration | None = None


@dataclass(frozen=True)
class Aggregate:
    """One bound on an aggregate of a column over an occurrence. `=` and `BETWEEN` are two of these."""

    function: Literal["sum", "avg", "min", "max", "median"]
    column: str
    operator: Literal["<", "<=", ">=", ">"]
    value: Fraction
    place: Place | None = field(default=None, compare=False)


@dataclass(frozen=True)
class NodeCondition:
    """One SQL conjunct over the rows of a graph's nodes, such as `x.switch = r.switch`."""

    sql: str
    place: Place | None = field(default=None, compare=False)
