"""Instants and wall clocks in a time zone, a whole array at a time. Both are counted in microseconds."""

from __future__ import annotations

from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import TypeAlias
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
from numpy.typing import NDArray

from seqql.errors import QueryError, did_you_mean

Ticks: TypeAlias = NDArray[np.int64]

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # the years 1 to 9999


def zone_name(written: str | None) -> str | None:
    """The zone as the time zone database spells it."""
    if written is None:
        return None
    try:
        return ZoneInfo(written).key
    except (KeyError, ValueError, OSError):
        known = {name.casefold(): name for name in available_timezones()}
    if written.casefold() not in known:
        hint = did_you_mean(written, known.values()) or "use a name such as 'Europe/Helsinki' or 'UTC'"
        raise QueryError(f"there is no time zone {written!r}", hint=hint)
    return known[written.casefold()]


def instants_of(wall: Ticks, zone: str | None) -> Ticks:
    """A local time that occurs twice is the earlier one. One that the clock skips is read by the offset before."""
    if zone is None:
        return wall
    changes, offsets = _offsets_around(wall, zone)
    return wall - offsets[np.searchsorted(changes + np.maximum(offsets[:-1], offsets[1:]), wall, "right")]


def wall_clock(instants: Ticks, zone: str | None, unit: int | None = None) -> Ticks:
    """Local time that never runs backward: through a repeated hour it stands still.

    With a `unit`, the clock ignores jumps of whole units, so that it passes through each real hour or minute once.
    """
    if zone is None:
        return instants
    changes, offsets = _offsets_around(instants, zone)
    if unit:
        offsets %= unit
    period = np.searchsorted(changes, instants, "right")
    reached = np.concatenate(([np.iinfo(np.int64).min], changes + offsets[:-1] - 1))
    return np.maximum(instants + offsets[period], reached[period])


def _offsets_around(times: Ticks, zone: str) -> tuple[Ticks, Ticks]:
    """The instants near these times at which the offset changes, and the offset before the first and after each."""
    rules = ZoneInfo(zone)

    def offset(second: int) -> int:
        within_years = min(max(second, (FIRST_DAY + 1) * 86_400), LAST_DAY * 86_400)
        delta = (EPOCH + timedelta(seconds=within_years)).astimezone(rules).utcoffset()
        return (delta or timedelta()) // timedelta(microseconds=1)

    midnights = [day * 86_400 for day in _days_around(times)]
    changes, offsets = [], [offset(midnights[0])]
    for earlier, later in pairwise(midnights):
        if (fresh := offset(later)) != offsets[-1]:
            change = earlier + bisect_left(range(earlier, later), True, key=lambda second: offset(second) == fresh)
            changes.append(change * SECOND)
            offsets.append(fresh)
    return np.array(changes, np.int64), np.array(offsets, np.int64)


def _days_around(times: Ticks) -> list[int]:
    if not len(times):
        return [0]
    days = times // DAY
    first = days.min()
    days -= first
    present = np.flatnonzero(np.bincount(days)) + first
    return list(np.unique(present[:, None] + np.arange(-1, 3)).tolist())
