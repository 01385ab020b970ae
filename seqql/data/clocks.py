"""Granularities as functions from ticks to granules, and their values on a log's steps."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from seqql.data.timeline import MICROSECONDS, Timeline
from seqql.data.zones import DAY, Ticks, instants_of, wall_clock
from seqql.errors import QueryError, did_you_mean
from seqql.extras import require
from seqql.language.timing import Duration

Mask: TypeAlias = NDArray[np.bool_]
MONTHS = {"month": 1, "quarter": 3, "year": 12}
FIRST_MONDAY = 4 * DAY


class Clock(NamedTuple):
    """`granule` holds each step's granule and never falls as time rises. A time in a hole has the next granule.

    `fails` marks the steps on which a limit fails, and is None if there are none. `at` gives any ticks' granules.
    """

    name: str
    granule: Ticks
    fails: Mask | None
    at: Callable[[Ticks], Ticks]


class Granules(NamedTuple):
    number: Ticks
    in_hole: Mask | None = None
    past_last: Mask | None = None


Numbering: TypeAlias = Callable[[Ticks], Granules]


@dataclass(frozen=True)
class Calendar:
    unit: str

    def numbering(self, timeline: Timeline, times: Ticks, duration: Duration) -> Numbering:
        timeline.require_dates(f"calendar {self.unit}s", duration)
        zone = timeline.local_zone
        if self.unit in MONTHS:
            months = MONTHS[self.unit]
            return _by_day(zone, lambda days: Granules(days.astype("datetime64[M]").astype(np.int64) // months))
        length = MICROSECONDS[self.unit]
        return lambda ticks: Granules(
            (wall_clock(ticks, zone, length if length < DAY else None) - FIRST_MONDAY) // length
        )


@dataclass(frozen=True)
class Workdays:
    """The days of `week` (Monday first), less the holidays of some places and some dates."""

    week: str
    holidays: tuple[str, ...] = ()
    dates: tuple[str, ...] = ()

    def numbering(self, timeline: Timeline, times: Ticks, duration: Duration) -> Numbering:
        timeline.require_dates(duration.unit, duration)
        ends = np.array([times.min(), times.max()] if len(times) else [0, 0], "datetime64[us]")
        first_year, last_year = ends.astype("datetime64[Y]").astype(np.int64) + 1970
        years = range(max(first_year - 1, 1), min(last_year + 1, 9999) + 1)
        closed = [*self.dates, *(day for place in self.holidays for day in holidays_of(place, years))]
        calendar = np.busdaycalendar(self.week, np.array(closed, "datetime64[D]"))

        def of_days(days: NDArray[Any]) -> Granules:
            # Counting the workdays before a day gives a day off the number of the next workday.
            before = np.busday_count(np.datetime64("0000-01-01"), days, busdaycal=calendar)
            return Granules(before, ~np.is_busday(days, busdaycal=calendar))

        return _by_day(timeline.local_zone, of_days)


@dataclass(frozen=True)
class Periodic:
    """Lengths and starts are exact fractions as text: of 1 on numeric time, and else of a microsecond."""

    length: str
    start: str
    is_numeric: bool
    has_offset: bool = False

    def numbering(self, timeline: Timeline, times: Ticks, duration: Duration) -> Numbering:
        _require_kind(timeline, self.is_numeric, duration)
        length, start = Fraction(self.length) * timeline.scale, Fraction(self.start) * timeline.scale
        if self.has_offset:
            start = Fraction(int(wall_clock(np.array([int(start)]), timeline.local_zone)[0]))
        start %= length
        common = math.lcm(length.denominator, start.denominator)

        def number(ticks: Ticks) -> Granules:
            wall = wall_clock(ticks, timeline.local_zone)
            reach = max(int(wall.max(initial=1)), -int(wall.min(initial=0)))
            if reach / length >= 2**62:
                raise QueryError(f"{duration.unit} is too fine: the times span more than 2^62 granules", duration.place)
            exact = wall if (reach + length) * common < 2**63 else wall.astype(object)
            return Granules(((exact * common - int(start * common)) // int(length * common)).astype(np.int64))

        return number


@dataclass(frozen=True)
class Listed:
    """Half-open granules in order. A bound is `bounds[i] / scale`, on the wall clock unless it is `fixed` in UTC."""

    bounds: tuple[int, ...]  # the start and the end of each granule, in turn
    fixed: tuple[bool, ...]
    scale: int
    is_numeric: bool

    def numbering(self, timeline: Timeline, times: Ticks, duration: Duration) -> Numbering:
        _require_kind(timeline, self.is_numeric, duration)
        # The first tick at or after each bound. One past the 64-bit range is as good as any further one.
        exact = (-(-bound * timeline.scale // self.scale) for bound in self.bounds)
        bounds = np.array([min(max(bound, -(2**63)), 2**63 - 1) for bound in exact], np.int64)
        bounds = np.maximum.accumulate(np.where(self.fixed, bounds, instants_of(bounds, timeline.local_zone)))

        def number(ticks: Ticks) -> Granules:
            passed = np.searchsorted(bounds, ticks, "right")
            return Granules(passed >> 1, passed & 1 == 0, passed == len(bounds))

        return number


Granularity: TypeAlias = Calendar | Workdays | Periodic | Listed


def clock_of(granularity: Granularity, name: str, duration: Duration, timeline: Timeline, times: Ticks) -> Clock:
    numbering = granularity.numbering(timeline, times, duration)
    granule, in_hole, past_last = numbering(times)
    fails = in_hole if duration.strict else past_last
    return Clock(
        name, granule, fails if fails is not None and fails.any() else None, lambda ticks: numbering(ticks).number
    )


def holidays_of(place: str, years: range) -> list[date]:
    """`place` is a country (`FI`), a part of one (`US-CA`) or a market (`NYSE`)."""
    holidays = require("holidays", "EXCEPT HOLIDAYS")
    code, _, part = place.partition("-")
    known = holidays.list_supported_countries() | holidays.list_supported_financial()
    if code.upper() not in known:
        hint = did_you_mean(code, known) or "use a country's code such as 'FI' or 'US-CA', or a market's such as 'NYSE'"
        raise QueryError(f"no holidays are known for {place!r}", hint=hint)
    parts = {name.upper(): name for name in known[code.upper()]}
    if part and part.upper() not in parts:
        raise QueryError(f"no holidays are known for {place!r}", hint=f"the parts of {code} are {', '.join(parts)}")
    return list(getattr(holidays, code.upper())(subdiv=parts.get(part.upper()), years=years))


def _by_day(zone: str | None, of_days: Callable[[NDArray[Any]], Granules]) -> Numbering:
    """Work out each day in the range once, and look the times up."""

    def number(ticks: Ticks) -> Granules:
        days = wall_clock(ticks, zone) // DAY
        first, last = (int(days.min()), int(days.max())) if len(days) else (0, 0)
        if last - first > len(days):
            return of_days(days.astype("datetime64[D]"))
        granule, in_hole, _ = of_days(np.arange(first, last + 1).astype("datetime64[D]"))
        days -= first
        return Granules(granule[days], None if in_hole is None else in_hole[days])

    return number


def _require_kind(timeline: Timeline, is_numeric: bool, duration: Duration) -> None:
    if not is_numeric:
        timeline.require_dates(duration.unit, duration)
    elif timeline.kind != "number":
        raise QueryError(f"{duration.unit} is defined on numbers, and the times are {timeline.kind}s", duration.place)
