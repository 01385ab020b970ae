"""An event log as flat arrays."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Sequences(NamedTuple):
    """Objects hold steps, and steps hold points. A step is one object's points at one time (and tie-break).

    Steps are in time order, and a step's points are in order of event code, without repeats.
    No object or step is empty. The arrays are contiguous and writable, so that each kernel has one signature.
    """

    object_start: NDArray[np.int32]  # object o holds the steps object_start[o]:object_start[o + 1]
    step_start: NDArray[np.int32]  # step s holds the points step_start[s]:step_start[s + 1]
    step_time: NDArray[np.int64]  # in ticks
    event: NDArray[np.int32]  # codes rise in the order in which an element prints its events

    def points_by_object(self) -> NDArray[np.int32]:
        return np.diff(self.step_start[self.object_start])
