"""`DESCRIBE`: a first look at a source."""

from __future__ import annotations

from datetime import timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np

from seqql.data.assembly import owners
from seqql.data.log import Log
from seqql.data.ordering import offsets, starts_run
from seqql.data.timeline import Timeline
from seqql.data.zones import EPOCH
from seqql.language.names import quoted_event
from seqql.results.columns import Texts
from seqql.results.result import Result

COMMONEST_SHOWN = 10


def describe_log(log: Log) -> Result:
    object_start, _, step_time, event = log.sequences
    facts = {"objects": str(len(object_start) - 1), "events": str(len(log.events)), "points": str(len(event))}
    if len(event):
        timeline = log.timeline
        lengths = log.sequences.points_by_object()
        counts = np.bincount(event)
        facts |= {
            "time": timeline.kind + (f" ({timeline.zone})" if timeline.zone else ""),
            "first time": time_text(timeline, int(step_time.min())),
            "last time": time_text(timeline, int(step_time.max())),
            "shortest object": str(lengths.min()),
            "median object": f"{np.median(lengths):.1f}".removesuffix(".0"),
            "longest object": str(lengths.max()),
            "points with tied times": f"{_tied_points(log) / len(event):.1%}",
        }
        for rank, code in enumerate(np.argsort(-counts, kind="stable")[:COMMONEST_SHOWN].tolist(), 1):
            facts[f"commonest event {rank}"] = f"{quoted_event(log.events[code])} ({counts[code]})"
    return text_result({"property": list(facts), "value": list(facts.values())})


def text_result(columns: dict[str, list[str]]) -> Result:
    return Result({name: Texts.of(cells) for name, cells in columns.items()}, len(next(iter(columns.values()))))


def _tied_points(log: Log) -> int:
    """The points that share their object and time with another."""
    object_start, step_start, step_time, _ = log.sequences
    sizes = np.diff(step_start[offsets(starts_run(step_time) | starts_run(owners(object_start)))])
    return int(sizes[sizes > 1].sum())


def time_text(timeline: Timeline, tick: int) -> str:
    if timeline.kind == "number":
        return format(Decimal(tick) / timeline.scale, "f")
    instant = EPOCH + timedelta(microseconds=tick)
    if timeline.kind == "date":
        return str(instant.date())
    near_the_ends = instant.year in (1, 9999)  # a zone could push these out of Python's range
    if timeline.zone is None:
        return str(instant.replace(tzinfo=None))
    return str(instant if near_the_ends else instant.astimezone(ZoneInfo(timeline.zone)))
