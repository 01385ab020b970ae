"""Counting methods: their windows, and their bases."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from seqql.data.log import Log
from seqql.errors import LimitError, QueryError
from seqql.kernel import Ints
from seqql.language.query import Method, Query
from seqql.language.timing import Scale
from seqql.planner.timing import FARTHEST, whole_bound
from seqql.recognizer import problem

METHOD_CODES = {
    Method.OBJECTS: problem.OBJECTS,
    Method.WINDOWS: problem.WINDOWS,
    Method.MINIMAL_WINDOWS: problem.MINIMAL_WINDOWS,
    Method.OVERLAPPING: problem.OVERLAPPING,
    Method.DISTINCT: problem.DISTINCT,
    Method.STARTS: problem.STARTS,
}


@dataclass(frozen=True)
class Windows:
    """[k * stride, k * stride + width], in ticks times `scale`, which makes the stride whole."""

    width: int
    stride: int
    scale: int

    def meeting(self, first_times: Ints, last_times: Ints) -> Ints:
        """How many windows meet each range of times."""
        return last_times * self.scale // self.stride - (first_times * self.scale - self.width - 1) // self.stride


def windows_of(query: Query, log: Log) -> Windows | None:
    """None unless the query counts by some kind of window and bounds the span in elapsed time."""
    elapsed = (Scale.NUMBER, Scale.ELAPSED)
    spans = [
        each for each in query.limits if each.measure == "span" and each.is_upper and each.duration.scale in elapsed
    ]
    if query.method not in (Method.WINDOWS, Method.MINIMAL_WINDOWS) or not spans:
        return None
    timeline, times = log.timeline, log.sequences.step_time
    stride = timeline.ticks(query.window_stride) if query.window_stride else Fraction(timeline.default_stride)
    scale = stride.denominator
    width = min(whole_bound(span.operator, timeline.ticks(span.duration) * scale) for span in spans)
    place = (query.window_stride or spans[0].duration).place
    extent = max(abs(int(times.min(initial=0))), int(times.max(initial=0))) * scale + width
    objects = len(log.sequences.object_start) - 1
    most_windows = objects * ((int(np.ptp(times)) * scale + width) // stride.numerator + 1) if objects else 0
    if max(extent, most_windows, stride.numerator) >= FARTHEST:
        raise LimitError("there are too many windows to count in 64 bits", place, "shorten the span, or lengthen EVERY")
    windows = Windows(width, stride.numerator, scale)
    if (query.method is Method.WINDOWS or query.window_stride) and windows.stride > width + 1:
        grain = math.gcd(int(np.gcd.reduce(times, initial=timeline.default_stride)) * scale, windows.stride)
        if windows.stride - grain > width:
            hint = "write COUNT BY WINDOWS EVERY with a step no longer than the span"
            raise QueryError(
                "the windows are shorter than the step between them, so some times are in none", place, hint
            )
    return windows


def object_bases(method: Method, windows: Windows | None, log: Log) -> Ints:
    """What each object adds to the basis of frequencies; 0 if there is none. For STARTS, a bound on it."""
    object_start, times = log.sequences.object_start, log.sequences.step_time
    if method is Method.OBJECTS:
        return np.ones(len(object_start) - 1, np.int64)
    if windows:
        return np.maximum(windows.meeting(times[object_start[:-1]], times[object_start[1:] - 1]), 0)
    return np.diff(object_start).astype(np.int64) * (method is not Method.MINIMAL_WINDOWS)
