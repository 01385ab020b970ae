"""Every feature, alone and mixed with others, gives the reference's answer under every plan."""

from dataclasses import replace
from zlib import crc32

import pytest
from hypothesis import HealthCheck, assume, given, seed, settings

from tests.properties.choosers import SeededChooser
from tests.properties.comparison import hold_to_reference, reproducible, reproduction, set_up
from tests.properties.features import METHODS
from tests.properties.hunt import SEED, scaled
from tests.properties.queries import dependencies, drawn_query, queries
from tests.reference.answers import answer
from tests.reference.conditions import Compare
from tests.reference.dependencies import Dependencies

pytestmark = pytest.mark.filterwarnings("ignore")

GENERAL = {"gsp", "cspade", "tag", "spirit_n", "spirit_l", "spirit_v", "spirit_r"}
# The features of each family of queries, and the strategies that may refuse none of them.
PROMISED = {
    "where": {*GENERAL, "prefixspan"},
    "condense": {*GENERAL, "prefixspan"},
    "gap, span, spread": {*GENERAL, "prefixspan"},
    "shapes": GENERAL,
    "serial, WINDOWS": {"winepi"},
    "parallel, WINDOWS": {"winepi"},
    "serial, MINIMAL WINDOWS": {"minepi"},
    "parallel, MINIMAL WINDOWS": {"minepi"},
}
MIXED = (
    *("gap", "span", "spread", "gap, then", "gap, steps", "gap, calendar", "gap, granularities"),
    *("edges, calendar, granularities", "absence", "aggregates", "edges", "edges, spread", "define", "any path, edges"),
    *("all nodes, edges, methods", "node conditions", "STARTS", "parallel, methods", "shapes, methods"),
    *(f"gap, {method}" for method in METHODS),
    *("having", "condense, gap", "condense, methods", "limit", "limit, order, methods", "limit, condense"),
    *("rules", "rules, edges, methods", "rules, MINIMAL WINDOWS", "episode rules", "episode rules, parallel"),
    *("match, edges", "match, methods", "classes", "taxonomy", "dimensions", "profile"),
    *("long objects, methods", "many objects"),
    *("sessions", "multiset", "extreme times, span", "odd durations"),
)


class Example:
    """A query and the reference's rows. A failure shows it as a script that is ready to paste."""

    def __init__(self, query):
        self.query = query
        self.expected = query.answer() if isinstance(query, Dependencies) else answer(query)

    def _repr_pretty_(self, printer, cycle):
        printer.text(f"\n{reproduction(self.query)}\n")

    def is_telling(self):
        """Empty answers are common and say little, so only a few of them are kept."""
        return bool(self.expected) or crc32(reproduction(self.query).encode()) % 8 == 0


def for_examples(strategy, count, name, check):
    @seed(f"{SEED} {name}")
    @settings(
        max_examples=scaled(count),
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    @given(strategy.map(Example))
    def test(example):
        assume(example.is_telling())
        check(example.query, example.expected)

    test()


def checker(connections, promised=frozenset()):
    def check(query, expected):
        refused = promised - hold_to_reference(query, expected, connections)
        assert not refused, f"{sorted(refused)} must accept this query"

    return check


@pytest.mark.parametrize("features", PROMISED)
def test_strategies_answer_what_they_promise(features, connections):
    for_examples(queries(features.split(", "), extras=0), 6, features, checker(connections, PROMISED[features]))


@pytest.mark.parametrize("features", MIXED)
def test_features_alone_and_with_others(features, connections):
    for_examples(queries(features.split(", "), extras=3), 6, features, checker(connections))


@pytest.mark.parametrize("features", ["gap", "span, spread", "parallel", "all nodes"])
def test_no_bound_prunes_a_pattern_that_just_reaches_the_threshold(features, connections):
    def tightened(query):
        supports = sorted(row["support"] for row in answer(replace(query, condense="", having=())))
        return replace(query, having=(Compare("support", ">=", supports[-len(supports) // 4] if supports else 1),))

    mined = queries(["crowded objects", "methods", *features.split(", ")], 2).filter(
        lambda each: each.target != "MATCH"
    )
    for_examples(mined.map(tightened), 4, f"tight {features}", checker(connections))


def test_many_features_at_once(connections):
    for_examples(queries((), extras=12), 25, "many", checker(connections))


@pytest.mark.parametrize(("feature", "extras", "count"), [("no rows", 12, 15), ("many terms", 2, 2)])
def test_the_smallest_and_the_largest_alphabets(feature, extras, count, connections):
    chooser = SeededChooser(f"{SEED} {feature}")
    for _ in range(scaled(count)):
        query = drawn_query(chooser, [feature], extras)
        with reproducible(query):
            hold_to_reference(query, answer(query), connections)


def test_dependencies(connections):
    for_examples(dependencies(), 20, "dependencies", checker(connections))


@pytest.mark.parametrize("features", ["gap", "all nodes, edges", "dimensions"])
def test_a_printed_pattern_is_a_shape_that_matches_as_often_as_its_support(features, connections):
    def check(query, expected):
        with set_up(query, connections):
            rows = connections[1].execute(str(query)).to_dicts()[:5]
            assert len(rows) == min(5, len(expected))
            where = f"WHERE {' AND '.join(map(str, query.limits))}" if query.limits else ""
            for row in rows:
                matches = connections[1].execute(f"MATCH {row['pattern']} FROM {query.log} {where}").to_dicts()
                assert [match["pattern"] for match in matches] == [row["pattern"]] * row["support"]

    for_examples(queries(features.split(", "), extras=0), 6, f"printed {features}", check)
