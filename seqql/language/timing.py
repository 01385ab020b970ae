"""Durations, and the timing limits that are written with them."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from typing import Literal, TypeAlias

from seqql.errors import Place

Measure: TypeAlias = Literal["gap", "span", "spread"]

MEASURES: tuple[Measure, ...] = ("gap", "span", "spread")
ELAPSED_UNITS = ("millisecond", "second", "minute", "hour", "day", "week")
CALENDAR_UNITS = ("minute", "hour", "day", "week", "month", "quarter", "year")
BUILT_IN_UNITS = frozenset({*ELAPSED_UNITS, *CALENDAR_UNITS, "step", "business_day"})


class Scale(Enum):
    """What a duration counts."""

    NUMBER = "number"  # `5`; also a bare `0`, which suits any kind of time
    ELAPSED = "elapsed"  # `2 hours`: a unit from millisecond to week
    CALENDAR = "calendar"  # `1 CALENDAR day`: a unit from minute to year
    NAMED = "named"  # `2 business_days`, `1 shift`
    STEP = "step"


@dataclass(frozen=True)
class Duration:
    """`unit` is in lower case. It is singular, except in a NAMED scale, where it is as written."""

    amount: Fraction
    scale: Scale = Scale.NUMBER
    unit: str = ""
    strict: bool = False
    place: Place | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Limit:
    """One bound. `=` and `BETWEEN` are two of these."""

    measure: Measure
    operator: Literal["<", "<=", ">=", ">"]
    duration: Duration

    @property
    def is_upper(self) -> bool:
        return self.operator in ("<", "<=")
