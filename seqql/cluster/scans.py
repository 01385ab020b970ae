"""A worker goes through the occurrences of a piece in order, to list them or to count those that it owns."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.cluster.pieces import Piece
from seqql.data.assembly import owners
from seqql.kernel import Ints
from seqql.recognizer.counting import NO_LIMIT
from seqql.recognizer.postings import postings_of
from seqql.recognizer.problem import DISTINCT, Problem
from seqql.recognizer.recognize import Occurrences, Recognizer
from seqql.results.patterns.store import Patterns, offsets_of, ranges
from seqql.runtime import Run


class Scanned(NamedTuple):
    """`taken` is the state that the next piece goes on from: rows of (pattern, event, step) of the points used up."""

    support: Ints
    occurrences: Occurrences | None
    taken: Ints


def scan(
    run: Run,
    piece: Piece,
    before: Scanned | None = None,
    *,
    patterns: Patterns,
    role: Ints,
    among: int,
    row_limit: int | None,
    next_low: int,
) -> Scanned:
    """Go through the occurrences in order. With a `row_limit`, list those that the piece owns, by the part's steps."""
    problem, cut = piece.posed(role), piece.cut
    taken = np.zeros((0, 3), np.int64) if before is None else before.taken
    probes, probe_range = _as_probes(problem, taken, cut.low, len(patterns))
    limit = NO_LIMIT if cut.overlap or row_limit is None else row_limit
    listed = Recognizer(problem, run, among, probes=probes).occurrences(patterns, limit, probe_range)
    listed = Occurrences(listed.pattern, listed.offsets, listed.steps + cut.low)
    if cut.overlap:
        # DISTINCT takes occurrences in the order of the item that prints first, which need not be the earliest.
        start = listed.steps[listed.offsets[:-1]] if problem.counting.method == DISTINCT else listed.first
        listed = listed.take(np.flatnonzero((cut.begin <= start) & (start < cut.end)))
    if problem.counting.method == DISTINCT:
        late = listed.take(np.flatnonzero(listed.last >= next_low))
        lengths = np.diff(late.offsets)
        events = patterns.events[ranges(patterns.offsets[late.pattern], lengths)]
        taken = np.concatenate([taken, np.column_stack([np.repeat(late.pattern, lengths), events, late.steps])])
    support = np.bincount(listed.pattern, minlength=len(patterns))
    return Scanned(support, None if row_limit is None else listed, taken[taken[:, 2] >= next_low])


def _as_probes(problem: Problem, taken: Ints, low: int, pattern_count: int) -> tuple[Ints, Ints]:
    pattern, event, step = taken[np.lexsort((taken[:, 2], taken[:, 0]))].T
    posting = step
    if len(taken):
        postings = postings_of(problem)
        keys = owners(postings.start).astype(np.int64) << 32 | postings.step
        posting = np.searchsorted(keys, event << 32 | step - low)
    first = offsets_of(np.bincount(pattern, minlength=pattern_count))
    return np.column_stack([step - low, posting]).astype(np.int32), np.column_stack([first[:-1], first[1:]])
