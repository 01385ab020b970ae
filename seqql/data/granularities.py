"""`CREATE GRANULARITY`, and finding a granularity by its name."""

from __future__ import annotations

from dataclasses import asdict, replace
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from typing import Any

import numpy as np

from seqql.data.catalog import Catalog
from seqql.data.clocks import Calendar, Granularity, Listed, Periodic, Workdays, holidays_of
from seqql.data.tables import Table
from seqql.data.timeline import Timeline
from seqql.data.times import read_times
from seqql.data.zones import EPOCH, instants_of, zone_name
from seqql.errors import DataError, Place, QueryError, did_you_mean
from seqql.language.sources import Name
from seqql.language.statements import Every, Except, Intervals
from seqql.language.timing import ELAPSED_UNITS, Duration, Scale

BUSINESS_DAY = "business_day"
STORED_KINDS = {kind.__name__: kind for kind in (Workdays, Periodic, Listed)}


def find_granularity(catalog: Catalog, duration: Duration) -> tuple[str, Granularity]:
    """The granularity that a duration counts in, and its name."""
    if duration.scale is Scale.CALENDAR:
        return f"CALENDAR {duration.unit}", Calendar(duration.unit)
    return _named(catalog, Name(duration.unit, duration.place))


def refuse_built_in(name: Name) -> None:
    if name.text.casefold().removesuffix("s") in (*ELAPSED_UNITS, "step", BUSINESS_DAY):
        raise QueryError(f"{name.text} is a built-in unit", name.place, "give the granularity another name")


def stored(granularity: Granularity) -> dict[str, Any]:
    return {"form": type(granularity).__name__, "fields": asdict(granularity)}


def with_exceptions(catalog: Catalog, definition: Except, place: Place | None) -> Workdays:
    is_day = definition.base.text.casefold() in ("day", "days")
    name, base = ("day", Workdays("1111111")) if is_day else _named(catalog, definition.base)
    if not isinstance(base, Workdays):
        hint = "start from business_day, day, or a granularity made from them"
        raise QueryError(f"EXCEPT leaves out whole days, and {name} is not made of days", definition.base.place, hint)
    places = () if definition.holidays is None else (definition.holidays,)
    for where in places:
        holidays_of(where, range(0))
    dates = []
    for text in definition.dates:
        try:
            dates.append(date.fromisoformat(text).isoformat())
        except ValueError:
            raise QueryError(f"{text!r} is not a date", place, "write it as '2026-12-24'") from None
    return replace(base, holidays=base.holidays + places, dates=(*base.dates, *dates))


def periodic(definition: Every, place: Place | None) -> Periodic:
    length, starting = definition.length, definition.starting
    if length.scale not in (Scale.NUMBER, Scale.ELAPSED) or length.amount <= 0:
        raise QueryError("EVERY needs a positive number or elapsed time, such as 10 or 8 hours", length.place)
    if isinstance(starting, Fraction):
        if length.scale is Scale.ELAPSED:
            raise QueryError(
                "an elapsed time starts at a date or timestamp", place, "write STARTING '2026-01-01 06:00'"
            )
        return Periodic(str(length.amount), str(starting), is_numeric=True)
    try:
        start = datetime.fromisoformat(starting)
    except ValueError:
        raise QueryError(f"{starting!r} is not a date or timestamp", place, "write it as '2026-01-01 06:00'") from None
    since_epoch = (start if start.tzinfo else start.replace(tzinfo=UTC)) - EPOCH
    ticks = Timeline("timestamp").ticks(length)
    return Periodic(str(ticks), str(since_epoch // timedelta(microseconds=1)), False, start.tzinfo is not None)


def listed(table: Table, definition: Intervals) -> Listed:
    roles, names = definition.source.roles, (definition.start, definition.end)
    starts, ends = columns = [read_times(table, table.column(name), roles.time_format, name.place) for name in names]
    if not len(starts.ticks):
        raise DataError(f"{table.title} has no rows, and a granularity needs a granule")
    for name, times in zip(names, columns, strict=True):
        if not times.present.all():
            raise DataError(f"{table.where(int(times.present.argmin()))}: {name.text} is empty", name.place)
    is_numeric = starts.timeline.kind == "number"
    if is_numeric != (ends.timeline.kind == "number"):
        raise DataError(f"{table.title}: one of START and END holds numbers, and the other dates", definition.end.place)
    scale = max(times.timeline.scale for times in columns)
    fixed = np.stack([times.fixed for times in columns], axis=1)
    bounds = np.stack([times.ticks for times in columns], axis=1)
    if not is_numeric and (zone := zone_name(roles.timezone)):
        bounds, fixed = np.where(fixed, bounds, instants_of(bounds.ravel(), zone).reshape(-1, 2)), np.ones_like(fixed)
    order = np.argsort(bounds[:, 0], kind="stable")
    exact = (bounds.astype(object) * [scale // times.timeline.scale for times in columns])[order]
    if (empty := exact[:, 1] <= exact[:, 0]).any():
        raise DataError(f"{table.where(int(order[empty.argmax()]))}: the granule's END is not after its START")
    if (overlaps := exact[1:, 0] < exact[:-1, 1]).any():
        earlier, later = (table.where(int(row)) for row in order[overlaps.argmax() :][:2])
        raise DataError(
            f"{later}: the granule overlaps the one at {earlier}", hint="END is the first time after a granule"
        )
    return Listed(tuple(exact.ravel().tolist()), tuple(fixed[order].ravel().tolist()), scale, is_numeric)


def _named(catalog: Catalog, name: Name) -> tuple[str, Granularity]:
    written = name.text.casefold()
    for singular in (written, written.removesuffix("s"), written.removesuffix("es")):
        if entry := catalog.find("granularity", singular):
            fields = entry.definition["fields"].items()
            frozen: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in fields}
            return entry.name, STORED_KINDS[entry.definition["form"]](**frozen)
        if singular == BUSINESS_DAY:
            return singular, Workdays("1111100")
    units = [f"{unit}s" for unit in (*ELAPSED_UNITS, "step", BUSINESS_DAY)]
    in_full = " or ".join(unit for unit in units if unit.startswith(written.removesuffix("s") or written))
    hint = f"write {in_full}" if in_full else did_you_mean(written, units + catalog.names("granularity"))
    raise QueryError(
        f"there is no unit or granularity named {name.text}", name.place, hint or "make it with CREATE GRANULARITY"
    )
