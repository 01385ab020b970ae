"""MINEPI, after Mannila, Toivonen and Verkamo: an episode's minimal occurrences are joined from those of its parts."""

from __future__ import annotations

from seqql.mining.search import Found, Goal
from seqql.mining.uniform import limits_of, narrowed
from seqql.mining.vertical.classes import Growth, walk_classes
from seqql.recognizer.problem import MINIMAL_WINDOWS, MULTISET, Problem
from seqql.runtime import Run


def search(problem: Problem, goal: Goal, run: Run, is_exact: bool) -> Found:
    limits, goal, is_parallel = limits_of(problem, run), narrowed(problem, goal), problem.layout.form == MULTISET
    # In `a b a c b c`, `a -> b -> c` has two minimal windows and `a -> c` has one.
    skips_can_be_rarer = limits.has_max_gap or (problem.counting.method == MINIMAL_WINDOWS and is_exact)
    growth = Growth(
        skips_are_frequent=is_parallel or not skips_can_be_rarer,
        joins_siblings=is_parallel,
        only_minimal=goal.max_width == 1 and not limits.has_max_gap,  # otherwise a later end may be the one that grows
        is_parallel=is_parallel,
        is_exact=is_exact,
    )
    return walk_classes(problem, goal, limits, growth, run)
