"""Where a job's data is, and the pieces that the workers get of it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from seqql.cluster import cutting, parts
from seqql.cluster.cutting import Cutter, between_objects, with_overlap
from seqql.cluster.parts import Setting
from seqql.cluster.pieces import Cut, Piece
from seqql.cluster.rounds import Placed, Rounds
from seqql.cluster.spread import Spread, rows_per_task
from seqql.cluster.workers import Capacity, Workers
from seqql.language.query import Query
from seqql.planner.compiler import Compiled
from seqql.planner.counting import Windows
from seqql.recognizer.problem import remembered
from seqql.runtime import Run

if TYPE_CHECKING:
    from distributed import Future

STRETCHES_PER_THREAD = 2


@dataclass(frozen=True)
class Holding:
    """The client has the data, as one part."""

    workers: Workers
    capacity: Capacity
    run: Run
    _remembered: dict[object, Any] = field(default_factory=dict, init=False)

    def cuts(self, compiled: Compiled, cutter: Cutter) -> list[list[Cut]]:
        """By part. All the variants of a query have the same steps and the same span, so they share their cuts."""
        wanted = self.capacity.threads * (1 if cutter is between_objects else STRETCHES_PER_THREAD)
        return remembered(self._remembered, cutter, lambda: self._find_cuts(compiled, cutter, wanted))

    def rounds(self, compiled: Compiled, cutter: Cutter | None, memory: int | None = None) -> Rounds:
        """With no cutter, all the data is one piece."""

        def place() -> list[Placed]:
            if not cutter:
                return [Placed(self._everything(compiled), 0, Cut.of(0, 0))]
            cuts = enumerate(self.cuts(compiled, cutter))
            return [Placed(self._piece(compiled, part, cut), part, cut) for part, each in cuts for cut in each]

        placed = remembered(self._remembered, (cutter, compiled.query, compiled.vocabulary), place)
        return Rounds(self.workers, self.capacity.threads, self.run, compiled.problem, placed, memory)

    def _find_cuts(self, compiled: Compiled, cutter: Cutter, wanted: int) -> list[list[Cut]]:
        points = len(compiled.problem.sequences.event)
        return [cutter(compiled.problem, max(wanted, points // rows_per_task(self.capacity)))]

    def _piece(self, compiled: Compiled, part: int, cut: Cut) -> Future:
        return self.workers.start(self.run, cutting.keep, piece=_whole(compiled).within(cut))

    def _everything(self, compiled: Compiled) -> Future:
        return self.workers.start(self.run, cutting.keep, piece=_whole(compiled))


@dataclass(frozen=True)
class SpreadHolding(Holding):
    """The workers have the data, and compile each variant of the query on their parts."""

    spread: Spread
    setting: Setting

    def on_parts(self, task: Callable[..., object], variant: Query, **given: object) -> list[Future]:
        return [
            self.workers.start(
                self.run, task, part, setting=self.setting, variant=variant, first_stratum=first, **given
            )
            for part, first in zip(self.spread.parts, self.spread.first_strata, strict=True)
        ]

    def _find_cuts(self, compiled: Compiled, cutter: Cutter, wanted: int) -> list[list[Cut]]:
        summaries, points = self.spread.summaries, self.spread.extent.points
        if cutter is between_objects:
            return [[Cut.of(0, summary.steps)] for summary in summaries]
        futures = [
            self.workers.start(
                self.run, cutting.find_cuts, whole, cutter=cutter, count=math.ceil(wanted * each.extent.points / points)
            )
            for whole, each in zip(self._wholes(compiled), summaries, strict=True)
        ]
        return self.workers.gather(self.run, futures, "cutting")

    def _piece(self, compiled: Compiled, part: int, cut: Cut) -> Future:
        whole, is_all = self._wholes(compiled)[part], cut == Cut.of(0, self.spread.summaries[part].steps)
        return whole if is_all else self.workers.start(self.run, cutting.cut_out, whole, cut=cut)

    def _everything(self, compiled: Compiled) -> Future:
        return self.workers.start(self.run, cutting.join, *self._wholes(compiled))

    def _wholes(self, compiled: Compiled) -> list[Future]:
        return remembered(self._remembered, compiled.query, lambda: self.on_parts(parts.compile_part, compiled.query))


@dataclass(frozen=True)
class PeriodHolding(SpreadHolding):
    """The parts are the periods of one object. Each is a piece, and no process needs them all."""

    def overlaps_next_only(self, windows: Windows) -> bool:
        lengths = (each.landmarks[-1] - each.landmarks[0] for each in self.spread.summaries[1:-1])
        return all(windows.width < length * windows.scale for length in lengths)

    def _find_cuts(self, compiled: Compiled, cutter: Cutter, wanted: int) -> list[list[Cut]]:
        """Steps are numbered in the whole object."""
        summaries = self.spread.summaries
        ranges = list(pairwise(accumulate((each.steps for each in summaries), initial=0)))
        if cutter is not with_overlap:
            return [[Cut.of(begin, end, follows=begin > 0)] for begin, end in ranges]
        windows = compiled.windows
        assert windows
        futures = [
            self.workers.start(
                self.run, cutting.steps_until, whole, time=before.landmarks[-1] * windows.scale + windows.width
            )
            for before, whole in zip(summaries, self._wholes(compiled)[1:], strict=False)
        ]
        overlaps = [*self.workers.gather(self.run, futures, "cutting"), 0]
        return [[Cut(begin, begin, end, end + more)] for (begin, end), more in zip(ranges, overlaps, strict=True)]

    def _piece(self, compiled: Compiled, part: int, cut: Cut) -> Future:
        whole, *later = self._wholes(compiled)[part : part + 1 + bool(cut.overlap)]
        overlap = self.workers.start_each(self.run, cutting.cut_out, later, cut=Cut.of(0, cut.overlap))
        return self.workers.start(self.run, cutting.join_periods, whole, *overlap, cut=cut)

    def _everything(self, compiled: Compiled) -> Future:
        steps = sum(each.steps for each in self.spread.summaries)
        return self.workers.start(self.run, cutting.join_periods, *self._wholes(compiled), cut=Cut.of(0, steps))


def _whole(compiled: Compiled) -> Piece:
    return Piece.whole(compiled.problem, np.arange(len(compiled.problem.role), dtype=np.int32))
