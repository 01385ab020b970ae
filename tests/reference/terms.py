"""Terms. A term `fits` a point, and `covers` a row, which is what `!` denies."""

from dataclasses import dataclass

from tests.reference.log import Event
from tests.reference.timing import OPERATORS


def sql_compares(left, sign, right):
    """SQL's comparison, which is None beside a null."""
    return None if left is None or right is None else OPERATORS[sign](left, right)


class RowTerm:
    def fits(self, point, log):
        return any(self.covers(row, log) for row in point.rows)


@dataclass(frozen=True)
class Named:
    event: Event

    def __str__(self):
        return str(self.event)

    def fits(self, point, log):
        return point.event == self.event

    def covers(self, row, log):
        return self.event in log.stands_as(row)


@dataclass(frozen=True)
class Under(Named):
    def __str__(self):
        return f"UNDER {self.event}"

    def fits(self, point, log):
        return self.event in log.lineage(point.event)


@dataclass(frozen=True)
class AnyEvent(RowTerm):
    def __str__(self):
        return "_"

    def covers(self, row, log):
        return True


@dataclass(frozen=True)
class Symbol(RowTerm):
    name: str
    column: str
    sign: str
    value: int

    def __str__(self):
        return self.name

    def definition(self):
        return f"{self.name} AS {self.column} {self.sign} {self.value}"

    def covers(self, row, log):
        return sql_compares(row[self.column], self.sign, self.value)


@dataclass(frozen=True)
class AnyBut(RowTerm):
    term: object

    def __str__(self):
        return f"!{self.term}"

    def covers(self, row, log):
        return not self.term.covers(row, log)


@dataclass(frozen=True)
class OneOf:
    terms: tuple

    def __str__(self):
        return f"({' | '.join(map(str, self.terms))})"

    def fits(self, point, log):
        return any(term.fits(point, log) for term in self.terms)

    def covers(self, row, log):
        return any(term.covers(row, log) for term in self.terms)
