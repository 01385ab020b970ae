"""Sources that are sequences already: objects count from 1, and the n-th event-set has time n."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.assembly import assemble, owners
from seqql.data.engine import Engine
from seqql.data.sequences import Sequences
from seqql.data.tables import Table
from seqql.errors import DataError
from seqql.language.names import event_order
from seqql.results.columns import Texts


class Nested(NamedTuple):
    title: str
    sequences: Sequences
    events: Texts
    object_numbers: NDArray[Any]
    warnings: tuple[str, ...]

    def as_table(self, engine: Engine) -> Table:
        step = owners(self.sequences.step_start)
        points = {
            "object": self.object_numbers[owners(self.sequences.object_start)[step]],
            "time": self.sequences.step_time[step],
            "event": np.array(self.events.tolist(), object)[self.sequences.event],
        }
        with engine.viewing(points) as view:
            relation = engine.working_table(f"SELECT object, time, event::VARCHAR AS event FROM {view}")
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


def read_lists(title: str, lists: Iterable[Any]) -> Nested:
    """Each list holds events, or collections of simultaneous events."""
    objects, times, names = [], [], []
    list_count = empty_events = 0
    for list_count, sequence in enumerate(lists, 1):
        if not _is_collection(sequence) or isinstance(sequence, set | frozenset):
            hint = "give a list of lists, such as [['a', 'b'], ['a', ['b', 'c']]], or a data frame"
            raise DataError(
                f"{title}, item {list_count}: a {type(sequence).__name__} is not a list of events", hint=hint
            )
        for time, element in enumerate(sequence, 1):
            for event in element if _is_collection(element) else (element,):
                if (
                    name := event
                    if isinstance(event, str)
                    else _name(event, f"{title}, list {list_count}, item {time}")
                ):
                    objects.append(list_count)
                    times.append(time)
                    names.append(name)
                else:
                    empty_events += 1
    code_of = codes_in_print_order(names)
    owner = np.array(objects, np.int32)
    codes = np.fromiter(map(code_of.__getitem__, names), np.int32, len(names))
    sequences = assemble(owner, np.array(times, np.int64), None, codes).sequences
    numbers = np.flatnonzero(np.bincount(owner))
    try:
        events = Texts.of(code_of)
    except UnicodeEncodeError as error:
        raise DataError(f"{title}: the event {error.object!r} is not valid Unicode") from None
    return Nested(title, sequences, events, numbers, empties_warning(title, list_count - len(numbers), empty_events))


def _is_collection(value: object) -> bool:
    return not isinstance(value, str | int | bytes | Mapping) and isinstance(value, Iterable)


def _name(event: object, where: str) -> str:
    if event is None or (isinstance(event, Number) and event != event):
        return ""
    if not isinstance(event, Number):
        raise DataError(f"{where}: a {type(event).__name__} is not an event; events are strings or numbers")
    return str(event).removesuffix(".0")
