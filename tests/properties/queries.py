"""Random valid queries, which have some features for certain and others by chance."""

from dataclasses import replace
from fractions import Fraction
from math import inf

from hypothesis import strategies as st

from tests.properties.choosers import HypothesisChooser
from tests.properties.logs import PAST_THE_REFERENCE, SIZES, World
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
from tests.reference.counting import window_bound
from tests.reference.dependencies import Dependencies
from tests.reference.patterns import Pattern
from tests.reference.query import Query
from tests.reference.shapes import ANY_PATTERN, ANY_RULE
from tests.reference.timing import Limit, Table

METHODS = ("WINDOWS", "MINIMAL WINDOWS", "OVERLAPPING OCCURRENCES", "DISTINCT OCCURRENCES")
SHAPES = {"shapes", "edges", "define", "any path"}
FEATURES = (
    *("gap", "span", "spread", "then", "steps", "calendar", "granularities", "absence", "aggregates", "where"),
    *("shapes", "edges", "define", "any path", "all nodes", "node conditions", "serial", "parallel"),
    *("methods", "having", "condense", "order", "limit", "rules", "episode rules", "match"),
    *("classes", "taxonomy", "dimensions", "profile", "sessions", "multiset", "short patterns"),
    *("extreme times", "odd durations"),
)
NEEDS = {
    "node conditions": {"all nodes"},
    "STARTS": {"all nodes"},
    "multiset": {"parallel"},
    "odd durations": {"span"},
    "long objects": {"span"},
    "long": {"methods"},
    "crowded objects": {"short patterns"},
    "many terms": {"many events", "shapes", "short patterns"},
}
# What cannot join a feature: the language forbids it, or the reference would be too slow.
CLASHES = {
    "parallel": {*SHAPES, "all nodes", "serial", "rules", "gap", "spread", "absence", "aggregates"},
    "all nodes": {"shapes", "any path", "serial", "rules", "episode rules", "spread"},
    "rules": {"any path", "serial", "episode rules", "match", "condense", "OVERLAPPING OCCURRENCES"},
    "episode rules": {*SHAPES, *METHODS[2:], "match", "condense", "spread", "absence", "aggregates"},
    "match": {"serial", "having", "condense", "classes", "profile", "WINDOWS", *PAST_THE_REFERENCE},
    "multiset": {"episode rules"},
    "extreme times": {"calendar", *SIZES},
    "long objects": {"taxonomy", "dimensions"},
    "crowded objects": {"dimensions"},
}


def with_needs(features):
    return set(features).union(*(NEEDS.get(feature, ()) for feature in features))


def are_compatible(features):
    return not any(features & CLASHES.get(feature, set()) for feature in features)


def drawn_query(chooser, certain, extras):
    """A query with the `certain` features, and up to `extras` others."""
    features = with_needs(certain)
    for extra in chooser.several(lambda: chooser.pick(*FEATURES), 0, extras):
        if are_compatible(more := features | with_needs([extra])):
            features = more
    return Clauses(World(chooser, features)).query()


@st.composite
def queries(draw, certain, extras):
    return drawn_query(HypothesisChooser(draw), certain, extras)


class Clauses(Shapes):
    def query(self):
        has = self.features.__contains__
        method = self.method()
        query = Query(
            self.world.log,
            self.target(),
            condense=self.pick("CLOSED", "MAXIMAL") if has("condense") else "",
            profile=self.pick(("sex", "job"), ("job",)) if has("profile") else (),
            shape=self.matching(method),
            limits=self.limits(method),
            absences=self.several(self.absence, 1, 2) if has("absence") else (),
            aggregates=self.several(self.aggregate, 1, 2) if has("aggregates") else (),
            where=(self.pattern_condition(),) if has("where") else (),
            longest=self.longest(),
            method=method,
            group_by="class" if has("classes") else None,
            limit=self.pick(3, 1, 2, 6, 15, 60, 0) if has("limit") else None,
        )
        if has("no rows"):
            query = replace(query, log=replace(query.log, rows=[]))
        if has("node conditions"):
            query = replace(query, node_conditions=self.several(lambda: self.node_condition(query.shape.names), 1, 2))
        if method.endswith("WINDOWS") and window_bound(query):
            query = replace(query, stride=self.stride(query))
        return replace(query, having=self.having(query), order=self.order(query) if has("order") else ())

    def target(self):
        episodes = "PARALLEL" if "parallel" in self.features else "SERIAL"
        if "episode rules" in self.features:
            return f"{episodes} EPISODE RULES"
        if "match" in self.features:
            return "MATCH"
        if self.features & {"serial", "parallel"}:
            return f"{episodes} EPISODES"
        return "RULES" if "rules" in self.features else "PATTERNS"

    def longest(self):
        return self.pick(3, 2, 3, 4) if "short patterns" in self.features else inf

    def method(self):
        methods = [*METHODS, "STARTS"]
        if named := [method for method in methods if method in self.features]:
            return named[0]
        if "episode rules" in self.features:
            return self.pick(*METHODS[:2])
        if "methods" not in self.features:
            return "OBJECTS"
        allowed = methods if "all nodes" in self.features else METHODS
        return self.pick(*(method for method in allowed if are_compatible(self.features | {method})))

    def matching(self, method):
        if "multiset" in self.features or self.features >= {"match", "parallel"}:
            return self.multiset()
        if "all nodes" in self.features:
            return self.all_nodes(has_one_root=method == "STARTS")
        if "rules" in self.features:
            return self.implication() if self.features & SHAPES else ANY_RULE
        if "any path" in self.features:
            return self.any_path()
        return self.whole_shape() if self.features & SHAPES else ANY_PATTERN

    def limits(self, method):
        limits = []
        if "gap" in self.features:
            limits += self.several(lambda: self.limit("gap"), 1, 2)
        if "span" in self.features or (self.units and not limits):
            limits += [self.limit("span") for _ in range(self.pick(1, 1, 1, 2))]
        if "spread" in self.features and not (self.features & SHAPES and self.one_in(2)):
            limits.append(self.spread())
        is_long = self.features & {"long objects", "long"}
        if method == "WINDOWS" or is_long or (method == "MINIMAL WINDOWS" and self.one_in(2)):
            limits.append(Limit("span", self.pick("<=", "<"), self.world.elapsed(self.window_ticks())))
        if method == "MINIMAL WINDOWS" and self.features & {"rules", "episode rules"} and self.one_in(2):
            limits.append(self.upper("antecedent.span", 2, 1, 0))
        # A window narrower than the shortest stride is an error.
        is_windowed = method.endswith("WINDOWS")
        return tuple(limit for limit in limits if not (is_windowed and self.is_narrow_window(limit)))

    def window_ticks(self):
        is_wide = "odd durations" in self.features and "long objects" not in self.features and self.one_in(2)
        return self.pick(40, 400, 10**9) if is_wide else self.pick(4, 3, 5, *[12, 30] * ("long" in self.features))

    def is_narrow_window(self, limit):
        bound = window_bound(Query(self.world.log, limits=(limit,)))
        return bound is not None and bound.duration.elapsed < self.world.tick

    def stride(self, query):
        width = window_bound(query).duration.elapsed
        strides = [self.world.elapsed(ticks) for ticks in (1, 2, 3, Fraction(3, 2)) if ticks * self.world.tick <= width]
        return self.pick(*[None, None] * (width >= 1), *strides)

    def absence(self):
        """The language does not say what a hole does to `WITHIN`."""
        within = replace(self.duration(2, 1, 0), strict=False)
        is_open = self.one_in(3) or isinstance(within.unit, Table)
        return Absence(self.term(), self.pick("AFTER", "BEFORE"), None if is_open else within)

    def aggregate(self):
        function = self.pick("sum", "avg", "min", "max", "median")
        value = (
            self.pick(3, 5, 1, 8, 0, -1) if function == "sum" else self.pick(2, 3, 1, Fraction(5, 2), Fraction(1, 4))
        )
        return Aggregate(function, "price", self.pick("<=", ">=", "<", ">", "="), value)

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

        least = self.pick(2, 2, 2, 3) if not self.features & {"many objects", "long objects"} else self.pick(9, 4, 2)
        percent = self.pick(50, 34, 10) if query.method == "OBJECTS" else self.pick(10, 30)
        thresholds = [Compare("support", ">=", least), Compare("support", ">", least)]
        thresholds += [Compare("support", ">=", percent, is_percent=True), thresholds[0]]
        is_selective = self.features & {*SHAPES, "all nodes", "classes"}
        has_threshold = "match" not in self.features and (self.one_in(4) if is_selective else not self.one_in(3))
        conditions = (self.pick(*thresholds),) if has_threshold else ()
        return conditions + ((self.combined(comparison),) if "having" in self.features else ())

    def order(self, query):
        if query.target == "MATCH":
            columns = ["start", "end", "object", "times", *self.texts(query)]
        else:
            columns = ["support", "support", *self.measures(query), *self.texts(query)]
        return tuple({self.pick(*columns): not self.one_in(3) for _ in range(self.pick(1, 2))}.items())


@st.composite
def dependencies(draw):
    chooser = HypothesisChooser(draw)
    pick, number = chooser.pick, chooser.number
    over, block = pick((("pump",), 1), (("pump", "valve"), 1), (("pump", "valve", "alarm"), 1), (("valve", "pump"), 2))
    rows = [
        {"object": f"o{unit}", "time": -3 * step, **{column: pick("x", "y", "x", "y", "z", None) for column in over}}
        for unit in range(number(1, 2))
        for step in range(number(5, 12))
    ]
    return Dependencies(rows, over, block + number(0, 1), block, pick(None, 2, 3, 4), pick(3, 1, 10, 1000))
