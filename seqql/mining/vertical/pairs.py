"""The pairs of events that may be frequent, counted in the horizontal data one first event at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints
from seqql.mining.neighbours import Anchors, frequent_neighbours
from seqql.mining.uniform import Limits
from seqql.recognizer.postings import postings_of
from seqql.recognizer.problem import MULTISET, Problem
from seqql.results.patterns.store import KIND_BITS, NEXT, SAME, offsets_of, ranges
from seqql.runtime import Run


class Pairs(NamedTuple):
    """Only the rising items `item[start[e]:start[e + 1]]` can come straight after event e."""

    start: Ints
    item: Ints


def pairs_of(problem: Problem, limits: Limits, events: Ints, needed: int, with_sets: bool, run: Run) -> Pairs:
    """The pairs from these events that are in `needed` objects or, by other methods, start at as many points."""
    postings, is_parallel = postings_of(problem), problem.layout.form == MULTISET
    points = np.diff(postings.start)[events]
    steps = postings.step[ranges(postings.start[events], points)]

    def pairs(kind: int, low: Ints, high: Ints) -> Ints:
        anchors = Anchors(offsets_of(points), steps, low[steps], high[steps])
        index, second = frequent_neighbours(problem, anchors, needed, run)
        first = events[index]
        is_in_order = second > first if kind == SAME else second >= first * is_parallel
        return (first << 32 | second << KIND_BITS | kind)[is_in_order]

    if is_parallel:
        found = pairs(NEXT, limits.span_begin, limits.span_end)
    else:
        found = pairs(NEXT, limits.earliest, np.minimum(limits.latest, limits.span_end))
    if with_sets:
        found = np.sort(np.append(found, pairs(SAME, limits.floor, limits.ceiling)))
    return Pairs(
        np.searchsorted(found >> 32, np.arange(problem.event_count + 1)), (found & 0xFFFFFFFF).astype(np.int32)
    )
