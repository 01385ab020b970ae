"""The reference gives answers that can be checked by eye."""

from fractions import Fraction

import pytest

from tests.reference.answers import answer
from tests.reference.log import Log
from tests.reference.query import Query
from tests.reference.shapes import ANY_RULE
from tests.reference.timing import Duration, Limit


def log_of(**times):
    return Log([{"object": "o", "time": time, "event": event} for event in times for time in times[event]])


def supports(log, method, *limits):
    return {row["pattern"]: row["support"] for row in answer(Query(log, limits=limits, method=method))}


@pytest.mark.parametrize(
    ("method", "support"),
    [
        ("OBJECTS", 1),
        ("WINDOWS", 6),
        ("MINIMAL WINDOWS", 4),
        ("OVERLAPPING OCCURRENCES", 8),
        ("DISTINCT OCCURRENCES", 5),
    ],
)
def test_five_ways_to_count_one_timeline(method, support):
    log = log_of(p=(1, 2, 3, 5, 6), q=(3, 4, 5, 6, 7))
    assert supports(log, method, Limit("span", "<=", Duration(2)))["p -> q"] == support


def test_distinct_occurrences_can_rise_as_a_pattern_grows():
    gap = Limit("gap", "BETWEEN", Duration(3), least=2)
    found = supports(log_of(a=(2, 4, 5, 6), b=(8, 9)), "DISTINCT OCCURRENCES", gap)
    assert (found["a -> a"], found["a -> a -> b"]) == (1, 2)


def test_minimal_windows_can_rise_as_an_element_grows():
    found = supports(log_of(a=(6,), c=(4, 8)), "MINIMAL WINDOWS", Limit("spread", "<=", Duration(2)))
    assert (found["a"], found["(a, c)"]) == (1, 2)


def test_the_measures_of_a_rule():
    limits = (Limit("span", "<=", Duration(1)),)
    query = Query(log_of(a=(1, 5), b=(2, 8, 11)), "RULES", shape=ANY_RULE, limits=limits, method="DISTINCT OCCURRENCES")
    (rule,) = answer(query)
    assert (rule["antecedent"], rule["consequent"], rule["support"]) == ("a", "b", 1)
    assert (rule["confidence"], rule["lift"], rule["coverage"]) == (Fraction(1, 2), Fraction(5, 6), Fraction(1, 3))
