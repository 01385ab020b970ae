"""A source as one step for each row, for `MINE DEPENDENCIES`."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.log import Log
from seqql.data.ordering import offsets, starts_run
from seqql.language.sources import Name
from seqql.results.columns import Texts
from seqql.runtime import Run


class Steps(NamedTuple):
    """Object o holds the rows `object_start[o]:object_start[o + 1]`. `codes[row, column]` is -1 for a null."""

    object_start: NDArray[np.int32]
    codes: NDArray[np.int32]
    columns: tuple[str, ...]
    values: tuple[Texts, ...]


def steps_of(log: Log, over: tuple[Name, ...], run: Run) -> Steps:
    """`log` was loaded without events, so it has one entry for each row."""
    labels = [log.rows.labels(name) for name in over]
    if tied := len(log.rows.point) - len(log.sequences.step_time):
        run.warn(f"{tied:,} of the rows repeat the time of another, and keep their order; THEN names a tie-break")
    return Steps(
        offsets(starts_run(log.rows.objects())),
        np.stack([label.codes for label in labels], axis=1),
        tuple(label.column for label in labels),
        tuple(label.names for label in labels),
    )
