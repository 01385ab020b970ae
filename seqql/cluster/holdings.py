"""Where a job's data is, and the pieces that the workers get of it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from seqql.cluster import parts, tasks
from seqql.cluster.cutting import Cutter, between_objects, find_cuts
from seqql.cluster.parts import Setting
from seqql.cluster.pieces import Cut, Piece
from seqql.cluster.rounds import Placed
from seqql.cluster.spread import Spread, rows_per_task
from seqql.cluster.workers import Capacity, Workers
from seqql.language.query import Query
from seqql.planner.compiler import Compiled
from seqql.recognizer.problem import remembered
from seqql.runtime import Run

if TYPE_CHECKING:
    from distributed import Future

STRETCHES_PER_THREAD = 2


@dataclass(frozen=True)
class Holding:
    """The client has the data, as one part. A cutter of None asks for all of it in one piece."""

    workers: Workers
    capacity: Capacity
    run: Run
    _remembered: dict[object, Any] = field(default_factory=dict, init=False)

    def cuts(self, compiled: Compiled, cutter: Cutter) -> list[list[Cut]]:
        """By part. All the variants of a query have the same steps and the same span, so they share their cuts."""
        wanted = self.capacity.threads * (1 if cutter is between_objects else STRETCHES_PER_THREAD)
        return remembered(self._remembered, cutter, lambda: self._find_cuts(compiled, cutter, wanted))

    def pieces(self, compiled: Compiled, cutter: Cutter | None) -> list[Placed]:
        def place() -> list[Placed]:
            if not cutter:
                return [Placed(self._everything(compiled), 0, Cut.of(0, 0))]
            cuts = enumerate(self.cuts(compiled, cutter))
            return [Placed(self._piece(compiled, part, cut), part, cut) for part, each in cuts for cut in each]

        return remembered(self._remembered, (cutter, compiled.query, compiled.vocabulary), place)

    def _find_cuts(self, compiled: Compiled, cutter: Cutter, wanted: int) -> list[list[Cut]]:
        points = len(compiled.problem.sequences.event)
        return [cutter(compiled.problem, max(wanted, points // rows_per_task(self.capacity)))]

    def _piece(self, compiled: Compiled, part: int, cut: Cut) -> Future:
        return self.workers.start(self.run, tasks.keep, piece=_whole(compiled).within(cut))

    def _everything(self, compiled: Compiled) -> Future:
        return self.workers.start(self.run, tasks.keep, piece=_whole(compiled))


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
                self.run, find_cuts, whole, cutter=cutter, count=math.ceil(wanted * each.extent.points / points)
            )
            for whole, each in zip(self._wholes(compiled), summaries, strict=True)
        ]
        return self.workers.gather(self.run, futures, "cutting")

    def _piece(self, compiled: Compiled, part: int, cut: Cut) -> Future:
        whole, is_all = self._wholes(compiled)[part], cut == Cut.of(0, self.spread.summaries[part].steps)
        return whole if is_all else self.workers.start(self.run, tasks.cut_out, whole, cut=cut)

    def _everything(self, compiled: Compiled) -> Future:
        return self.workers.start(self.run, tasks.join, *self._wholes(compiled))

    def _wholes(self, compiled: Compiled) -> list[Future]:
        return remembered(self._remembered, compiled.query, lambda: self.on_parts(parts.compile_part, compiled.query))


def _whole(compiled: Compiled) -> Piece:
    return Piece.whole(compiled.problem, np.arange(len(compiled.problem.role), dtype=np.int32))
