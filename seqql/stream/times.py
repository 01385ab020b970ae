"""The times that a window covers. Each batch is read alone, so their ticks may differ in scale."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import numpy as np

from seqql.data.loading import MAX_TIME_RANGE
from seqql.data.timeline import Timeline
from seqql.data.zones import EPOCH, instants_of
from seqql.errors import DataError, Place, QueryError
from seqql.language.printer import printed


@dataclass(frozen=True)
class TimeRange:
    """From the first time to the last, in the timeline's ticks."""

    timeline: Timeline
    first: int
    last: int

    def meets(self, start: Fraction, end: Fraction) -> bool:
        return self.first <= end * self.timeline.scale and start * self.timeline.scale <= self.last


def joined(ranges: Iterable[TimeRange | None]) -> TimeRange | None:
    """One range, on a timeline that suits them all. A batch with no objects has none."""
    parts = [span for span in ranges if span]
    if not parts:
        return None
    lines = [part.timeline for part in parts]
    kinds = {line.kind for line in lines}
    if "number" in kinds and len(kinds) > 1:
        raise DataError(f"the batch's times are {lines[-1].kind}s, and the stream's are {lines[0].kind}s")
    scale = max(line.scale for line in lines)
    first = min(part.first * (scale // part.timeline.scale) for part in parts)
    last = max(part.last * (scale // part.timeline.scale) for part in parts)
    if last - first >= MAX_TIME_RANGE or max(-first, last) >= 2**63:
        raise DataError("the batch's times and the stream's do not fit together in 64 bits")
    zones = [line.local_zone for line in lines] + [line.zone for line in lines]
    zone = next(filter(None, zones), None)
    return TimeRange(Timeline("timestamp" if len(kinds) > 1 else lines[0].kind, scale, zone), first, last)


def moment(written: str | Fraction, timeline: Timeline, place: Place | None) -> Fraction:
    """A time in a query, as a number or in microseconds. With no offset, it is on the wall clock of the zone."""
    is_numeric = timeline.kind == "number"
    try:
        if is_numeric:
            return Fraction(written if isinstance(written, Fraction) else repr(float(written)))
        time = datetime.fromisoformat(str(written) if isinstance(written, str) else "")
    except ValueError:
        shown = printed(written) if isinstance(written, Fraction) else repr(written)
        hint = f"write it as {'17.5' if is_numeric else repr('2026-01-31 09:30')}"
        raise QueryError(f"the stream's times are {timeline.kind}s, and {shown} is not one", place, hint) from None
    ticks = ((time if time.tzinfo else time.replace(tzinfo=UTC)) - EPOCH) // timedelta(microseconds=1)
    return Fraction(ticks if time.tzinfo else int(instants_of(np.array([ticks]), timeline.local_zone)[0]))
