"""From coded entries in any order to sequences. An entry is one event of one row."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.ordering import offsets, stable_order, starts_run
from seqql.data.sequences import Sequences


class Assembled(NamedTuple):
    sequences: Sequences
    order: NDArray[np.int32]  # the entries, by point
    starts_point: NDArray[np.bool_]  # for each of those, whether it is the first of its point


def assemble(
    objects: NDArray[np.int32], times: NDArray[np.int64], ties: NDArray[Any] | None, events: NDArray[np.int32]
) -> Assembled:
    order = stable_order([key for key in (objects, times, ties, events) if key is not None])
    starts_object = starts_run(objects[order])
    times = times[order]
    starts_step = starts_object | starts_run(times)
    if ties is not None:
        starts_step |= starts_run(ties[order])
    events = events[order]
    starts_point = starts_step | starts_run(events)
    sequences = Sequences(
        offsets(starts_object[starts_step]),
        offsets(starts_step[starts_point]),
        times[starts_step],
        events[starts_point],
    )
    return Assembled(sequences, order, starts_point)


def owners(run_start: NDArray[Any]) -> NDArray[np.int32]:
    """For each member of the runs, the number of its run."""
    return np.repeat(np.arange(len(run_start) - 1, dtype=np.int32), np.diff(run_start))
