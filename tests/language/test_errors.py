"""Whole rendered messages, from errors.txt, and the limits on size."""

from pathlib import Path

import pytest

from seqql.errors import QueryError
from seqql.language.script import check, statements

CASES = [
    case.split("\n----\n")
    for case in Path(__file__).with_name("errors.txt").read_text(encoding="utf-8").strip().split("\n\n")
]
MINE = "MINE PATTERNS FROM t "


@pytest.mark.parametrize(("query", "message"), CASES, ids=[query for query, _ in CASES])
def test_message(query, message):
    with pytest.raises(QueryError) as caught:
        statements(query)
    assert str(caught.value) == message


def symbols(count):
    return "MATCHING (" + ", ".join(f"!e{i}" for i in range(count)) + ")"


TOO_MUCH = {
    "brackets": ("MATCHING " + "(" * 10_000 + "a" + ")" * 10_000, "nested more than 100"),
    "nots": ("WHERE " + "NOT " * 10_000 + "size = 1", "nested more than 100"),
    "bangs": ("MATCHING " + "!" * 10_000 + "a", "nested more than 100"),
    "repeats across brackets": ("MATCHING " + "(" * 60 + "a" + "??)" * 60, "nested more than 100"),
    "copies": ("MATCHING a{1000000000}", "10,000 elements"),
    "copies of copies": ("MATCHING (a{101}){100}", "10,000 elements"),
    "copies of nothing": ("MATCHING (a{0}){1000000000}", "10,000 elements"),
    "chain": ("MATCHING " + "a -> " * 20_000 + "a", "10,000 elements"),
    "terms of one element": (symbols(14), "10,000 combinations"),
    "terms of many elements": (symbols(10) + "{1000}", "too many terms"),
    "bytes": ("-- " + "é" * 600_000, "1 MB"),
    "lone surrogate": ("MATCHING '\ud800'", "not valid Unicode"),
}
JUST_ENOUGH = {
    "brackets": "MATCHING " + "(a | b -> " * 100 + "a" + ")*" * 100,
    "conditions": "WHERE " + "NOT (size = 1 OR length = 2 AND " * 100 + "size = 1" + ")" * 100,
    "copies": "MATCHING (_, _){10000}",
    "chain": "MATCHING " + "a -> " * 9_999 + "a",
    "conjuncts": "WHERE " + "length <= 5 AND " * 2_000 + "size = 1",
    "path": "MATCHING ANY PATH " + " -> ".join(f"n{i}:a" for i in range(2_000)),
    "terms of one element": symbols(13),
    "arrows in SQL": "MATCHING x DEFINE x AS " + "flags & " * 10_001 + "1 > 0",
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_past_a_limit(name):
    clauses, words = TOO_MUCH[name]
    with pytest.raises(QueryError, match=words):
        statements(MINE + clauses)


@pytest.mark.parametrize("name", JUST_ENOUGH)
def test_within_the_limits(name):
    assert check(MINE + JUST_ENOUGH[name]) == []


def test_a_shape_that_is_far_too_long_is_refused_before_the_rest_is_scanned():
    with pytest.raises(QueryError, match="10,000 elements"):
        statements(MINE + "MATCHING " + "a -> " * 10_001 + "'never closed")


def test_check_reports_each_faulty_statement():
    errors = check(f"MINE PATERNS FROM t;\nSHOW TABLES;\n{MINE}\nHAVING suport > 1")
    assert [(error.line, error.column) for error in errors] == [(1, 6), (4, 8)]


def test_check_looks_past_parameters_that_are_not_given():
    assert check("MINE PATTERNS FROM $path (FORMAT $format) WHERE gap <= $wait") == []
    (error,) = check(MINE + "WHERE gap <= $wait HAVING suport >= $n")
    assert error.reason == "unknown column suport"


def test_a_parameter_keeps_to_the_limit_on_digits():
    with pytest.raises(QueryError, match="50 digits"):
        statements(MINE + "MATCHING $event", {"event": 10**5000})
