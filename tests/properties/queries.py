"""Random valid queries, which have some features for certain and others by chance."""

from dataclasses import replace
from fractions import Fraction

from hypothesis import strategies as st

from tests.properties.logs import Chooser, World
from tests.properties.shapes import Shapes
from tests.reference.conditions import Absence, Aggregate, Compare, Contains, Junction, NodeCondition, Not
from tests.reference.counting import window_bound
from tests.reference.dependencies import Dependencies
from tests.reference.patterns import Pattern
from tests.reference.query import Query
from tests.reference.shapes import ANY_PATTERN, ANY_RULE
from tests.reference.timing import Calendar, Duration, Limit

METHODS = ("WINDOWS", "MINIMAL WINDOWS", "OVERLAPPING OCCURRENCES", "DISTINCT OCCURRENCES")
SHAPES = {"shapes", "edges", "define", "any path"}
FEATURES = (
    *("gap", "span", "spread", "then", "steps", "calendar", "granularities", "absence", "aggregates", "where"),
    *("shapes", "edges", "define", "any path", "all nodes", "node conditions", "serial", "parallel"),
    *("methods", "having", "condense", "order", "limit", "rules", "episode rules", "match"),
    *("classes", "taxonomy", "dimensions", "profile"),
)
NEEDS = {"node conditions": {"all nodes"}, "STARTS": {"all nodes"}, "long objects": {"span"}}
# What cannot join a feature: the language forbids it, or the reference would be too slow.
CLASHES = {
    "parallel": {*SHAPES, "all nodes", "serial", "rules", "match", "gap", "spread", "absence", "aggregates"},
    "all nodes": {"shapes", "any path", "serial", "rules", "episode rules", "spread"},
    "rules": {"any path", "serial", "episode rules", "match", "condense", "OVERLAPPING OCCURRENCES"},
    "episode rules": {*SHAPES, *METHODS[2:], "match", "condense", "spread", "absence", "aggregates"},
    "match": {"serial", "having", "condense", "classes", "profile", "WINDOWS"},
    "long objects": {"parallel", "all nodes", "taxonomy", "dimensions"},
}


def with_needs(features):
    return set(features).union(*(NEEDS.get(feature, ()) for feature in features))


def are_compatible(features):
    return not any(features & CLASHES.get(feature, set()) for feature in features)


@st.composite
def queries(draw, certain, extras):
    """Queries with the `certain` features, and up to `extras` others."""
    chooser = Chooser(draw)
    features = with_needs(certain)
    for extra in chooser.several(lambda: chooser.pick(*FEATURES), 0, extras):
        if are_compatible(more := features | with_needs([extra])):
            features = more
    return Clauses(World(chooser, features)).query()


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
            method=method,
            group_by="class" if has("classes") else None,
            limit=self.pick(3, 1, 2, 6, 15) if has("limit") else None,
        )
        if has("node conditions"):
            query = replace(query, node_conditions=self.several(lambda: self.node_condition(query.shape.names), 1, 2))
        if method == "WINDOWS":
            query = replace(query, stride=self.stride(query))
        return replace(query, having=self.having(query), order=self.order(query) if has("order") else ())

    def target(self):
        episodes = "PARALLEL" if "parallel" in self.features else "SERIAL"
        if "episode rules" in self.features:
            return f"{episodes} EPISODE RULES"
        if self.features & {"serial", "parallel"}:
            return f"{episodes} EPISODES"
        return "RULES" if "rules" in self.features else "MATCH" if "match" in self.features else "PATTERNS"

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
            limits.append(self.limit("span"))
        if "spread" in self.features and not (self.features & SHAPES and self.one_in(2)):
            limits.append(self.spread())
        if method == "WINDOWS" or "long objects" in self.features or (method == "MINIMAL WINDOWS" and self.one_in(2)):
            limits.append(Limit("span", self.pick("<=", "<"), self.world.elapsed(self.pick(4, 3, 5))))
        if method == "MINIMAL WINDOWS" and "rules" in self.features and self.one_in(2):
            limits.append(Limit("antecedent.span", "<=", self.world.elapsed(self.pick(2, 1, 0))))
        # A window narrower than the default stride is an error.
        is_windowed = method.endswith("WINDOWS")
        return tuple(limit for limit in limits if not (is_windowed and self.is_narrow_window(limit)))

    def is_narrow_window(self, limit):
        bound = window_bound(Query(self.world.log, limits=(limit,)))
        return bound is not None and bound.duration.elapsed < max(self.world.tick, Fraction(3, 4))

    def stride(self, query):
        width = window_bound(query).duration.elapsed
        strides = [self.world.elapsed(ticks) for ticks in (1, 2, 3) if ticks * self.world.tick <= width]
        return self.pick(*([None] if width >= 1 else []), *strides)

    def absence(self):
        within = self.pick(None, self.world.elapsed(2), self.world.elapsed(1))
        if within and "calendar" in self.features and self.one_in(3):
            within = Duration(1, Calendar("day"))
        return Absence(self.term(), self.pick("AFTER", "BEFORE"), within)

    def aggregate(self):
        function = self.pick("sum", "avg", "min", "max", "median")
        value = self.pick(3, 5, 1, 8) if function == "sum" else self.pick(2, 3, 1, Fraction(5, 2))
        return Aggregate(function, "price", self.pick("<=", ">=", "<", ">", "="), value)

    def node_condition(self, names):
        left = self.pick(*names)
        others = [name for name in names if name != left]
        right = self.pick((self.pick(*others),), (self.pick(*others),), (), tuple(others[:2]))
        return NodeCondition("price", (left,), self.pick("<=", "=", "!=", ">", "<", ">="), right, self.pick(0, 0, 2))

    def combined(self, comparison):
        kind = self.pick("alone", "alone", "alone", "OR", "NOT", "AND")
        if kind == "alone":
            return comparison()
        return Not(comparison()) if kind == "NOT" else Junction(kind, (comparison(), self.combined(comparison)))

    def pattern_condition(self):
        def element():
            events = {self.pick(*self.events) for _ in range(self.pick(1, 1, 1, 2))}
            return tuple(sorted(events, key=lambda event: event.order))

        def comparison():
            is_sequence = not self.features & {"parallel", "all nodes"}
            if "all nodes" not in self.features and self.one_in(2):
                return Contains(Pattern(self.several(element, 1, 2) if is_sequence else (element()[:1],)))
            column = self.pick("length", "size", "width") if is_sequence else "length"
            return Compare(column, self.pick("<=", ">=", "=", "<", ">"), self.pick(2, 3, 1))

        return self.combined(comparison)

    def measures(self, query):
        """The numeric columns of the result."""
        columns = ["support", "frequency"]
        if query.target.endswith("RULES"):
            columns += ["confidence", "lift", "coverage"] if query.target == "RULES" else ["confidence"]
        else:
            columns += ["length"]
        if query.group_by:
            columns += ["growth", "other_frequency"] + ["p_value"] * (query.method == "OBJECTS")
        return columns

    def having(self, query):
        def comparison():
            column = self.pick(*self.measures(query))
            sign = self.pick(">=", "<=", ">", "<")
            if column in ("support", "length"):
                return Compare(column, self.pick(sign, "=", "!="), self.pick(2, 3, 1))
            if column == "p_value":
                return Compare(column, sign, Fraction(537, 1000))
            return Compare(column, sign, Fraction(self.pick(5, 2, 10), 10))

        thresholds = [Compare("support", self.pick(">=", ">=", ">"), 2 if "many objects" not in self.features else 9)]
        if query.method == "OBJECTS":
            thresholds.append(Compare("support", ">=", self.pick(50, 34), is_percent=True))
        is_selective = self.features & {*SHAPES, "all nodes", "classes"}
        has_threshold = "match" not in self.features and (self.one_in(4) if is_selective else not self.one_in(3))
        conditions = (self.pick(*thresholds),) if has_threshold else ()
        return conditions + ((self.combined(comparison),) if "having" in self.features else ())

    def order(self, query):
        columns = ["start", "end"] if query.target == "MATCH" else self.measures(query)
        return tuple({self.pick(*columns): not self.one_in(2) for _ in range(self.pick(1, 2))}.items())


@st.composite
def dependencies(draw):
    chooser = Chooser(draw)
    pick, number = chooser.pick, chooser.number
    over, block = pick((("pump",), 1), (("pump", "valve"), 1), (("pump", "valve", "alarm"), 1), (("valve", "pump"), 2))
    rows = [
        {"object": f"o{unit}", "time": -3 * step, **{column: pick("x", "y", "x", "y", "z", None) for column in over}}
        for unit in range(number(1, 2))
        for step in range(number(5, 12))
    ]
    return Dependencies(rows, over, block + number(0, 1), block, pick(None, 2, 3, 4), pick(3, 1, 10, 1000))
