"""`MAXIMAL` at a support of 1, which needs no search: each pattern lies within the one that its object spells."""

from __future__ import annotations

import numpy as np

from seqql.mining.search import MAXIMAL, Found, Goal
from seqql.mining.uniform import countable
from seqql.recognizer.problem import Problem
from seqql.results.patterns.store import KIND_BITS, NEXT, Patterns


def is_every_object_frequent(problem: Problem, goal: Goal) -> bool:
    if goal.condense != MAXIMAL or goal.min_support > 1 or goal.lanes > 1:
        return False
    return goal.max_width >= problem.most_at_one_step and not len(problem.hierarchy.ancestors)


def whole_objects(problem: Problem) -> Found:
    """A support is exact if no other of these patterns contains its pattern, and only those are kept."""
    object_start, step_start, _, event = countable(problem).sequences
    items = event << KIND_BITS
    items[step_start[:-1][np.diff(step_start) > 0]] |= NEXT
    patterns, index = Patterns(np.unique(step_start[object_start]).astype(np.int64), items).distinct()
    return Found(patterns, np.bincount(index))
