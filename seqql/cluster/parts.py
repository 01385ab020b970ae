"""A part of a log holds whole objects, or a period of the only one. A worker loads it and compiles queries on it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from seqql.cluster.blocks import Workbench
from seqql.cluster.pieces import Piece, array_bytes
from seqql.cluster.scans import Scanned
from seqql.cluster.shuffle import OBJECT, Hand, part_table, pooled
from seqql.cluster.workers import TaskRun
from seqql.data.catalog import Entry
from seqql.data.column_types import typed_cell
from seqql.data.database import Database
from seqql.data.dates import read_dates
from seqql.data.log import Log, Lost
from seqql.data.roles import mentions
from seqql.data.rows import RowLabels
from seqql.data.sequences import Sequences
from seqql.data.timeline import Timeline
from seqql.execution.groups import object_labels
from seqql.execution.job import Extent, Job
from seqql.kernel import Flags, Ints
from seqql.language.query import Method, Query, Target
from seqql.language.sources import Name, Source
from seqql.planner.compiler import Compiled
from seqql.planner.counting import Windows, object_bases
from seqql.planner.syntax import object_columns, row_mentions
from seqql.results.arrow import take
from seqql.results.columns import Texts
from seqql.runtime import Run


class Needs(NamedTuple):
    """What loading must know of a query. Queries with equal needs share their parts."""

    source: Source
    sql: tuple[str, ...]
    numbers: tuple[str, ...]
    object_columns: tuple[Name, ...]
    names_objects: bool

    @classmethod
    def of(cls, query: Query) -> Needs:
        numbers = tuple(aggregate.column for aggregate in query.aggregates)
        sql = tuple(row_mentions(replace(query, aggregates=())))
        return cls(query.source, sql, numbers, tuple(object_columns(query)), query.target is Target.MATCHES)


class Summary(NamedTuple):
    """All that the client learns of a part. A stratum is the objects with the same class and profile values."""

    readings: dict[str, object]  # by column, how this part's values made it be read
    extent: Extent
    steps: int
    events: Texts
    timeline: Timeline
    tie_broken: bool
    landmarks: Ints  # times with the same least, greatest and greatest common divisor as the part's
    strata: int
    labels: list[RowLabels]  # by stratum
    lost: Lost
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Part:
    """It keeps its rows only for queries that look at them."""

    summary: Summary
    sequences: Sequences
    stratum: Ints
    objects: Texts
    hands: tuple[Hand, ...]

    @property
    def log(self) -> Log:
        """Without its rows."""
        summary = self.summary
        return Log(
            self.sequences, summary.events, lambda: self.objects, NotImplemented, summary.timeline, summary.tie_broken
        )

    def __sizeof__(self) -> int:
        arrays = (self.sequences, self.stratum, self.objects.data, self.objects.offsets)
        return array_bytes(arrays) + sum(map(sys.getsizeof, self.hands))


class Setting(NamedTuple):
    """What a part must know of the whole."""

    query: Query
    title: str
    definitions: Sequence[Entry]
    events: Texts
    ends: Ints


class Spelt(NamedTuple):
    """For each item of some occurrences, its time, and its object among `names`."""

    times: Ints
    objects: Ints
    names: Texts


class LoadedJob(Job):
    def __init__(self, query: Query, database: Database, run: Run, log: Log, extent: Extent) -> None:
        self._loaded = log, extent
        super().__init__(query, database, run)

    def load(self) -> tuple[Log, Extent]:
        return self._loaded


def load_part(
    run: TaskRun, *holdings: list[Hand], needs: Needs, title: str, definitions: Sequence[Entry]
) -> Part | None:
    hands = tuple(pooled(run, *holdings))
    if not any(hand.rows for hand in hands):
        return None
    with closing(_workbench(run, hands, title, definitions)) as database:
        log = database.load(_source_of(needs.source, hands), run, _columns(hands))
        run.warnings = [warning for warning in run.warnings if warning not in log.warnings]
        labels = [object_labels(log, column) for column in needs.object_columns]
        extent, times = Extent.of(log), log.sequences.step_time
        stratum: Ints = np.zeros(extent.objects, np.int32)
        first = stratum[:1]
        if labels:
            codes = np.column_stack([each.codes for each in labels])
            _, first, stratum = np.unique(codes, axis=0, return_index=True, return_inverse=True)
        strata = int(stratum.max(initial=-1)) + 1
        least = times.min() if len(times) else 0
        landmarks = np.array([least, least + np.gcd.reduce(times - least), times.max(initial=least)])
        summary = Summary(
            *(_readings(log, needs), extent, len(times), log.events, log.timeline, log.tie_broken, landmarks, strata),
            *([each._replace(codes=each.codes[first]) for each in labels], _lost(log, hands), tuple(run.warnings)),
        )
        objects = log.objects if needs.names_objects else Texts.of([])
        return Part(summary, log.sequences, stratum, objects, hands if needs.sql or needs.numbers else ())


def summary_of(run: Run, part: Part | None) -> Summary | None:
    return part.summary if part else None


def stratum_bases(run: Run, part: Part, method: Method, windows: Windows | None) -> Ints:
    bases = np.zeros(part.summary.strata, np.int64)
    np.add.at(bases, part.stratum, object_bases(method, windows, part.log))
    return bases


def compile_part(run: Run, part: Part, setting: Setting, variant: Query, first_stratum: int) -> Piece:
    return Piece.whole(_compiled(run, part, setting, variant).problem, part.stratum + first_stratum)


def root_bases(run: Run, part: Part, setting: Setting, variant: Query, strata: Flags, first_stratum: int) -> Ints:
    return _compiled(run, part, setting, variant).root_bases(strata[part.stratum + first_stratum])


def spell(run: Run, part: Part, scanned: Scanned) -> Spelt:
    assert scanned.occurrences
    steps = scanned.occurrences.steps
    used, objects = np.unique(np.searchsorted(part.sequences.object_start, steps, "right") - 1, return_inverse=True)
    return Spelt(part.sequences.step_time[steps], objects, take(part.objects, used))


def _compiled(run: Run, part: Part, setting: Setting, variant: Query) -> Compiled:
    """Events get their codes in the whole log, so that patterns mean the same in every part."""
    summary, code_of = part.summary, {name: code for code, name in enumerate(setting.events.tolist())}
    codes = np.array([code_of[name] for name in summary.events.tolist()], np.int32)
    has_all = len(codes) == len(code_of)
    with closing(_workbench(run, part.hands, setting.title, setting.definitions)) as database:
        log = replace(
            part.log,
            sequences=part.sequences if has_all else part.sequences._replace(event=codes[part.sequences.event]),
            events=setting.events,
            find_rows=lambda: database.load(_source_of(variant.source, part.hands), run, _columns(part.hands)).rows,
            ends=setting.ends,
        )
        return LoadedJob(setting.query, database, run, log, summary.extent).compiled(variant, 1)


def _workbench(run: Run, hands: Sequence[Hand], title: str, definitions: Sequence[Entry]) -> Workbench:
    return Workbench(run, lambda engine, wanted: part_table(engine, hands, title), definitions)


def _source_of(source: Source, hands: Sequence[Hand]) -> Source:
    return replace(source, roles=replace(hands[0].heading.roles, object=(Name(OBJECT),)))


def _columns(hands: Sequence[Hand]) -> list[str]:
    return [column for column, _ in hands[0].heading.types]


def _lost(log: Log, hands: Sequence[Hand]) -> Lost:
    """The witnesses are copies of rows that are counted where they belong."""
    table, witnesses = log.rows.table, sum(hand.witnesses for hand in hands)
    [without_object] = table.aggregate(f"count(*) - count({OBJECT})")
    return Lost(log.lost.rows - witnesses, log.lost.roles - ({"object"} if without_object == witnesses else set()))


def _readings(log: Log, needs: Needs) -> dict[str, object]:
    """Every rule that types a column gives, on the whole, the answer that it gives on all the parts, if they agree."""
    rows = log.rows
    table, roles = rows.table, rows.roles
    time = roles.time and table.column(roles.time)
    readings: dict[str, list[object]] = {column: [] for column in table.types}
    if time:
        readings[time].append(log.timeline)
        if log.timeline.kind != "number" and table.types[time] == "VARCHAR":
            readings[time].append(read_dates(table, time, roles.time_format, None).wall)
    if roles.then:
        readings[table.column(roles.then)].append(typed_cell(table, table.column(roles.then)))
    for column in table.types:
        if any(mentions(sql, column) for sql in needs.sql):
            readings[column].append(typed_cell(table, column, roles.time_format if column == time else None))
    for column in needs.numbers:
        readings[table.column(Name(column))].append(rows.numbers(column, None).scale)
    return dict(readings)
