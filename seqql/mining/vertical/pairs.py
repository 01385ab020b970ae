"""The pairs of events that may be frequent, counted in the horizontal data one first event at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.data.sequences import Sequences
from seqql.kernel import Ints, in_place_kernel
from seqql.mining.depth_first import ADVICE
from seqql.mining.frontier import sort_numbers
from seqql.mining.uniform import Limits
from seqql.recognizer.postings import Postings, postings_of
from seqql.recognizer.problem import MULTISET, OBJECTS, Problem
from seqql.results.patterns.store import KIND_BITS, NEXT, SAME, offsets_of
from seqql.runtime import Run

POINTS_PER_TASK = 20_000
TASKS_PER_THREAD = 8
PAIRS_PER_CALL = 1 << 16


class Pairs(NamedTuple):
    """Only the rising items `item[start[e]:start[e + 1]]` can come straight after event e."""

    start: Ints
    item: Ints


class Scan(NamedTuple):
    """After a point at step s, an item of a kind lies at the steps `first[kind][s]` to `last[kind][s]`."""

    first: tuple[Ints, Ints]
    last: tuple[Ints, Ints]
    least_kind: int
    in_order_of_event: bool
    step_object: Ints  # empty to count points, not objects
    needed: int


def pairs_of(problem: Problem, limits: Limits, events: Ints, needed: int, with_sets: bool, run: Run) -> Pairs:
    """The pairs from these events whose second event is in `needed` objects or, by other methods, at as many points."""
    postings, is_parallel = postings_of(problem), problem.layout.form == MULTISET
    scan = Scan(
        first=(limits.floor, limits.span_begin if is_parallel else limits.earliest),
        last=(limits.ceiling, limits.span_end if is_parallel else np.minimum(limits.latest, limits.span_end)),
        least_kind=SAME if with_sets else NEXT,
        in_order_of_event=is_parallel,
        step_object=problem.step_object[: None if problem.counting.method == OBJECTS else 0],
        needed=needed,
    )
    counts, items = np.zeros(problem.event_count, np.int64), problem.event_count << KIND_BITS
    sizes: list[int] = []

    def count(firsts: Ints) -> list[Ints]:
        tally, last_seen, listed = (
            np.zeros(items, np.int32),
            np.zeros(items, np.int32),
            np.empty(items + PAIRS_PER_CALL, np.int32),
        )
        parts = []
        while len(firsts) and not run.stop[0]:
            done = _count(problem.sequences, postings, scan, firsts, tally, last_seen, listed, counts, run.stop)
            parts.append(listed[: counts[firsts[:done]].sum()].copy())
            sizes.append(parts[-1].nbytes)
            run.reserve(2 * sum(sizes), "the list of frequent pairs", ADVICE)
            firsts = firsts[done:]
        return parts

    tasks = min(TASKS_PER_THREAD * run.settings.threads, len(postings.step) // POINTS_PER_TASK + 1)
    parts = run.map(count, np.array_split(events, tasks), "counting pairs")
    return Pairs(
        offsets_of(counts), np.concatenate([np.zeros(0, np.int32), *(each for part in parts for each in part)])
    )


@in_place_kernel
def _count(
    log: Sequences,
    postings: Postings,
    scan: Scan,
    firsts: Ints,
    tally: Ints,
    last_seen: Ints,
    listed: Ints,
    counts: Ints,
    stop: Ints,
) -> int:
    """List the pairs of one first event after another, while there is room. Returns how many of them are done."""
    written = done = 0
    while done < len(firsts) and written < PAIRS_PER_CALL and not stop[0]:
        event, tallied = firsts[done], written
        for kind in range(scan.least_kind, NEXT + 1):
            first, last, scanned = scan.first[kind], scan.last[kind], 0
            least_event = event + 1 if kind == SAME else event * scan.in_order_of_event
            for step in postings.step[postings.start[event] : postings.start[event + 1]]:
                begin, end = max(scanned, log.step_start[first[step]]), log.step_start[last[step] + 1]
                for point in range(begin, end):
                    item = log.event[point] << KIND_BITS | kind
                    unit = 1 + (scan.step_object[step] if len(scan.step_object) else point)
                    if log.event[point] >= least_event and last_seen[item] != unit:
                        listed[tallied] = item
                        tallied += tally[item] == 0
                        tally[item] += 1
                        last_seen[item] = unit
                scanned = max(scanned, end)
        frequent = 0
        for item in listed[written:tallied]:
            listed[written + frequent] = item
            frequent += tally[item] >= scan.needed
            tally[item] = last_seen[item] = 0
        sort_numbers(listed[written:], frequent)
        counts[event], written, done = frequent, written + frequent, done + 1
    return done
