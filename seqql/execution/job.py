"""One `MINE` or `MATCH` at work: its data, its compiled forms, and the stages that it has been through."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from seqql.data.database import Database
from seqql.data.log import Log
from seqql.errors import QueryError
from seqql.kernel import Ints
from seqql.language.printer import printed
from seqql.language.query import Method, Query, Target
from seqql.language.shapes import AllNodes, Event
from seqql.mining.search import Found, Goal, Level
from seqql.planner.compiler import Compiled, compile_query
from seqql.planner.counting import Windows, object_bases, windows_of
from seqql.planner.generalization import Generalized, Rarity
from seqql.planner.strategies import Plan
from seqql.planner.syntax import column_mentions, parts_of, row_mentions
from seqql.planner.vocabulary import Vocabulary
from seqql.recognizer.problem import MEMBER, remembered
from seqql.recognizer.recognize import Occurrences, Recognizer
from seqql.results.patterns.store import Patterns
from seqql.runtime import Run

NewJob: TypeAlias = Callable[[Query, Database, Run], "Job"]


@dataclass
class Stage:
    name: str
    outcome: str = ""
    seconds: float = 0.0
    levels: Sequence[Level] = field(default_factory=list)
    patterns: int = 0  # that a search found


class Extent(NamedTuple):
    objects: int
    points: int
    longest_object: int  # in points

    @classmethod
    def of(cls, log: Log) -> Extent:
        lengths = log.sequences.points_by_object()
        return cls(len(lengths), len(log.sequences.event), int(lengths.max(initial=0)))


class Job:
    """Whatever reads all the data goes through a method here, so that a cluster can do it piece by piece."""

    def __init__(self, query: Query, database: Database, run: Run) -> None:
        if query.batches:
            raise QueryError("only a stream has batches, and this source is not a stream", query.place)
        self.query, self.database, self.run = query, database, run
        self.stages: list[Stage] = []
        self._reads_rows = bool(row_mentions(query))
        with self.stage("load") as stage:
            self.log, self.extent = self.load()
            self.object_count = len(self.log.sequences.object_start) - 1
            stage.outcome = f"{self.extent.objects:,} objects, {self.extent.points:,} points"
        self._vocabulary: Vocabulary | None = None
        self.rarest = 0  # the support that the vocabulary was made for
        self._compiled: dict[Query, Compiled] = {}
        if query.method is Method.OBJECTS and self.extent.objects == 1 and query.target is not Target.MATCHES:
            run.warn(
                "the data is one object, so by OBJECTS every support is 1; to count within it, use COUNT BY WINDOWS, "
                "MINIMAL WINDOWS, OVERLAPPING OCCURRENCES or DISTINCT OCCURRENCES"
            )

    def load(self) -> tuple[Log, Extent]:
        log = self.database.load(self.query.source, self.run, column_mentions(self.query))
        return log, Extent.of(log)

    def object_bases(self, method: Method, windows: Windows | None) -> Ints:
        return object_bases(method, windows, self.log)

    def search(self, plan: Plan, compiled: Compiled, role: Ints, goal: Goal) -> Found:
        return plan.search(replace(compiled.problem, role=role), goal, self.run)

    def count(self, compiled: Compiled, role: Ints, patterns: Patterns, among: int = MEMBER) -> Ints:
        return Recognizer(replace(compiled.problem, role=role), self.run, among).count(patterns)

    def total(self, tally: Callable[..., Ints], role: Ints, *compiled: Compiled) -> Ints:
        """`tally(*problems, run)`, which must be picklable and be a sum over the steps at which something starts."""
        return tally(*(replace(each.problem, role=role) for each in compiled), self.run)

    def occurrences(self, compiled: Compiled, patterns: Patterns, row_limit: int) -> tuple[Occurrences, Log]:
        """The occurrences, and the log whose steps they name."""
        return Recognizer(compiled.problem, self.run).occurrences(patterns, row_limit), self.log

    def placement(self, plan: Plan, compiled: Compiled) -> list[str]:
        """For `EXPLAIN`: where each stage runs, if there is more than this machine."""
        return []

    @contextmanager
    def stage(self, name: str) -> Iterator[Stage]:
        stage, began = Stage(name), time.perf_counter()
        try:
            yield stage
        finally:
            stage.seconds = time.perf_counter() - began
            self.stages.append(stage)

    def vocabulary(self, min_support: int) -> Vocabulary:
        """The events of all the patterns that can have this support."""
        if self._vocabulary is None or (self.query.dimensions and min_support < self.rarest):
            is_first = self._vocabulary is None
            self._vocabulary, self.rarest, self._compiled = self._new_vocabulary(min_support), min_support, {}
            if is_first:
                self._warn_of_unknown_events(self._vocabulary)
        return self._vocabulary

    def compiled(self, query: Query, min_support: int) -> Compiled:
        """This job's query, or a variant of it, on this job's data."""
        vocabulary = self.vocabulary(min_support)
        return remembered(self._compiled, query, lambda: compile_query(query, vocabulary, self.database))

    def contradiction(self) -> str | None:
        """Warns, and says why, if no data could hold an occurrence."""
        if not isinstance(self.query.shape, AllNodes) or not self.query.shape.links:
            return None
        from seqql.planner.graphs import contradiction  # networkx is slow to import

        limits = contradiction(self.query.shape, self.query.limits, self.log)
        if limits:
            self.run.warn(f"the result is empty, because these limits cannot all hold: {limits}")
        return limits

    def _new_vocabulary(self, min_support: int) -> Vocabulary:
        query, log = self.query, self.log
        if not query.taxonomy and not query.dimensions:
            return Vocabulary(log, self._reads_rows)
        with self.stage("generalize") as stage:
            taxonomy = self.database.taxonomy(query.taxonomy) if query.taxonomy else []
            dimensions = [log.rows.labels(column) for column in query.dimensions]
            vocabulary = Generalized(log, self._reads_rows, taxonomy, dimensions, self._rarity(min_support), self.run)
            stage.outcome = f"{len(vocabulary.names):,} events, {len(vocabulary.sequences.event):,} points"
        return vocabulary

    def _rarity(self, min_support: int) -> Rarity:
        method, windows = self.query.method, windows_of(self.query, self.log)
        ones = np.ones(self.object_count, np.int64)
        if method is Method.DISTINCT:
            return Rarity(min_support, ones, weighs_each_row=True)
        if method is Method.WINDOWS and windows:
            return Rarity(min_support, ones * (windows.width // windows.stride + 1), weighs_each_row=True)
        if method is Method.OVERLAPPING:
            return Rarity(1, ones)
        return Rarity(
            min_support, object_bases(Method.DISTINCT if method is Method.MINIMAL_WINDOWS else method, None, self.log)
        )

    def _warn_of_unknown_events(self, vocabulary: Vocabulary) -> None:
        query = self.query
        for event in dict.fromkeys(parts_of((query.shape, query.absences, query.where), Event)):
            if not vocabulary.occurs(event):
                nearest = vocabulary.nearest(event)
                self.run.warn(f"the data has no event {printed(event)}" + (f"; {nearest}" if nearest else ""))
