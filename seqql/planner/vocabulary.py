"""The events that patterns are made of, and the source rows that stand as them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from seqql.data.assembly import owners
from seqql.data.log import Log
from seqql.data.sequences import Sequences
from seqql.errors import did_you_mean
from seqql.kernel import Flags, Ints
from seqql.language.printer import printed
from seqql.language.shapes import Event
from seqql.results.columns import Texts
from seqql.results.patterns.containment import NO_HIERARCHY, Hierarchy

MOST_NAMES_TO_COMPARE = 50_000  # to find the nearest among more would take longer than the query


@dataclass(eq=False)
class Vocabulary:
    """The log's own events. Unless the query `reads_rows`, each point is taken as one row."""

    log: Log
    reads_rows: bool
    hierarchy: Hierarchy = field(default=NO_HIERARCHY, init=False)

    @property
    def sequences(self) -> Sequences:
        return self.log.sequences

    @property
    def cache(self) -> dict[Any, Any]:
        """For what is derived from `sequences` alone."""
        return self.log.derived

    @property
    def names(self) -> Texts:
        return self.log.events

    @property
    def printed(self) -> Texts:
        return self.log.printed_events

    def code(self, event: Event) -> int | None:
        return self.log.event_code(event.name)

    def event(self, code: int) -> Event:
        return Event(self.names[code])

    def codes_under(self, event: Event) -> frozenset[int]:
        code = self.code(event)
        if code is None:
            return frozenset()
        below = np.searchsorted(self.hierarchy.start, np.flatnonzero(self.hierarchy.ancestors == code), "right") - 1
        return frozenset([code, *below.tolist()])

    def occurs(self, event: Event) -> bool:
        return self.code(event) is not None

    def nearest(self, event: Event) -> str | None:
        """A hint for an event that does not occur."""
        return did_you_mean(printed(event), self.printed.tolist() if len(self.names) <= MOST_NAMES_TO_COMPARE else [])

    @cached_property
    def row_point(self) -> Ints:
        """The point of the log that each row gave."""
        return self.log.rows.point if self.reads_rows else np.arange(len(self.log.sequences.event))

    @cached_property
    def row_step(self) -> Ints:
        return owners(self.log.sequences.step_start)[self.row_point]

    def rows_standing_as(self, event: Event) -> Flags:
        code = self.code(event)
        return self.log.sequences.event[self.row_point] == (-1 if code is None else code)

    @cached_property
    def rows_behind(self) -> tuple[Ints, Ints]:
        """Pairs of a point of `sequences` and a row that stands as it, in order of point."""
        return self.row_point, np.arange(len(self.row_point))

    def points_with(self, rows: Flags) -> Flags:
        point, row = self.rows_behind
        points = np.zeros(len(self.sequences.event), np.bool_)
        points[point[rows[row]]] = True
        return points
