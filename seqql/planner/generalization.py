"""Taxonomies and dimensions: each row also stands as the ancestors of its event, with any choice of its values."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from seqql.data.assembly import owners
from seqql.data.log import Log
from seqql.data.rows import RowLabels
from seqql.data.sequences import Sequences
from seqql.errors import did_you_mean
from seqql.kernel import Flags, Ints, in_place_kernel
from seqql.language.names import event_order
from seqql.language.printer import printed
from seqql.language.shapes import Event
from seqql.planner.vocabulary import MOST_NAMES_TO_COMPARE, Vocabulary
from seqql.results.columns import Texts
from seqql.results.patterns.containment import Hierarchy
from seqql.results.patterns.store import offsets_of
from seqql.runtime import Run

BYTES_PER_PAIR = 32


@dataclass(frozen=True)
class Rarity:
    """An event is too rare for any wanted pattern if the objects that have it weigh less than `threshold`."""

    threshold: int
    object_weight: Ints
    weighs_each_row: bool = False


class Generalized(Vocabulary):
    """Only the specialisations that are not too rare become events."""

    def __init__(
        self,
        log: Log,
        reads_rows: bool,
        taxonomy: Sequence[tuple[str, str]],
        dimensions: Sequence[RowLabels],
        rarity: Rarity,
        run: Run,
    ) -> None:
        super().__init__(log, reads_rows)
        self._dimensions = dimensions
        self._above = _ancestors(log.events.tolist(), taxonomy)
        self._cache: dict[Any, Any] = {}
        events: list[Event] = []
        pairs: list[tuple[Ints, Ints]] = []
        for more_events, rows, indexes in self._specializations(rarity):
            pairs.append((rows.astype(np.int32), (indexes + len(events)).astype(np.int32)))
            events += more_events
            size = sum(len(rows) for rows, _ in pairs)
            run.reserve(BYTES_PER_PAIR * size, "writing out the dimensions", "raise the support in HAVING")
            run.check()
        order = sorted(range(len(events)), key=lambda index: event_order(_name(events[index])))
        self._events = [events[index] for index in order]
        self._codes = {event: code for code, event in enumerate(self._events)}
        code_of_index = np.argsort(order).astype(np.int32)
        self._pairs = [(rows, code_of_index[indexes]) for rows, indexes in pairs]
        lineages = [sorted(self._codes[general] for general in self._more_general(event)) for event in self._events]
        ancestors = np.array([code for lineage in lineages for code in lineage], np.int32)
        self.hierarchy = Hierarchy(offsets_of(np.array([len(lineage) for lineage in lineages], np.int64)), ancestors)

    @cached_property
    def sequences(self) -> Sequences:
        keys = self._pair_keys()
        keys.sort()
        keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
        step_start = np.searchsorted(keys, np.arange(len(self.log.sequences.step_start)) << 32).astype(np.int32)
        return self.log.sequences._replace(step_start=step_start, event=keys.astype(np.int32))

    @property
    def cache(self) -> dict[Any, Any]:
        return self._cache

    @cached_property
    def names(self) -> Texts:
        return Texts.of(map(_name, self._events))

    @cached_property
    def printed(self) -> Texts:
        return Texts.of(map(printed, self._events))

    def code(self, event: Event) -> int | None:
        return self._codes.get(self._as_spelt_here(event))

    def event(self, code: int) -> Event:
        return self._events[code]

    def occurs(self, event: Event) -> bool:
        return self.code(event) is not None or bool(self.rows_standing_as(event).any())

    def nearest(self, event: Event) -> str | None:
        for column, value in self._as_spelt_here(event).values:
            known = next(labels for labels in self._dimensions if labels.column == column).names.tolist()
            if value not in known:
                return did_you_mean(value, known[:MOST_NAMES_TO_COMPARE])
        return None if event.name in self._above else super().nearest(Event(event.name))

    def rows_standing_as(self, event: Event) -> Flags:
        event = self._as_spelt_here(event)
        is_under = [name == event.name or event.name in self._above[name] for name in self.log.events.tolist()]
        rows = np.array(is_under, np.bool_)[self.log.sequences.event[self.row_point]]
        for column, value in event.values:
            labels = next(labels for labels in self._dimensions if labels.column == column)
            rows &= np.append(np.array(labels.names.tolist(), object) == value, False)[labels.codes]
        return rows

    @cached_property
    def rows_behind(self) -> tuple[Ints, Ints]:
        point = np.unique(self._pair_keys(), return_inverse=True)[1]
        order = np.argsort(point, kind="stable")
        return point[order], np.concatenate([rows for rows, _ in self._pairs])[order]

    def _pair_keys(self) -> Ints:
        return np.concatenate([self.row_step[rows].astype(np.int64) << 32 | codes for rows, codes in self._pairs])

    def _as_spelt_here(self, event: Event) -> Event:
        spelling = {labels.column.casefold(): labels.column for labels in self._dimensions}
        return Event(event.name, tuple((spelling[column.casefold()], value) for column, value in event.values))

    def _more_general(self, event: Event) -> Iterator[Event]:
        for name in (event.name, *self._above[event.name]):
            for count in range(len(event.values) + (name != event.name)):
                yield from (Event(name, values) for values in combinations(event.values, count))

    def _specializations(self, rarity: Rarity) -> Iterator[tuple[list[Event], Ints, Ints]]:
        """For each choice of columns: its events, and the pairs of a row and an index into them, in order of row."""
        index_of = {name: index for index, name in enumerate(self._above)}
        lineages = [[index_of[above] for above in self._above[name]] for name in self._above]
        start = offsets_of(np.array([len(lineage) for lineage in lineages], np.int64))
        taxonomy = Hierarchy(start, np.array([index for lineage in lineages for index in lineage], np.int32))
        indexes, rows = taxonomy.lineage(self.log.sequences.event[self.row_point])
        order = np.argsort(rows, kind="stable")
        row_object = owners(self.log.sequences.object_start)[self.row_step]
        pending = [(0, [Event(name) for name in self._above], rows[order], indexes[order].astype(np.int64))]
        while pending:
            first_column, events, rows, indexes = pending.pop()
            yield events, rows, indexes
            objects = row_object[rows]
            for column, labels in enumerate(self._dimensions[first_column:], first_column):
                choices = len(labels.names) + 1  # 0 is null
                keys = indexes * choices + labels.codes[rows] + 1
                present = np.arange(min(len(events) * choices, len(keys)))
                if len(present) < len(events) * choices:
                    present, keys = np.unique(keys, return_inverse=True)
                weight = np.zeros(len(present), np.int64)
                _weigh(keys, objects, rarity.object_weight, rarity.weighs_each_row, np.full(len(present), -1), weight)
                is_kept = (weight >= rarity.threshold) & (present % choices > 0)
                if is_kept.any():
                    parents, values = (part.tolist() for part in np.divmod(present[is_kept], choices))
                    special = [
                        Event(events[parent].name, (*events[parent].values, (labels.column, labels.names[value - 1])))
                        for parent, value in zip(parents, values, strict=True)
                    ]
                    stays = is_kept[keys]
                    pending.append((column + 1, special, rows[stays], (np.cumsum(is_kept) - 1)[keys[stays]]))


def _name(event: Event) -> str:
    return printed(event) if event.values else event.name


def _ancestors(events: list[str], taxonomy: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    """All the ancestors of each event, and then of each ancestor that is no event."""
    parents = defaultdict(list)
    for child, parent in taxonomy:
        parents[child].append(parent)
    above: dict[str, list[str]] = {}
    names = list(events)
    known = set(names)
    for name in names:
        lineage, seen = [name], {name}
        for member in lineage:
            fresh = [parent for parent in dict.fromkeys(parents.get(member, ())) if parent not in seen]
            lineage += fresh
            seen.update(fresh)
        above[name] = lineage[1:]
        names += [ancestor for ancestor in lineage if ancestor not in known]
        known |= seen
    return above


@in_place_kernel
def _weigh(keys: Ints, objects: Ints, object_weight: Ints, each_row: bool, last_object: Ints, weight: Ints) -> None:
    for pair in range(len(keys)):
        key, member = keys[pair], objects[pair]
        weight[key] += object_weight[member] * (each_row | (last_object[key] != member))
        last_object[key] = member
