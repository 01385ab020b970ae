"""From coded entries in any order to sequences. An entry is one event of one row."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.ordering import offsets, sorted_keys, starts_run
from seqql.data.sequences import Sequences


class Assembled(NamedTuple):
    sequences: Sequences
    find_order: Callable[[], NDArray[np.int32]]  # the entries, by point
    starts_point: NDArray[np.bool_]  # for each of those, whether it is the first of its point


def assemble(
    objects: NDArray[np.int32], times: NDArray[np.int64], ties: NDArray[Any] | None, events: NDArray[np.int32]
) -> Assembled:
    keys, find_order = sorted_keys([key for key in (objects, times, ties, events) if key is not None])
    objects, times, *tie_breaks, events = keys
    starts_object = starts_run(objects)
    starts_step = reduce(np.logical_or, map(starts_run, (times, *tie_breaks)), starts_object)
    starts_point = starts_step | starts_run(events)
    sequences = Sequences(
        offsets(starts_object[starts_step]),
        offsets(starts_step[starts_point]),
        times[starts_step],
        events[starts_point],
    )
    return Assembled(sequences, find_order, starts_point)


def owners(run_start: NDArray[Any]) -> NDArray[np.int32]:
    """For each member of the runs, the number of its run."""
    return np.repeat(np.arange(len(run_start) - 1, dtype=np.int32), np.diff(run_start))
