"""Classes and profiles: the attributes that objects carry."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from seqql.data.log import Log
from seqql.data.rows import RowLabels
from seqql.errors import DataError
from seqql.execution.patterns import Counted
from seqql.kernel import Floats, Ints
from seqql.language.names import quoted_event
from seqql.language.sources import Name
from seqql.recognizer.problem import IGNORED, MEMBER
from seqql.results.patterns.store import KIND_BITS, NEXT, SAME, Patterns, offsets_of

Profile: TypeAlias = tuple[tuple[int, int], ...]  # pairs of an index into the columns and the code of a value


def object_labels(log: Log, column: Name) -> RowLabels:
    """A column with one code for each object. Rows that leave it empty say nothing."""
    labels, objects = log.rows.labels(column), log.rows.objects()
    codes = np.full(len(log.sequences.object_start) - 1, -1, np.int32)
    filled = np.flatnonzero(labels.codes >= 0)
    codes[objects[filled]] = labels.codes[filled]
    for row in filled[codes[objects[filled]] != labels.codes[filled]][:1]:
        one, other = (quoted_event(labels.names[code]) for code in (labels.codes[row], codes[objects[row]]))
        reason = (
            f"object {quoted_event(log.objects[objects[row]])} has two values of {labels.column}: {one} and {other}"
        )
        raise DataError(
            reason,
            column.place,
            "give each object one value, as with max(...) OVER (PARTITION BY ...) in a (SELECT ...)",
        )
    return labels._replace(codes=codes)


class Profiles:
    """The choices of values that objects have in some columns, which are kept in the order in which they print."""

    def __init__(self, log: Log, columns: Sequence[Name]) -> None:
        self._columns = sorted((object_labels(log, column) for column in columns), key=lambda labels: labels.column)

    def mine(
        self, role: Ints, count: Callable[[Ints], Counted], most_support: Floats, min_support: int
    ) -> Iterator[tuple[Profile, Counted]]:
        """Count each profile's patterns, and specialise it only while it has some. `most_support` is by object."""
        pending: list[Profile] = [()]
        while pending:
            profile, narrowed = pending.pop(), role.copy()
            for column, code in profile:
                narrowed[self._columns[column].codes != code] = IGNORED
            counted = count(narrowed)
            yield profile, counted
            if len(counted.patterns):
                members = np.flatnonzero(narrowed == MEMBER)
                for column in reversed(range(profile[-1][0] + 1 if profile else 0, len(self._columns))):
                    reach = np.bincount(self._columns[column].codes[members] + 1, most_support[members])[1:]
                    pending += [
                        (*profile, (column, code)) for code in np.flatnonzero(reach >= min_support)[::-1].tolist()
                    ]

    def text(self, profile: Profile) -> str:
        pairs = ((self._columns[column], code) for column, code in profile)
        return ", ".join(f"{labels.column}={quoted_event(labels.names[code])}" for labels, code in pairs)

    def as_elements(self, profiles: Sequence[Profile], first_code: int) -> Patterns:
        """Each profile as one element of events that no pattern has, so that containment carries over."""
        start = (first_code + 1 + offsets_of(np.array([len(labels.names) for labels in self._columns]))).tolist()
        return Patterns.of(
            [first_code << KIND_BITS | NEXT, *((start[column] + code) << KIND_BITS | SAME for column, code in profile)]
            for profile in profiles
        )
