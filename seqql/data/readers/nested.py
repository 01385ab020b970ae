"""Sources that are sequences already: objects count from 1, and the n-th event-set has time n."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain
from numbers import Number
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.assembly import assemble, owners
from seqql.data.engine import Engine
from seqql.data.ordering import positions_in_runs
from seqql.data.sequences import Sequences
from seqql.data.tables import Table
from seqql.errors import DataError
from seqql.language.names import event_order
from seqql.results.columns import Column, Labels, Texts


class Nested(NamedTuple):
    title: str
    sequences: Sequences
    events: Texts
    object_numbers: NDArray[Any]
    warnings: tuple[str, ...]

    def as_table(self, engine: Engine) -> Table:
        step = owners(self.sequences.step_start)
        points: dict[str, Column] = {
            "object": self.object_numbers[owners(self.sequences.object_start)[step]],
            "time": self.sequences.step_time[step],
            "event": Labels(self.sequences.event, self.events),
        }
        with engine.viewing_columns(points, len(step)) as view:
            relation = engine.working_table(f"FROM {view}")
        return Table(engine, relation, self.title, untyped=True, warnings=self.warnings)


def empties_warning(title: str, sequences: int, events: int = 0) -> tuple[str, ...]:
    counts = {"sequence": sequences, "event": events}
    return tuple(
        f"{title} has {count:,} empty {noun}{'s' * (count > 1)}, left out of every count"
        for noun, count in counts.items()
        if count
    )


def codes_in_print_order(names: Iterable[str]) -> dict[str, int]:
    return {name: code for code, name in enumerate(sorted(set(names), key=event_order))}


def coded_names(names: Sequence[str]) -> tuple[NDArray[np.int32], Texts]:
    code_of = codes_in_print_order(names)
    return np.fromiter(map(code_of.__getitem__, names), np.int32, len(names)), Texts.of(code_of)


def read_lists(title: str, lists: Iterable[Any]) -> Nested:
    """Each list holds events, or collections of simultaneous events."""
    events: list[Any] = []
    sizes: list[int] = []
    lengths = []
    for number, sequence in enumerate(lists, 1):
        if not is_list(sequence):
            hint = "give a list of lists, such as [['a', 'b'], ['a', ['b', 'c']]], or a data frame"
            raise DataError(f"{title}, item {number}: a {type(sequence).__name__} is not a list of events", hint=hint)
        elements = list(sequence)
        lengths.append(len(elements))
        if nesting := set(filter(_is_collection, set(map(type, elements)))):
            sets = [
                list(element) if type(element) in nesting and _has_items(element) else [element] for element in elements
            ]
            sizes += map(len, sets)
            events += chain.from_iterable(sets)
        else:
            sizes += [1] * len(elements)
            events += elements
    element_start = np.cumsum([0, *lengths])
    element_of = owners(np.cumsum([0, *sizes]))
    objects, times = owners(element_start)[element_of] + 1, positions_in_runs(element_start)[element_of]
    for kind in set(map(type, events)):
        if not issubclass(kind, str | Number | np.bool_ | NoneType):
            at = list(map(type, events)).index(kind)
            reason = f"a {kind.__name__} is not an event; events are strings or numbers"
            raise DataError(f"{title}, list {objects[at]}, item {times[at]}: {reason}")
    names = [event if isinstance(event, str) else _name(event) for event in events]
    is_filled = np.fromiter(map(bool, names), np.bool_, len(names))
    try:
        codes, texts = coded_names(list(filter(None, names)))
    except UnicodeEncodeError as error:
        raise DataError(f"{title}: the event {error.object!r} is not valid Unicode") from None
    sequences = assemble(objects[is_filled], times[is_filled], None, codes).sequences
    numbers = np.flatnonzero(np.bincount(objects[is_filled]))
    warnings = empties_warning(title, len(lengths) - len(numbers), len(names) - len(codes))
    return Nested(title, sequences, texts, numbers, warnings)


def is_list(value: Any) -> bool:
    """Also a tuple, an array or a series: whatever holds items in an order."""
    return _is_collection(type(value)) and not isinstance(value, Set) and _has_items(value)


def _has_items(collection: object) -> bool:
    """An array of no dimensions only claims to."""
    return getattr(collection, "ndim", None) != 0


def _is_collection(kind: type) -> bool:
    return issubclass(kind, Iterable) and not issubclass(kind, str | bytes | Mapping)


def _name(number: object) -> str:
    return "" if number is None or number != number else str(number).removesuffix(".0")
