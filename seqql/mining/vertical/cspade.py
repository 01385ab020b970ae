"""cSPADE, after Zaki: frequent pairs first, then temporal joins of id-lists within each equivalence class."""

from __future__ import annotations

from seqql.mining.search import Found, Goal
from seqql.mining.uniform import limits_of
from seqql.mining.vertical.classes import Growth, walk_classes
from seqql.recognizer.problem import Problem
from seqql.runtime import Run


def search(problem: Problem, goal: Goal, run: Run, is_exact: bool) -> Found:
    limits = limits_of(problem, run)
    # With a spread, an id-list has the steps of an element's first event, which are no use to another event.
    growth = Growth(skips_are_frequent=not limits.has_max_gap, joins_siblings=not problem.has_spread, is_exact=is_exact)
    return walk_classes(problem, goal, limits, growth, run)
