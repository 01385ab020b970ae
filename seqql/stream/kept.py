"""Objects that are kept as they came, because a summary of them would be larger than they are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from seqql.data.coding import numerals
from seqql.data.log import Log
from seqql.data.numbers import Numbers
from seqql.data.rows import Rows
from seqql.data.sequences import Sequences
from seqql.data.timeline import Timeline
from seqql.kernel import Flags, Ints
from seqql.language.query import Query
from seqql.language.shapes import Symbol
from seqql.planner.syntax import parts_of, row_mentions
from seqql.results.columns import Texts
from seqql.stream.names import codes_of, text_bytes, united

NO_POINTS = np.zeros(0, np.int32)


def can_keep(query: Query) -> bool:
    """Conditions between nodes need whole rows, and `NO ... WITHIN` needs to know where its own batch ended."""
    return not query.node_conditions and not any(absence.within for absence in query.absences)


@dataclass(frozen=True)
class KeptRows:
    """Stands in for a log's `Rows`, with the answers to all that the stream's query asks of them."""

    point: Ints
    meeting: dict[str, Flags]
    columns: dict[str, Numbers]

    def holds(self, sql: str, *context: object) -> Flags:
        return self.meeting.get(sql, NO_POINTS > 0)

    def numbers(self, column: str, *context: object) -> Numbers:
        return self.columns.get(column, Numbers(NO_POINTS.astype(np.int64), NO_POINTS > 0, 1))


@dataclass(frozen=True)
class Kept:
    sequences: Sequences
    names: list[str]
    timeline: Timeline
    tie_broken: bool
    rows: KeptRows

    @classmethod
    def of(cls, log: Log, query: Query) -> Kept:
        symbols = parts_of((query.shape, query.absences), Symbol)
        rows = KeptRows(
            log.rows.point if row_mentions(query) else NO_POINTS,
            {each.condition: log.rows.holds(each.condition, each.place, query.parameters) for each in symbols},
            {each.column: log.rows.numbers(each.column, each.place) for each in query.aggregates},
        )
        return cls(log.sequences, log.events.tolist(), log.timeline, log.tie_broken, rows)

    @classmethod
    def together(cls, parts: Sequence[Kept], timeline: Timeline, more_names: Sequence[str] = ()) -> Kept:
        """The objects of one part after another, on a timeline that suits them all."""
        code_of = united([more_names, *(part.names for part in parts)])
        object_start, step_start, point = [np.zeros(1, np.int32)], [np.zeros(1, np.int32)], [NO_POINTS]
        step_time, event = [np.zeros(0, np.int64)], [NO_POINTS]
        for part in parts:
            steps, points = object_start[-1][-1], step_start[-1][-1]
            object_start.append(part.sequences.object_start[1:] + steps)
            step_start.append(part.sequences.step_start[1:] + points)
            step_time.append(part.sequences.step_time * (timeline.scale // part.timeline.scale))
            event.append(codes_of(part.names, code_of)[part.sequences.event])
            point.append(part.rows.point + points)
        rows = [part.rows for part in parts]
        meeting = {sql: np.concatenate([each.meeting[sql] for each in rows]) for row in rows[:1] for sql in row.meeting}
        columns = {name: _one_scale([each.columns[name] for each in rows]) for row in rows[:1] for name in row.columns}
        return cls(
            Sequences(*map(np.concatenate, (object_start, step_start, step_time, event))),  # type: ignore[arg-type]
            list(code_of),
            timeline,
            any(part.tie_broken for part in parts),
            KeptRows(np.concatenate(point), meeting, columns),
        )

    @property
    def objects(self) -> int:
        return len(self.sequences.object_start) - 1

    @property
    def bytes(self) -> int:
        numbers = [array for values, present, _ in self.rows.columns.values() for array in (values, present)]
        arrays = [*self.sequences, self.rows.point, *self.rows.meeting.values(), *numbers]
        return sum(array.nbytes for array in arrays) + text_bytes(self.names)

    def log(self) -> Log:
        return Log(
            self.sequences,
            Texts.of(self.names),
            lambda: numerals(np.arange(self.objects) + 1),
            lambda: cast(Rows, self.rows),
            self.timeline if self.objects else replace(self.timeline, is_empty=True),
            self.tie_broken,
        )


def _one_scale(parts: Sequence[Numbers]) -> Numbers:
    """As in a column that is read whole, decimals keep as many places as fit in 64 bits."""
    largest = max(int(np.abs(part.values).max(initial=0)) // part.scale for part in parts)
    scale = max(part.scale for part in parts)
    while scale > 1 and (largest + 1) * scale >= 2**63:
        scale //= 10
    values = [
        part.values * (scale // part.scale)
        if part.scale <= scale
        else (part.values + part.scale // scale // 2) // (part.scale // scale)
        for part in parts
    ]
    return Numbers(np.concatenate(values), np.concatenate([part.present for part in parts]), scale)
