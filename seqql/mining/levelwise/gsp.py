"""GSP, after Srikant and Agrawal. It does not look at the shape's events or at their order."""

from __future__ import annotations

from functools import partial

from seqql.mining.counters import counter
from seqql.mining.levelwise.containment import TreeCounter
from seqql.mining.levelwise.joins import by_overlap
from seqql.mining.levelwise.levels import Levelwise
from seqql.mining.levelwise.pruning import Sieve
from seqql.mining.search import Found, Goal
from seqql.mining.uniform import countable, limits_of, narrowed, with_splits
from seqql.recognizer.problem import Problem
from seqql.runtime import Run


def search(problem: Problem, goal: Goal, run: Run) -> Found:
    limits, members = limits_of(problem, run), countable(problem, only_shape_events=False)
    sieve = Sieve(only_contiguous=limits.has_max_gap)
    count = counter(partial(TreeCounter, only_shape_events=False), problem, run)
    levelwise = Levelwise(members, narrowed(problem, goal), run, sieve, by_overlap, lambda rows, _: count(rows))
    return with_splits(problem, levelwise.search())
