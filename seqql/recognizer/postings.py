"""Where each event occurs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints, in_place_kernel
from seqql.recognizer.problem import Problem, remembered
from seqql.results.patterns.store import offsets_of


class Postings(NamedTuple):
    """Event e is at the rising steps `step[start[e]:start[e + 1]]`, as those points."""

    start: Ints
    step: Ints
    point: Ints


def postings_of(problem: Problem) -> Postings:
    def build() -> Postings:
        event = problem.sequences.event
        start = offsets_of(np.bincount(event, minlength=problem.event_count))
        postings = Postings(start, np.empty_like(event), np.empty_like(event))
        _deal(problem.sequences.step_start, event, start.copy(), postings)
        return postings

    return remembered(problem.of_sequences, "postings", build)


@in_place_kernel
def _deal(step_start: Ints, event: Ints, cursor: Ints, postings: Postings) -> None:
    for step in range(len(step_start) - 1):
        for point in range(step_start[step], step_start[step + 1]):
            at = cursor[event[point]]
            postings.step[at], postings.point[at] = step, point
            cursor[event[point]] = at + 1
