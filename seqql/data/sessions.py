"""`SESSION GAP`: cutting objects where they fall silent."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from seqql.data.assembly import owners
from seqql.data.clocks import Clock
from seqql.data.coding import numerals
from seqql.data.log import Log
from seqql.data.ordering import offsets, positions_in_runs, starts_run
from seqql.language.timing import Duration, Scale
from seqql.results.arrow import side_by_side
from seqql.results.columns import Labels, Texts


def in_sessions(log: Log, gap: Duration, has_objects: bool, clock_of: Callable[[Duration, Log], Clock]) -> Log:
    """The sessions of `ann` are named `ann#1`, `ann#2`, ... Those of one long sequence are numbered."""
    times, longest = log.sequences.step_time, gap.amount
    starts_session = np.zeros(len(times), np.bool_)
    if gap.scale is Scale.STEP:
        times = np.cumsum(starts_run(times))
    elif gap.scale in (Scale.CALENDAR, Scale.NAMED):
        clock = clock_of(gap, log)
        times = clock.granule
        if clock.fails is not None:
            starts_session[1:] = clock.fails[1:] | clock.fails[:-1]
    else:
        longest = log.timeline.ticks(gap)
    starts_session[1:] |= np.diff(times) > math.floor(longest)
    starts_session[log.sequences.object_start[:-1]] = True
    sequences = log.sequences._replace(object_start=offsets(starts_session))

    def name_sessions() -> Texts:
        owner = owners(log.sequences.object_start)[starts_session]
        numbers = positions_in_runs(offsets(starts_run(owner)))
        if not has_objects:
            return numerals(numbers)
        return side_by_side([Labels(owner, log.objects), "#", numerals(numbers)])

    return replace(
        log, sequences=sequences, name_objects=name_sessions, find_rows=lambda: replace(log.rows, sequences=sequences)
    )
