"""A column of any type as exact ticks."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.dates import FORMAT_HINT, DateReading, read_dates
from seqql.data.numbers import NUMBER, is_numeric, read_ticks, with_point
from seqql.data.sql import identifier
from seqql.data.tables import Table
from seqql.data.timeline import Timeline
from seqql.data.zones import DAY, FIRST_DAY, LAST_DAY, Ticks, instants_of
from seqql.errors import Place

END = (LAST_DAY + 1) * DAY


class Times(NamedTuple):
    ticks: Ticks
    present: NDArray[np.bool_]
    timeline: Timeline


class WrittenTimes(NamedTuple):
    """Times before a zone is applied. `fixed` marks those with an offset of their own, whose ticks are in UTC."""

    ticks: Ticks
    present: NDArray[np.bool_]
    fixed: NDArray[np.bool_]
    timeline: Timeline

    def in_zone(self, zone: str | None) -> Times:
        if self.timeline.kind != "timestamp":
            return Times(self.ticks, self.present, self.timeline)
        ticks = self.ticks if zone is None else np.where(self.fixed, self.ticks, instants_of(self.ticks, zone))
        return Times(ticks, self.present, Timeline("timestamp", zone=zone or ("UTC" if self.fixed.any() else None)))


def read_times(table: Table, column: str, time_format: str | None, place: Place | None) -> WrittenTimes:
    kind, cell = table.types[column], identifier(column)
    if re.fullmatch(r"TIMESTAMP WITH TIME ZONE|TIMESTAMPTZ_\w+", kind):
        reading = DateReading(f"{cell}::TIMESTAMPTZ", "true", True)
    elif re.fullmatch(r"DATE|TIMESTAMP(_\w+)?", kind):
        reading = DateReading(f"{cell}::TIMESTAMP", "false", kind != "DATE")
    elif kind in ("INTERVAL", "TIME", "TIME_NS"):
        reading = DateReading(f"DATE '1970-01-01' + {cell}{'::TIME' * (kind == 'TIME_NS')}", "false", True)
    elif time_format is None and (is_numeric(kind) or _starts_with_number(table, column)):
        ticks, present, scale = read_ticks(table, column, place, FORMAT_HINT)
        return WrittenTimes(
            ticks, present, np.zeros(len(ticks), np.bool_), Timeline("number", scale, is_empty=not present.any())
        )
    else:
        reading = read_dates(table, column, time_format, place)
    # An infinite time has no epoch_us, and stands as the day after the last.
    ticks, present, fixed = table.engine.arrays(f"""
        SELECT coalesce(epoch_us(wall), (wall IS NOT NULL)::INT * {END}), wall IS NOT NULL, wall IS NOT NULL AND fixed
        FROM (SELECT {reading.wall} AS wall, {reading.has_zone} AS fixed FROM {table.relation})
    """)
    if (outside := (ticks < FIRST_DAY * DAY) | (ticks >= END)).any():
        raise table.bad_cell(column, int(outside.argmax()), "is not within the years 1 to 9999", place)
    return WrittenTimes(ticks, present, fixed, Timeline("timestamp" if reading.has_clock else "date"))


def _starts_with_number(table: Table, column: str) -> bool:
    """Decides only which error a mixed column gets: either reader checks every value."""
    text = with_point(table, table.text(column))
    return all(re.fullmatch(NUMBER, cell) for cell in table.first(text, f"{text} IS NOT NULL"))
