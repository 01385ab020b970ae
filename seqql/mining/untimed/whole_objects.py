"""`MAXIMAL` at a support of 1, which needs no search: each pattern lies within the one that its object spells."""

from __future__ import annotations

import numpy as np

from seqql.mining.search import MAXIMAL, UNBOUNDED, Found, Goal
from seqql.mining.uniform import countable
from seqql.recognizer.problem import Problem
from seqql.results.patterns.store import KIND_BITS, NEXT, Patterns


def is_every_object_frequent(problem: Problem, goal: Goal) -> bool:
    widest = int(np.diff(problem.sequences.step_start).max(initial=0)) if goal.condense == MAXIMAL else UNBOUNDED
    is_whole_search = goal.lanes == 1 and goal.max_width >= widest and not len(problem.hierarchy.ancestors)
    return goal.condense == MAXIMAL and goal.min_support == 1 and is_whole_search


def whole_objects(problem: Problem) -> Found:
    """A support is exact if no other of these patterns contains its pattern, and only those are kept."""
    object_start, step_start, _, event = countable(problem).sequences
    items = event << KIND_BITS
    items[step_start[:-1][np.diff(step_start) > 0]] |= NEXT
    patterns, index = Patterns(np.unique(step_start[object_start]).astype(np.int64), items).distinct()
    return Found(patterns, np.bincount(index))
