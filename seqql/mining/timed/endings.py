"""A bound for shapes whose last event is hard to come by: the objects that count must all end on the same one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints, helper
from seqql.mining.spelling import points_fitting
from seqql.mining.timed.matches import LAST, Ground
from seqql.recognizer.problem import OBJECTS, OUTSIDER, TARGET, TERM, Problem, remembered


class Endings(NamedTuple):
    """For each object, the events that can end an occurrence in it, and the last step at which each can."""

    start: Ints  # empty where the bound would cost more than it prunes
    event: Ints
    step: Ints


def endings_of(problem: Problem) -> Endings:
    return remembered(problem.of_query, "endings", lambda: _build(problem))


def _build(problem: Problem) -> Endings:
    moves, none = problem.automaton.moves, Endings(*np.zeros((3, 0), np.int64))
    if problem.counting.method != OBJECTS or problem.has_spread:
        return none
    ends = np.zeros(len(problem.sequences.event), np.bool_)
    for term in np.unique(moves[problem.automaton.accepting[moves[:, TARGET]], TERM]).tolist():
        ends |= points_fitting(problem, term)
    if len(problem.timing.may_end):
        ends &= problem.timing.may_end[problem.point_step]
    if 2 * np.count_nonzero(ends) > len(ends):
        return none
    points = np.flatnonzero(ends)[::-1]
    steps = problem.point_step[points].astype(np.int64)
    keys = problem.step_object[steps].astype(np.int64) << 32 | problem.sequences.event[points]
    pairs, latest = np.unique(keys, return_index=True)
    return Endings(np.searchsorted(pairs >> 32, np.arange(len(problem.role) + 1)), pairs & 0xFFFFFFFF, steps[latest])


@helper
def most_with_one_ending(
    endings: Endings, ground: Ground, matches: Ints, begin: int, end: int, by_event: Ints, stamp: int
) -> int:
    """`by_event` has a stamp and a count for each event."""
    most, current = 0, -1
    for at in range(end - ground.columns, begin - 1, -ground.columns):
        member = ground.step_object[matches[at + LAST]]
        if member != current and ground.role[member] != OUTSIDER:
            current = member
            for ending in range(endings.start[member], endings.start[member + 1]):
                if endings.step[ending] >= matches[at + LAST]:
                    event = endings.event[ending]
                    by_event[1, event] = by_event[1, event] * (by_event[0, event] == stamp) + 1
                    by_event[0, event] = stamp
                    most = max(most, by_event[1, event])
    return most
