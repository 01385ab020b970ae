"""Random valid queries, which have some features for certain and others by chance."""

from dataclasses import replace
from fractions import Fraction
from math import inf

from hypothesis import strategies as st

from tests.properties.choosers import HypothesisChooser
from tests.properties.conditions import Conditions
from tests.properties.features import METHODS, SHAPES, are_compatible, drawn_features
from tests.properties.logs import World
from tests.reference.counting import window_bound
from tests.reference.dependencies import Dependencies
from tests.reference.query import Query
from tests.reference.shapes import ANY_PATTERN, ANY_RULE
from tests.reference.timing import Limit


def drawn_query(chooser, certain, extras):
    return Clauses(World(chooser, drawn_features(chooser, certain, extras))).query()


@st.composite
def queries(draw, certain, extras):
    return drawn_query(HypothesisChooser(draw), certain, extras)


class Clauses(Conditions):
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
