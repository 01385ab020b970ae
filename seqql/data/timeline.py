"""What a log's ticks mean."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

from seqql.data.zones import DAY, HOUR, MINUTE, SECOND, Ticks
from seqql.errors import QueryError
from seqql.language.timing import Duration, Scale
from seqql.results.columns import Column, Instants

Kind: TypeAlias = Literal["number", "date", "timestamp"]

MICROSECONDS = {"millisecond": 1000, "second": SECOND, "minute": MINUTE, "hour": HOUR, "day": DAY, "week": 7 * DAY}


@dataclass(frozen=True)
class Timeline:
    """Numbers have `scale` ticks to 1. Dates and timestamps are microseconds since the epoch.

    Only timestamps have a `zone`, and only where the source or its times name one. A date is its midnight in UTC.
    """

    kind: Kind = "number"
    scale: int = 1
    zone: str | None = None
    is_empty: bool = False  # with no times to tell their kind, any duration suits

    @property
    def default_stride(self) -> int:
        return {"number": self.scale, "date": DAY, "timestamp": SECOND}[self.kind]

    @property
    def local_zone(self) -> str | None:
        """The zone, if its wall clock is not UTC."""
        return None if self.zone == "UTC" else self.zone

    def ticks(self, duration: Duration) -> Fraction:
        """The exact length of a bare number or of an elapsed time."""
        amount = f"{float(duration.amount):.15g}" if abs(duration.amount) < 10**300 else "this number"
        if duration.scale is Scale.NUMBER:
            if self.kind != "number" and duration.amount:
                hint = f"write {amount} seconds, {amount} minutes, {amount} hours, {amount} days or {amount} steps"
                raise QueryError(f"the times are {self.kind}s, so {amount} needs a unit", duration.place, hint)
            return duration.amount * self.scale
        self.require_dates(f"{duration.unit}s", duration)
        return duration.amount * MICROSECONDS[duration.unit]

    def require_dates(self, unit: str, duration: Duration) -> None:
        if self.kind == "number" and not self.is_empty:
            hint = (
                "write a bare number, or say what the times count: TIME col FORMAT '%s' takes seconds since 1970, "
                "'epoch_ms' milliseconds, and 'spreadsheet' the serial dates of Excel"
            )
            raise QueryError(f"the times are plain numbers, which have no {unit}", duration.place, hint)

    def column(self, ticks: Ticks) -> Column:
        if self.kind == "timestamp":
            return Instants(ticks, self.zone)
        if self.kind == "date":
            return (ticks // DAY).astype("datetime64[D]")
        return ticks if self.scale == 1 else ticks / self.scale
