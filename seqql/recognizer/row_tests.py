"""Aggregate limits and conditions between nodes, tested as an occurrence takes one row after another."""

from __future__ import annotations

from seqql.kernel import Ints, helper
from seqql.recognizer.problem import (
    EQUAL,
    FIRST_MEMBER,
    FIRST_TUPLE,
    GREATER,
    LESS,
    LISTED,
    MEDIAN,
    MEMBERS,
    NEAREST,
    OPERATOR,
    TUPLES,
    RowTests,
)

FAR = 2**62


@helper
def plan_tallies(tests: RowTests, events: Ints, length: int, totals: Ints, least_to_come: Ints) -> None:
    """Start the totals, and note after each item the least that the later items can add."""
    for tally in range(len(tests.tallies)):
        totals[0, tally] = FAR if tests.tallies[tally, 0] == NEAREST else 0
        least_to_come[length - 1, tally] = 0
        for slot in range(length - 1, 0, -1):
            least_to_come[slot - 1, tally] = least_to_come[slot, tally] + tests.lightest[tally, events[slot]]


@helper
def add_row(tests: RowTests, slot: int, row: int, is_last: bool, totals: Ints, least_to_come: Ints) -> bool:
    """Returns whether every tally can still end within its bound."""
    for tally in range(len(tests.tallies) - 1, -1, -1):
        kind, bound, weight = tests.tallies[tally, 0], tests.tallies[tally, 1], tests.weights[tally, row]
        if kind == NEAREST:
            totals[slot + 1, tally] = min(totals[slot, tally], weight)
            continue
        total = totals[slot + 1, tally] = totals[slot, tally] + weight
        if total + least_to_come[slot, tally] > bound:
            return False
        if is_last and kind == MEDIAN and total == bound and totals[slot + 1, tally + 1] >= totals[slot + 1, tally + 2]:
            return False
    return True


@helper
def relations_hold(tests: RowTests, node: int, rows: Ints) -> bool:
    """Test the relations whose last member is this node."""
    for relation in range(len(tests.relations)):
        first, members = tests.relations[relation, FIRST_MEMBER], tests.relations[relation, MEMBERS]
        if tests.member_node[first + members - 1] != node:
            continue
        if tests.relations[relation, OPERATOR] == LISTED:
            holds = _is_listed(tests, relation, rows)
        else:
            left = tests.member_class[first, rows[tests.member_node[first]]]
            right = tests.member_class[first + 1, rows[node]]
            outcome = LESS if left < right else EQUAL if left == right else GREATER
            holds = min(left, right) >= 0 and outcome & tests.relations[relation, OPERATOR] != 0
        if not holds:
            return False
    return True


@helper
def _is_listed(tests: RowTests, relation: int, rows: Ints) -> bool:
    first, members = tests.relations[relation, FIRST_MEMBER], tests.relations[relation, MEMBERS]
    low, high = 0, tests.relations[relation, TUPLES]
    while low < high:
        middle, difference = (low + high) >> 1, 0
        for member in range(members):
            if difference == 0:
                listed = tests.tuples[tests.relations[relation, FIRST_TUPLE] + middle * members + member]
                difference = listed - tests.member_class[first + member, rows[tests.member_node[first + member]]]
        if difference == 0:
            return True
        low, high = (middle + 1, high) if difference < 0 else (low, middle)
    return False
