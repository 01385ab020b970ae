"""Timing rules as tables: from each step, the range of steps that a move can reach."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints, in_place_kernel
from seqql.recognizer.problem import (
    ANCHOR,
    AT_LEAST,
    AT_MOST,
    BASE,
    LATER,
    NONE_BETWEEN,
    PREVIOUS,
    SELF,
    TEST,
    WHOLE,
    Problem,
    reading,
    remembered,
)
from seqql.runtime import Run

# A guard has a row of the table for each of these. An element after one at steps [first, last] lies within
# EARLIEST[last] to LATEST[first] and HORIZON[anchor]. An element with a point at s lies within FLOOR[s] to CEILING[s].
EARLIEST, LATEST, HORIZON, FLOOR, CEILING = range(5)
SPAN_END, SPAN_BEGIN = range(2)  # the rows for the whole occurrence


class Reach(NamedTuple):
    table: Ints  # [row, step]
    row: Ints  # [guard, purpose]


def reach_of(problem: Problem, run: Run) -> Reach:
    """Holes, lower bounds on the span and, beside a spread, `NO` are left out."""
    return remembered(problem.of_query, "reach", lambda: _build(problem, run))


def span_tables(problem: Problem) -> tuple[Ints, Ints]:
    """For each step, the first and the last step that can share an occurrence with it."""

    def build() -> tuple[Ints, Ints]:
        rules = problem.timing.rules
        span_end = last_within(problem, np.flatnonzero((rules[:, BASE] == WHOLE) & (rules[:, TEST] == AT_MOST)))
        return first_reaching(span_end), span_end

    return remembered(problem.of_query, "span_tables", build)


def _build(problem: Problem, run: Run) -> Reach:
    base, test = problem.timing.rules[:, BASE], problem.timing.rules[:, TEST]
    is_upper = (test == AT_MOST) | ((test == NONE_BETWEEN) & (not problem.has_spread))
    span = (base == WHOLE) & is_upper
    rows: dict[tuple[int, tuple[int, ...]], int] = {}

    def row(purpose: int, rules: Ints) -> int:
        return rows.setdefault((purpose, tuple(np.flatnonzero(rules).tolist())), len(rows))

    def guard_rows(guard: Ints) -> list[int]:
        """The span limits every later element too, so a guard with no limit of its own shares its row."""
        spread = guard & (base == SELF) | span
        return [
            row(EARLIEST, guard & (base == PREVIOUS) & (test == AT_LEAST)),
            row(LATEST, guard & (base == PREVIOUS) & is_upper | span & guard[LATER]),
            row(LATEST, guard & (base == ANCHOR) & is_upper | span),
            *([row(FLOOR, spread), row(LATEST, spread)] if problem.has_spread else [0, 0]),
        ]

    row(LATEST, span)
    row(FLOOR, span)
    by_guard = np.array([guard_rows(guard) for guard in problem.automaton.guards], np.int64)
    steps = len(problem.sequences.step_time)
    run.reserve(4 * len(rows) * steps, "the table of timing limits")
    table = np.empty((len(rows), steps), np.int32)
    for (purpose, rules), index in rows.items():
        if purpose == EARLIEST:
            table[index] = first_beyond(problem, rules)
        else:
            last = last_within(problem, rules)
            table[index] = first_reaching(last) if purpose == FLOOR else last
    return Reach(table, by_guard)


def last_within(problem: Problem, rules: Ints | tuple[int, ...]) -> Ints:
    last = (problem.sequences.object_start[1:] - np.int32(1))[problem.step_object]
    for _, test, clock, _, bound in problem.timing.rules[list(rules)].tolist():
        np.minimum(last, farthest(problem, clock, int(test == NONE_BETWEEN), bound), out=last)
    return last


def first_beyond(problem: Problem, rules: tuple[int, ...]) -> Ints:
    first = np.arange(len(problem.sequences.step_time), dtype=np.int32)
    for _, _, clock, _, bound in problem.timing.rules[list(rules)].tolist():
        np.maximum(first, farthest(problem, clock, 0, bound - 1) + 1, out=first)
    return first


def first_reaching(last: Ints) -> Ints:
    ends_before = np.bincount(last + 1, minlength=len(last) + 1)[:-1]
    return np.cumsum(ends_before, dtype=np.int32)


def farthest(problem: Problem, clock: int, shift: int, bound: int) -> Ints:
    last = np.empty(len(problem.sequences.step_time), np.int32)
    _sweep(problem.sequences.object_start, problem.timing.clocks, clock, shift, bound, last)
    return last


@in_place_kernel
def _sweep(object_start: Ints, clocks: Ints, clock: int, shift: int, bound: int, last: Ints) -> None:
    """For each step, the last of its object that is at most `bound` after the step `shift` later."""
    for member in range(len(object_start) - 1):
        beyond, end = object_start[member] + 0, object_start[member + 1]
        for step in range(object_start[member], end):
            origin = reading(clocks, clock, min(step + shift, end - 1))
            beyond = max(beyond, step)
            while beyond < end and reading(clocks, clock, beyond) - origin <= bound:
                beyond += 1
            last[step] = beyond - 1
