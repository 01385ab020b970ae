"""Random conditions for `WHERE` and `HAVING`, and keys for `ORDER BY`."""

from dataclasses import replace
from fractions import Fraction

from tests.properties.features import SHAPES
from tests.properties.shapes import Shapes
from tests.reference.conditions import (
    Absence,
    Aggregate,
    Among,
    Between,
    Compare,
    Contains,
    Junction,
    NodeCondition,
    Not,
)
from tests.reference.patterns import Pattern
from tests.reference.timing import Table


class Conditions(Shapes):
    def absence(self):
        """The language does not say what a hole does to `WITHIN`."""
        within = replace(self.duration(2, 1, 0), strict=False)
        is_open = self.one_in(3) or isinstance(within.unit, Table)
        return Absence(self.term(), self.pick("AFTER", "BEFORE"), None if is_open else within)

    def aggregate(self):
        function = self.pick("sum", "avg", "min", "max", "median")
        bounds = (3, 5, 1, 8, 0, -1) if function == "sum" else (2, 3, 1, Fraction(5, 2), Fraction(1, 4))
        return Aggregate(function, "price", self.pick("<=", ">=", "<", ">", "="), self.pick(*bounds))

    def node_condition(self, names):
        def comparison():
            left, sign = self.pick(*names), self.pick("<=", "=", "!=", ">", "<", ">=")
            others = [name for name in names if name != left] or names
            if self.one_in(4):
                return NodeCondition("event", (left,), self.pick("=", "!="), (self.pick(*others),))
            right = self.pick((self.pick(*others),), (self.pick(*others),), (), tuple(others[:2]))
            return NodeCondition("price", (left,), sign, right, (2,) if not right or self.one_in(3) else ())

        return self.combined(comparison)

    def combined(self, comparison):
        kind = self.pick("alone", "alone", "alone", "OR", "NOT", "AND")
        if kind == "alone":
            return comparison()
        return Not(comparison()) if kind == "NOT" else Junction(kind, (comparison(), self.combined(comparison)))

    def pattern_condition(self):
        def element():
            events = {self.event() for _ in range(self.pick(1, 1, 1, 2))}
            return tuple(sorted(events, key=lambda event: event.order))

        def comparison():
            is_sequence = not self.features & {"parallel", "all nodes"}
            if self.one_in(2):
                return Contains(Pattern(self.several(element, 1, 2) if is_sequence else (element()[:1],)))
            return self.count_comparison(self.pick("length", "size", "width") if is_sequence else "length")

        return self.combined(comparison)

    def count_comparison(self, column):
        count = self.pick(2, 3, 1)
        if self.one_in(5):
            return self.pick(Between(column, count, count + 1), Among(column, (count, count + 2)))
        return Compare(column, self.pick("<=", ">=", "=", "<", ">", "!="), count)

    def measures(self, query):
        """The numeric columns that `HAVING` and `ORDER BY` may name."""
        columns = ["support", "frequency"] + ["size", "width"] * (not self.features & {"parallel", "all nodes"})
        if query.target.endswith("RULES"):
            columns += ["confidence", "lift", "coverage"] if query.target == "RULES" else ["confidence"]
        else:
            columns += ["length"]
        if query.group_by:
            columns += ["growth", "other_frequency"] + ["p_value"] * (query.method == "OBJECTS")
        return columns

    def texts(self, query):
        """The columns of text."""
        if "all nodes" in self.features:  # the reference prints a graph in a way of its own
            columns = query.shape.names if query.target != "MATCH" else []
        else:
            columns = ["antecedent", "consequent"] if query.target.endswith("RULES") else ["pattern"]
        return columns + ["profile"] * bool(query.profile) + ["class"] * bool(query.group_by)

    def threshold(self, query):
        if self.one_in(4):
            percents = (50, 34, 10) if query.method == "OBJECTS" else (10, 30)
            return Compare("support", ">=", self.pick(*percents), is_percent=True)
        counts = (9, 4, 2) if self.features & {"many objects", "long objects"} else (2, 2, 2, 3)
        return Compare("support", self.pick(">=", ">=", ">"), self.pick(*counts))

    def having(self, query):
        def comparison():
            column, sign = self.pick(*self.measures(query)), self.pick(">=", "<=", ">", "<")
            if self.one_in(8):
                column = self.pick(*self.texts(query))
                text = {"class": "open", "profile": "job=clerk"}.get(column) or self.event().name
                return Compare(column, self.pick("!=", "=", sign), text)
            if column in ("support", "length", "size", "width"):
                return self.count_comparison(column)
            if column == "p_value":
                return Compare(column, sign, Fraction(537, 1000))
            percent = self.pick(50, 20, 100, 0)
            return self.pick(Compare(column, sign, Fraction(percent, 100)), Compare(column, sign, percent, True))

        is_selective = self.features & {*SHAPES, "all nodes", "classes"}
        has_threshold = "match" not in self.features and (self.one_in(4) if is_selective else not self.one_in(3))
        conditions = (self.threshold(query),) if has_threshold else ()
        return conditions + ((self.combined(comparison),) if "having" in self.features else ())

    def order(self, query):
        if query.target == "MATCH":
            columns = ["start", "end", "object", "times", *self.texts(query)]
        else:
            columns = ["support", "support", *self.measures(query), *self.texts(query)]
        return tuple({self.pick(*columns): not self.one_in(3) for _ in range(self.pick(1, 2))}.items())
