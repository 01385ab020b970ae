"""A `MINE` or `MATCH` with its log, and the script and files that say the same to seqql."""

from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from math import inf

from tests.reference.conditions import Compare
from tests.reference.log import Log
from tests.reference.shapes import ANY_PATTERN, ANY_RULE, Element, listed
from tests.reference.terms import Symbol
from tests.reference.timing import BusinessDay, Duration, Every, Table


def parts_of(whole, kind):
    """The different objects of a kind, at any depth of a query."""
    found = [whole] if isinstance(whole, kind) else []
    inside = [getattr(whole, field.name) for field in fields(whole)] if is_dataclass(whole) else whole
    if isinstance(inside, list | tuple) and not isinstance(whole, Log):
        found += [each for part in inside for each in parts_of(part, kind)]
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Query:
    """`target` is what follows `MINE`, or `MATCH`. `order` holds (column, is_descending) pairs."""

    log: Log
    target: str = "PATTERNS"
    condense: str = ""
    profile: tuple = ()
    shape: object = ANY_PATTERN
    limits: tuple = ()
    absences: tuple = ()
    aggregates: tuple = ()
    node_conditions: tuple = ()
    where: tuple = ()
    longest: float = inf  # a bound on length, which keeps the occurrences of larger objects few enough to list
    method: str = "OBJECTS"
    stride: Duration | None = None
    group_by: str | None = None
    having: tuple = ()
    order: tuple = ()
    limit: int | None = None

    def __str__(self):
        is_match = self.target == "MATCH"
        conditions = self.limits + self.absences + self.aggregates + self.node_conditions + self.where
        conditions += (Compare("length", "<=", self.longest),) * (self.longest < inf)
        clauses = {
            "MATCH": is_match and self.shape,
            "MINE": not is_match and f"{self.condense} {self.target}".strip(),
            "FROM": self.log,
            "PROFILE": self.profile and f"({listed(self.profile)})",
            "MATCHING": not is_match and self.shape not in (ANY_PATTERN, ANY_RULE) and self.shape,
            "DEFINE": listed(symbol.definition() for symbol in parts_of(self, Symbol)),
            "WHERE": " AND ".join(map(str, conditions)),
            "COUNT BY": self.method != "OBJECTS" and self.method + (f" EVERY {self.stride}" if self.stride else ""),
            "GROUP BY": self.group_by,
            "HAVING": " AND ".join(map(str, self.having)),
            "ORDER BY": listed(column + " DESC" * is_descending for column, is_descending in self.order),
            "LIMIT": self.limit is not None and str(self.limit),
        }
        return "\n".join(f"{keyword} {body}" for keyword, body in clauses.items() if body)

    def declarations(self):
        declared = [self.log, *parts_of(self, BusinessDay | Every | Table)]
        return [text for part in declared if (text := part.declaration())]

    def files(self):
        files = self.log.files()
        for table in parts_of(self, Table):
            files |= table.files(self.log)
        return files

    @cached_property
    def spreads(self):
        """Each set of limits that may bound the spread of an element."""
        return {self.limits, *(element.spread for element in parts_of(self.shape, Element) if element.spread)}

    @property
    def sort_keys(self):
        """The order that the language promises. It leaves the rest to the engine."""
        if self.order or self.target == "MATCH":
            return self.order
        return (("support", True),) if self.target.endswith("RULES") else (("support", True), ("length", False))
