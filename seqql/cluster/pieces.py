"""Pieces of a problem: runs of whole objects, or stretches of time with the overlap that their occurrences need."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from seqql.data.sequences import Sequences
from seqql.kernel import Ints
from seqql.mining.reach import span_tables
from seqql.recognizer.problem import DISTINCT, OVERLAPPING, TIME_CLOCK, Counting, Problem
from seqql.runtime import Run

IN_SCAN_ORDER = (OVERLAPPING, DISTINCT)


class Cut(NamedTuple):
    """A piece holds the steps `low:high` of its part, and owns the occurrences that start at `begin:end`."""

    low: int
    begin: int
    end: int
    high: int

    @property
    def overlap(self) -> int:
        return self.begin - self.low + self.high - self.end


@dataclass(frozen=True)
class Piece:
    """`stratum` gives each object's place in the client's arrays by object, such as the roles."""

    problem: Problem
    stratum: Ints
    cut: Cut

    @classmethod
    def whole(cls, problem: Problem, stratum: Ints) -> Piece:
        """The times are one of the clocks too, and travel only once."""
        steps = len(problem.sequences.step_time)
        sequences = problem.sequences._replace(step_time=np.zeros(0, np.int64))
        return cls(
            replace(problem, sequences=sequences, of_sequences={}, of_query={}), stratum, Cut(0, 0, steps, steps)
        )

    def posed(self, role: Ints, counting: Counting | None = None) -> Problem:
        """Its problem for one task. What the task derives goes with it, since Dask would not know of that memory."""
        problem = replace(self.problem, role=role[self.stratum], counting=counting or self.problem.counting)
        sequences = problem.sequences._replace(step_time=problem.timing.clocks[TIME_CLOCK])
        return replace(problem, sequences=sequences, of_sequences={}, of_query={})

    def within(self, cut: Cut) -> Piece:
        low, high = cut.low - self.cut.low, cut.high - self.cut.low
        problem = self.problem
        object_start, step_start, step_time, event = problem.sequences
        objects = slice(np.searchsorted(object_start, low, "right") - 1, np.searchsorted(object_start, high))
        steps, points = slice(low, high), slice(step_start[low], step_start[high])
        timing, tests = problem.timing, problem.row_tests
        if len(tests.row_start):
            choices = slice(tests.row_start[points.start], tests.row_start[points.stop])
            tests = tests._replace(
                row_start=tests.row_start[points.start : points.stop + 1] - choices.start,
                weights=tests.weights[:, choices].copy(),
                member_class=tests.member_class[:, choices].copy(),
            )
        by_step = ("clocks", "holes", "may_start", "may_end")
        part = replace(
            problem,
            sequences=Sequences(
                object_start[objects.start : objects.stop + 1].clip(low, high) - np.int32(low),
                step_start[low : high + 1] - step_start[low],
                step_time,
                event[points].copy(),
            ),
            terms=problem.terms._replace(by_point=problem.terms.by_point[:, points].copy()),
            timing=timing._replace(**{name: getattr(timing, name)[..., steps].copy() for name in by_step}),
            row_tests=tests,
            role=problem.role[objects].copy(),
            usable=None if problem.usable is None else problem.usable[points].copy(),
        )
        return Piece(part, self.stratum[objects].copy(), cut)

    def overlap_after(self) -> Piece:
        end, high = self.cut.end, self.cut.high
        return self.within(Cut(end, end, high, high))

    def __sizeof__(self) -> int:
        """Dask spills to disk by this measure."""
        return array_bytes((self.stratum, *(getattr(self.problem, field.name) for field in fields(self.problem))))


def array_bytes(value: Any) -> int:
    return sum(map(array_bytes, value)) if isinstance(value, tuple) else getattr(value, "nbytes", 0)


def keep(run: Run, piece: Piece) -> Piece:
    return piece


def cut_out(run: Run, whole: Piece, cut: Cut) -> Piece:
    return whole.within(cut)


def find_cuts(run: Run, whole: Piece, count: int, by_time: bool) -> list[Cut]:
    """At most `count` pieces with about equally many points. Only `by_time` do they cut through objects."""
    problem = whole.posed(np.zeros(whole.stratum.max() + 1, np.int8))
    object_start, step_start, _, event = problem.sequences
    borders = np.arange(len(step_start)) if by_time else object_start
    wanted = np.arange(count + 1) * len(event) // count
    ranges = list(pairwise(np.unique(borders[np.searchsorted(step_start[borders], wanted)]).tolist()))
    if not by_time:
        return [Cut(begin, begin, end, end) for begin, end in ranges]
    span_begin, span_end = span_tables(problem)
    counting, cuts = problem.counting, []
    for begin, end in ranges:
        # A window is as wide as the span in elapsed time, though a bound in steps may keep occurrences shorter.
        times = problem.timing.clocks[counting.clock, end - 1 : object_start[problem.step_object[end - 1] + 1]]
        last = max(span_end[end - 1], end - 2 + np.searchsorted(times, times[0] + counting.window, "right"))
        if counting.method == OVERLAPPING:  # whether an occurrence counts depends on all that share a point with it
            last = span_end[last]
        cuts.append(
            Cut(int(span_begin[begin]) if counting.method in IN_SCAN_ORDER else begin, begin, end, int(last) + 1)
        )
    return cuts
