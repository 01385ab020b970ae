"""Rows, and the points that they stand as."""

import csv
import io
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import combinations, pairwise
from math import inf
from typing import NamedTuple
from zoneinfo import ZoneInfo

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def subsets(items, least=0, most=inf):
    return [chosen for size in range(least, min(most, len(items)) + 1) for chosen in combinations(items, size)]


def grouped(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def number_text(number):
    return str(number) if number.denominator == 1 else f"{Decimal(number.numerator) / number.denominator:f}"


def sql_text(value):
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else number_text(value)


def seconds_since_epoch(instant):
    return Fraction((instant - EPOCH) // timedelta(microseconds=1), 10**6)


def csv_text(header, records):
    text = io.StringIO()
    cells = [[number_text(cell) if isinstance(cell, Fraction) else cell for cell in record] for record in records]
    csv.writer(text, lineterminator="\n").writerows([header, *cells])
    return text.getvalue()


def quoted(name):
    is_plain = name.isdigit() or (name.isidentifier() and name.lower() not in ("_", "any", "all", "under"))
    return name if is_plain else sql_text(name)


class Event(NamedTuple):
    name: str
    values: tuple = ()

    def __str__(self):
        values = ", ".join(f"{column}={quoted(value)}" for column, value in self.values)
        return quoted(self.name) + (f"[{values}]" if values else "")

    @property
    def order(self):
        if self.values:
            return (1, str(self))
        return (0, int(self.name)) if self.name.isdigit() else (1, self.name)


class Moment(NamedTuple):
    """Moments order by time and tie-break. `step` numbers the moments of one object."""

    time: object
    tie: int
    step: int


@dataclass(frozen=True, eq=False)
class Point:
    moment: Moment
    event: Event
    rows: list


@dataclass(frozen=True, eq=False)
class Sequence:
    name: str
    points: list

    def attribute(self, column):
        return self.points[0].rows[0][column]


@dataclass(frozen=True)
class Log:
    """Rows are dicts with at least `object`, `time` and `event`. Dates and timestamps are seconds since the epoch."""

    rows: list
    kind: str = "number"
    zone: str = "UTC"
    then: str | None = None
    taxonomy: tuple = ()
    dimensions: tuple = ()
    session_gap: object = None
    columns: tuple = ("object", "time", "event")
    known_lineages: dict = field(default_factory=dict, repr=False, compare=False)

    def __str__(self):
        roles = [f"TIME time THEN {self.then}"] * bool(self.then) + [f"TIMEZONE '{self.zone}'"] * (self.zone != "UTC")
        roles += [f"SESSION GAP {self.session_gap}"] * bool(self.session_gap)
        return (
            "'events.csv'"
            + (f" ({', '.join(roles)})" if roles else "")
            + (" WITH TAXONOMY kinds" if self.taxonomy else "")
            + (f" DIMENSIONS ({', '.join(self.dimensions)})" if self.dimensions else "")
        )

    def declaration(self):
        if self.taxonomy:
            return "CREATE OR REPLACE TAXONOMY kinds FROM 'kinds.csv' (CHILD child, PARENT parent)"

    def files(self):
        records = [map((row | {"time": self.written(row["time"])}).get, self.columns) for row in self.rows]
        files = {"events.csv": csv_text(self.columns, records)}
        if self.taxonomy:
            files["kinds.csv"] = csv_text(("child", "parent"), self.taxonomy)
        return files

    def local(self, time):
        return (EPOCH + timedelta(microseconds=int(time * 10**6))).astimezone(ZoneInfo(self.zone))

    def wall_clock(self, time):
        """It stands still through the second pass of a repeated hour."""
        while self.local(time).fold:
            time = time // 60 * 60 - 1
        return self.local(time).replace(tzinfo=None)

    def written(self, time):
        if self.kind == "number":
            return number_text(time)
        return str(self.local(time).date() if self.kind == "date" else self.local(time))

    def names_at_or_above(self, name):
        return {name}.union(*(self.names_at_or_above(parent) for child, parent in self.taxonomy if child == name))

    def lineage(self, event):
        """The event and all its ancestors."""
        if event not in self.known_lineages:
            names = self.names_at_or_above(event.name)
            self.known_lineages[event] = {Event(name, values) for name in names for values in subsets(event.values)}
        return self.known_lineages[event]

    def stands_as(self, row):
        values = tuple((column, row[column]) for column in self.dimensions if row[column] is not None)
        return self.lineage(Event(row["event"], values))

    def are_related(self, event, other):
        return event in self.lineage(other) or other in self.lineage(event)

    @cached_property
    def sequences(self):
        by_object = grouped((row["object"], row) for row in self.rows)
        sessions = [session for name, rows in by_object.items() for session in self.sessions_of(name, rows)]
        return [Sequence(name, self.points_of(rows)) for name, rows in sessions]

    def sessions_of(self, name, rows):
        if not self.session_gap:
            return [(name, rows)]
        moments = [Moment(time, 0, 0) for time in sorted(row["time"] for row in rows)]
        starts = [later.time for last, later in pairwise(moments) if self.session_gap.compares(">", last, later, self)]
        return grouped((f"{name}#{1 + sum(start <= row['time'] for start in starts)}", row) for row in rows).items()

    def points_of(self, rows):
        def tie(position, row):
            return position if self.then == "ROW" else row.get(self.then, 0)

        by_time = grouped(((row["time"], tie(position, row)), row) for position, row in enumerate(rows))
        points = []
        for step, when in enumerate(sorted(by_time)):
            by_event = grouped((event, row) for row in by_time[when] for event in self.stands_as(row))
            for event in sorted(by_event, key=lambda event: event.order):
                points.append(Point(Moment(*when, step), event, by_event[event]))
        return points

    @cached_property
    def ends(self):
        moments = [point.moment for sequence in self.sequences for point in sequence.points]
        return min(moments), max(moments)
