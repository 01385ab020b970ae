"""A piece of a problem, which holds some of its steps, and the ways to cut, thin out and join pieces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from seqql.data.assembly import owners
from seqql.data.sequences import Sequences
from seqql.kernel import Flags, Ints
from seqql.recognizer.problem import TIME_CLOCK, Counting, Problem
from seqql.results.patterns.store import offsets_of

BY_STEP = ("clocks", "holes", "may_start", "may_end")


class Cut(NamedTuple):
    """A piece holds the steps `low:high` of its part, and owns the occurrences that start at `begin:end`."""

    low: int
    begin: int
    end: int
    high: int
    follows: bool = False  # it needs the state that the piece before hands on

    @classmethod
    def of(cls, begin: int, end: int, follows: bool = False) -> Cut:
        return cls(begin, begin, end, end, follows)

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
        cut = Cut.of(0, len(problem.sequences.step_time))
        sequences = problem.sequences._replace(step_time=np.zeros(0, np.int64))
        return cls(replace(problem, sequences=sequences, of_sequences={}, of_query={}), stratum, cut)

    @classmethod
    def joined(cls, pieces: Sequence[Piece], as_one_object: bool = False) -> Piece:
        """One after another. They must have the same rules, and no tests on rows."""
        by_step, by_point = (
            [np.concatenate(arrays, axis=-1) for arrays in zip(*lists, strict=True)]
            for lists in ([each._by_step for each in pieces], [each._by_point for each in pieces])
        )
        steps, points = (
            np.concatenate([np.diff(each.problem.sequences[column]) for each in pieces]) for column in (0, 1)
        )
        stratum = np.concatenate([each.stratum for each in pieces])
        if as_one_object:
            steps, stratum = np.array([len(points)]), stratum[:1]
        return pieces[0]._with(offsets_of(steps), offsets_of(points), by_step, by_point, stratum)

    def posed(self, role: Ints, counting: Counting | None = None) -> Problem:
        """Its problem for one task. What the task derives goes with it, since Dask would not know of that memory."""
        problem = replace(self.problem, role=role[self.stratum], counting=counting or self.problem.counting)
        sequences = problem.sequences._replace(step_time=problem.timing.clocks[TIME_CLOCK])
        return replace(problem, sequences=sequences, of_sequences={}, of_query={})

    def within(self, cut: Cut) -> Piece:
        low, high = cut.low - self.cut.low, cut.high - self.cut.low
        object_start, step_start, _, _ = self.problem.sequences
        first_object, end_object = np.searchsorted(object_start, low, "right") - 1, np.searchsorted(object_start, high)
        first_point, end_point = step_start[low], step_start[high]
        piece = self._with(
            object_start[first_object : end_object + 1].clip(low, high) - low,
            step_start[low : high + 1] - first_point,
            [array[..., low:high].copy() for array in self._by_step],
            [array[..., first_point:end_point].copy() for array in self._by_point],
            self.stratum[first_object:end_object].copy(),
        )
        tests = self.problem.row_tests
        if len(tests.row_start):
            choices = slice(tests.row_start[first_point], tests.row_start[end_point])
            tests = tests._replace(
                row_start=tests.row_start[first_point : end_point + 1] - choices.start,
                weights=tests.weights[:, choices].copy(),
                member_class=tests.member_class[:, choices].copy(),
            )
        return Piece(replace(piece.problem, row_tests=tests), piece.stratum, cut)

    def overlap_after(self) -> Piece:
        return self.within(Cut.of(self.cut.end, self.cut.high))

    def only(self, kept: Flags) -> tuple[Piece, Ints]:
        """These points of a piece of one object with no tests on rows, and the steps that they keep."""
        point_step = owners(self.problem.sequences.step_start)[kept]
        # `NO` reads its clock at the step after a point, so that step stays too, even if it is left empty.
        steps = np.unique(np.concatenate([[0], point_step, point_step + 1]).clip(max=self.cut.high - self.cut.low - 1))
        by_step, by_point = (
            [array.take(chosen, axis=-1) if len(array) else array for array in arrays]
            for arrays, chosen in ((self._by_step, steps), (self._by_point, np.flatnonzero(kept)))
        )
        step_start = np.append(np.searchsorted(point_step, steps), len(point_step))
        return self._with(np.array([0, len(steps)]), step_start, by_step, by_point, self.stratum), steps

    @property
    def _by_step(self) -> list[Ints]:
        return [getattr(self.problem.timing, name) for name in BY_STEP]

    @property
    def _by_point(self) -> list[Ints]:
        problem = self.problem
        return [problem.sequences.event, problem.terms.by_point, *([] if problem.usable is None else [problem.usable])]

    def _with(
        self, object_start: Ints, step_start: Ints, by_step: list[Ints], by_point: list[Ints], stratum: Ints
    ) -> Piece:
        problem, (event, fits, *usable) = self.problem, by_point
        starts = object_start.astype(np.int32), step_start.astype(np.int32)
        problem = replace(
            problem,
            sequences=Sequences(*starts, problem.sequences.step_time, event),
            terms=problem.terms._replace(by_point=fits),
            timing=problem.timing._replace(**dict(zip(BY_STEP, by_step, strict=True))),
            role=problem.role[:0],
            usable=usable[0] if usable else None,
        )
        return Piece(problem, stratum, Cut.of(0, len(step_start) - 1))

    def __sizeof__(self) -> int:
        """Dask spills to disk by this measure."""
        return array_bytes((self.stratum, *(getattr(self.problem, field.name) for field in fields(self.problem))))


def array_bytes(value: Any) -> int:
    return sum(map(array_bytes, value)) if isinstance(value, tuple) else getattr(value, "nbytes", 0)
