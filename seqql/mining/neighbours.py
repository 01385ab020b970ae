"""The events that are often found near a pattern's points, counted in the log one pattern at a time."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqql.data.assembly import owners
from seqql.data.sequences import Sequences
from seqql.kernel import Ints, in_place_kernel
from seqql.mining.frontier import sort_numbers
from seqql.mining.search import ADVICE
from seqql.recognizer.problem import OBJECTS, Problem
from seqql.runtime import Run

ANCHORS_PER_TASK = 20_000
TASKS_PER_THREAD = 8
NEIGHBOURS_PER_CALL = 1 << 16


class Anchors(NamedTuple):
    """Pattern i has the anchors `start[i]:start[i + 1]`. Within one pattern, none of the other arrays ever falls."""

    start: Ints
    step: Ints
    low: Ints  # an anchor's neighbours lie at the steps from `low` to `high`
    high: Ints


class Credit(NamedTuple):
    """The running total of the anchors' worth, before each and through it. Anchors that count as one share both."""

    before: Ints
    through: Ints
    needed: int


class Scratch(NamedTuple):
    tally: Ints  # by event
    credited: Ints  # by event: how much of the running total its tally has seen
    listed: Ints


def frequent_neighbours(
    problem: Problem, anchors: Anchors, needed: int, run: Run, worth: Ints | None = None
) -> tuple[Ints, Ints]:
    """Rising pairs of a pattern and an event that is near `needed` of its anchors, or of their objects by OBJECTS."""
    if problem.counting.method == OBJECTS:
        through = np.cumsum(np.diff(problem.step_object[anchors.step], prepend=-1) != 0) + owners(anchors.start)
        credit = Credit(through - 1, through, needed)
    else:
        through = np.arange(1, len(anchors.step) + 1) if worth is None else np.cumsum(worth)
        credit = Credit(np.append(0, through)[:-1], through, needed)
    counts = np.zeros(len(anchors.start) - 1, np.int64)
    sizes: list[int] = []

    def count(patterns: tuple[int, int]) -> list[Ints]:
        (begin, end), parts = patterns, []
        tally, credited = np.zeros((2, problem.event_count), np.int64)
        scratch = Scratch(tally, credited, np.empty(problem.event_count + NEIGHBOURS_PER_CALL, np.int64))
        while begin < end and not run.stop[0]:
            done = _count(problem.sequences, anchors, credit, scratch, begin, end, counts, run.stop)
            parts.append(scratch.listed[: counts[begin:done].sum()].copy())
            sizes.append(parts[-1].nbytes)
            run.reserve(4 * sum(sizes), "the list of frequent pairs", ADVICE)
            begin = done
        return parts

    tasks = min(TASKS_PER_THREAD * run.settings.threads, len(anchors.step) // ANCHORS_PER_TASK + 1)
    cuts = np.append(np.searchsorted(anchors.start[:-1], np.arange(tasks) * len(anchors.step) // tasks), len(counts))
    parts = run.map(count, list(pairwise(cuts.tolist())), "counting pairs")
    events = np.concatenate([np.zeros(0, np.int64), *(each for part in parts for each in part)])
    return np.repeat(np.arange(len(counts)), counts), events


@in_place_kernel
def _count(
    log: Sequences, anchors: Anchors, credit: Credit, scratch: Scratch, pattern: int, end: int, counts: Ints, stop: Ints
) -> int:
    """List the neighbours of one pattern after another, while there is room. Returns the first that is not done."""
    tally, credited, listed = scratch
    written = 0
    while pattern < end and written < NEIGHBOURS_PER_CALL and not stop[0]:
        tallied, unread, beyond = written, 0, anchors.start[pattern]
        for anchor in range(anchors.start[pattern], anchors.start[pattern + 1]):
            for step in range(max(unread, anchors.low[anchor]), anchors.high[anchor] + 1):
                while beyond < anchors.start[pattern + 1] and anchors.low[beyond] <= step:
                    beyond += 1
                for event in log.event[log.step_start[step] : log.step_start[step + 1]]:
                    listed[tallied] = event
                    tallied += tally[event] == 0
                    tally[event] += credit.through[beyond - 1] - max(credit.before[anchor], credited[event])
                    credited[event] = credit.through[beyond - 1]
                unread = step + 1
        frequent = 0
        for event in listed[written:tallied]:
            listed[written + frequent] = event
            frequent += tally[event] >= credit.needed
            tally[event] = 0
        sort_numbers(listed[written:], frequent)
        counts[pattern], written, pattern = frequent, written + frequent, pattern + 1
    return pattern
