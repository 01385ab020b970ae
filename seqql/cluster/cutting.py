"""Where to cut a part into pieces with about equally many points, and the tasks that make those pieces."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from seqql.cluster.pieces import Cut, Piece
from seqql.kernel import Ints
from seqql.mining.reach import span_tables
from seqql.recognizer.problem import DISTINCT, OVERLAPPING, Problem
from seqql.runtime import Run

IN_SCAN_ORDER = (OVERLAPPING, DISTINCT)
Cutter: TypeAlias = Callable[[Problem, int], list[Cut]]


def find_cuts(run: Run, whole: Piece, cutter: Cutter, count: int) -> list[Cut]:
    return cutter(whole.posed(np.zeros(whole.stratum.max() + 1, np.int8)), count)


def keep(run: Run, piece: Piece) -> Piece:
    return piece


def cut_out(run: Run, whole: Piece, cut: Cut) -> Piece:
    return whole.within(cut)


def join(run: Run, *wholes: Piece) -> Piece:
    return Piece.joined(wholes)


def join_periods(run: Run, *periods: Piece, cut: Cut) -> Piece:
    return replace(Piece.joined(periods, as_one_object=True) if periods[1:] else periods[0], cut=cut)


def steps_until(run: Run, period: Piece, time: int) -> int:
    """`time` is on the clock of the windows."""
    return int(np.searchsorted(period.problem.timing.clocks[period.problem.counting.clock], time, "right"))


def between_objects(problem: Problem, count: int) -> list[Cut]:
    return [Cut.of(*each) for each in pairwise(_even(problem, problem.sequences.object_start, count).tolist())]


def into_stretches(problem: Problem, count: int) -> list[Cut]:
    """A piece holds either whole objects, or a stretch of one."""
    object_start, borders = problem.sequences.object_start, _even_steps(problem, count)
    inner = np.setdiff1d(borders, object_start)
    cut_objects = problem.step_object[inner]
    borders = np.unique(np.concatenate([borders, object_start[cut_objects], object_start[cut_objects + 1]]))
    return [Cut.of(begin, end, follows=begin in inner) for begin, end in pairwise(borders.tolist())]


def with_overlap(problem: Problem, count: int) -> list[Cut]:
    """A piece also holds whatever the occurrences that start in it depend on."""
    span_begin, span_end = span_tables(problem)
    object_start, counting = problem.sequences.object_start, problem.counting
    cuts: list[Cut] = []
    for begin, end in pairwise(_even_steps(problem, count).tolist()):
        # A window is as wide as the span in elapsed time, though a bound in steps may keep occurrences shorter.
        times = problem.timing.clocks[counting.clock, end - 1 : object_start[problem.step_object[end - 1] + 1]]
        last = max(span_end[end - 1], end - 2 + np.searchsorted(times, times[0] + counting.window, "right"))
        if counting.method == OVERLAPPING:  # whether an occurrence counts depends on all that share a point with it
            last = span_end[last]
        low = int(span_begin[begin]) if counting.method in IN_SCAN_ORDER else begin
        follows = counting.method == DISTINCT and bool(cuts) and low < cuts[-1].high
        cuts.append(Cut(low, begin, end, int(last) + 1, follows))
    return cuts


def _even_steps(problem: Problem, count: int) -> Ints:
    return _even(problem, np.arange(len(problem.sequences.step_start)), count)


def _even(problem: Problem, steps: Ints, count: int) -> Ints:
    """Those of the steps that best divide the points into `count` equal runs."""
    step_start = problem.sequences.step_start
    return np.unique(steps[np.searchsorted(step_start[steps], np.arange(count + 1) * step_start[-1] // count)])
