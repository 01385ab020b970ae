"""Conditions on patterns and result rows, and on what lies behind and around an occurrence."""

import statistics
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import add

from tests.reference.log import number_text, sql_text
from tests.reference.patterns import Pattern
from tests.reference.terms import sql_compares
from tests.reference.timing import Duration, Step, first, last


@dataclass(frozen=True)
class Compare:
    column: str
    sign: str
    value: object
    is_percent: bool = False

    def __str__(self):
        return f"{self.column} {self.sign} {sql_text(self.value)}{'%' * self.is_percent}"

    def holds(self, row, log):
        if self.is_percent:
            column = "frequency" if self.column == "support" else self.column
            return sql_compares(row[column], self.sign, Fraction(self.value, 100))
        return sql_compares(row[self.column], self.sign, self.value)


@dataclass(frozen=True)
class Contains:
    pattern: Pattern

    def __str__(self):
        return f"CONTAINS {self.pattern}"

    def holds(self, row, log):
        return row["whole"].contains(self.pattern, log)


@dataclass(frozen=True)
class Junction:
    """`AND` or `OR`, in SQL's logic of true, false and null."""

    word: str
    parts: tuple

    def __str__(self):
        return "(" + f" {self.word} ".join(map(str, self.parts)) + ")"

    def holds(self, row, log):
        answers = [part.holds(row, log) for part in self.parts]
        decisive = self.word == "OR"
        if decisive in answers:
            return decisive
        return None if None in answers else not decisive


@dataclass(frozen=True)
class Not:
    part: object

    def __str__(self):
        return f"NOT {self.part}"

    def holds(self, row, log):
        answer = self.part.holds(row, log)
        return None if answer is None else not answer


@dataclass(frozen=True)
class Between:
    column: str
    least: int
    most: int

    def __str__(self):
        return f"{self.column} BETWEEN {self.least} AND {self.most}"

    def holds(self, row, log):
        return self.least <= row[self.column] <= self.most


@dataclass(frozen=True)
class Among:
    column: str
    values: tuple

    def __str__(self):
        return f"{self.column} IN ({', '.join(map(sql_text, self.values))})"

    def holds(self, row, log):
        return row[self.column] in self.values


@dataclass(frozen=True)
class Absence:
    term: object
    side: str
    within: Duration | None = None

    def __str__(self):
        return f"NO {self.term} {f'WITHIN {self.within} ' if self.within else ''}{self.side}"

    def holds(self, points, sequence, log):
        def stretch_to(moment):
            return (last(points), moment) if self.side == "AFTER" else (moment, first(points))

        stretches = [stretch_to(point.moment) for point in sequence.points if self.term.fits(point, log)]
        beyond = [(earlier, later) for earlier, later in stretches if earlier < later]
        if self.within is None:
            return not beyond
        # Steps belong to one object. All other units measure the data as a whole.
        start, end = (first(sequence.points), last(sequence.points)) if self.within.unit == Step() else log.ends
        is_known = self.within.compares(">=", *stretch_to(end if self.side == "AFTER" else start), log)
        return is_known and not any(self.within.compares("<=", *stretch, log) for stretch in beyond)


FUNCTIONS = {"sum": sum, "avg": statistics.mean, "min": min, "max": max, "median": statistics.median}


@dataclass(frozen=True)
class Aggregate:
    function: str
    column: str
    sign: str
    value: object

    def __str__(self):
        return f"{self.function}({self.column}) {self.sign} {number_text(self.value)}"

    def holds(self, rows):
        values = [Fraction(row[self.column]) for row in rows if row[self.column] is not None]
        return sql_compares(FUNCTIONS[self.function](values) if values else None, self.sign, self.value)


@dataclass(frozen=True)
class NodeCondition:
    """`a.column + b.column sign c.column + constant`, with any number of nodes added up on either side."""

    column: str
    left: tuple
    sign: str
    right: tuple
    constants: tuple = ()

    def __str__(self):
        left, right = ([f"{name}.{self.column}" for name in side] for side in (self.left, self.right))
        return f"{' + '.join(left)} {self.sign} {' + '.join([*right, *map(str, self.constants)])}"

    def holds(self, row_of_node, log):
        left, right = ([row_of_node[name][self.column] for name in side] for side in (self.left, self.right))
        if None in left + right:
            return None
        return sql_compares(reduce(add, left), self.sign, reduce(add, [*right, *self.constants]))
