"""A `MINE` or `MATCH` whose searching and counting is done by workers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import numpy as np

from seqql.cluster import parts, placement, tasks
from seqql.cluster.blocks import Undealt
from seqql.cluster.holdings import Holding, SpreadHolding
from seqql.cluster.loading import load_on_workers
from seqql.cluster.outline import excerpt
from seqql.cluster.rounds import Rounds
from seqql.cluster.routes import Route
from seqql.cluster.schemes import Choice, Scheme, Situation
from seqql.cluster.spread import Spread
from seqql.cluster.workers import Workers
from seqql.data.database import Database
from seqql.data.log import Log
from seqql.errors import LimitError
from seqql.execution.job import Extent, Job
from seqql.kernel import Flags, Ints
from seqql.language.query import Method, Query, Target
from seqql.mining.search import Found, Goal
from seqql.planner.compiler import Compiled
from seqql.planner.counting import Windows
from seqql.planner.strategies import Plan
from seqql.recognizer.problem import MEMBER, remembered
from seqql.recognizer.recognize import Occurrences
from seqql.results.patterns.store import Patterns, offsets_of
from seqql.runtime import Run


class ClusterJob(Job):
    """With a `spread` the workers hold the data, and `log` and the compiled problems are only outlines."""

    def __init__(self, query: Query, database: Database, run: Run, workers: Workers, wish: str | None) -> None:
        self.workers, self.capacity, self._wish = workers, workers.muster(), Scheme(wish) if wish else None
        self._first_round = workers.rounds
        self._holding = Holding(workers, self.capacity, run)
        self.spread: Spread | None = None
        self._why_client_reads = ""
        self._remembered: dict[object, Any] = {}
        super().__init__(query, database, run)
        self._situation = Situation(query, self.extent, self._holding, self._wish)

    def load(self) -> tuple[Log, Extent]:
        try:
            holding = load_on_workers(self.query, self.database, self.run, self.workers, self.capacity, self._wish)
        except Undealt as undealt:
            self._why_client_reads = str(undealt)
            try:
                return super().load()
            except LimitError as error:
                raise LimitError(error.reason, error.place, f"the client reads this source, since {undealt}") from None
        self._holding, self.spread = holding, holding.spread
        for warning in self.spread.warnings:
            self.run.warn(warning)
        return self.spread.outline, self.spread.extent

    def compiled(self, query: Query, min_support: int) -> Compiled:
        compiled = super().compiled(query, min_support)
        return Outlined(**vars(compiled), job=self) if self.spread else compiled

    def object_bases(self, method: Method, windows: Windows | None) -> Ints:
        spread = self.spread
        if not spread or (spread.by_time and (windows or method is Method.OBJECTS)):  # its outline lasts as long
            return super().object_bases(method, windows)

        def add_up() -> Ints:
            given = {"method": method, "windows": windows}
            futures = self.workers.start_each(self.run, parts.stratum_bases, spread.parts, **given)
            bases = self.workers.gather(self.run, futures, "counting the basis")
            return np.sum(bases, axis=0) if spread.by_time else np.concatenate(bases)

        return remembered(self._remembered, (method, windows), add_up)

    def root_bases(self, variant: Query, strata: Flags) -> Ints:
        assert isinstance(self._holding, SpreadHolding)
        futures = self._holding.on_parts(parts.root_bases, variant, strata=strata)
        return np.sum(self.workers.gather(self.run, futures, "counting the basis"), axis=0)

    def search(self, plan: Plan, compiled: Compiled, role: Ints, goal: Goal) -> Found:
        if self._stays_here:
            return super().search(plan, compiled, role, goal)
        goal = goal._replace(keeps_sites=False)  # they would be a piece's own steps
        return Route(self._situation, self._choice(compiled), plan, compiled).search(role, goal)

    def count(self, compiled: Compiled, role: Ints, patterns: Patterns, among: int = MEMBER) -> Ints:
        if not len(patterns) or self._stays_here:
            return super().count(compiled, role, patterns, among)
        return self._rounds(compiled).count(role, patterns, among)

    def total(self, tally: Callable[..., Ints], role: Ints, *compiled: Compiled) -> Ints:
        if self._stays_here:
            return super().total(tally, role, *compiled)
        given = {"tally": tally, "role": role, "countings": [each.problem.counting for each in compiled]}
        futures = [
            self.workers.start(self.run, tasks.total, *(each.piece for each in placed), **given)
            for placed in zip(*(self._rounds(each).pieces for each in compiled), strict=True)
        ]
        return np.sum(self.workers.gather(self.run, futures, "counting"), axis=0)

    def occurrences(self, compiled: Compiled, patterns: Patterns, row_limit: int) -> tuple[Occurrences, Log]:
        if not len(patterns) or self._stays_here:
            return super().occurrences(compiled, patterns, row_limit)
        rounds = self._rounds(compiled)
        scans, first_patterns = rounds.listings(compiled.problem.role, patterns, row_limit)
        lists = [scanned.occurrences for scanned in self.workers.gather(self.run, scans, "listing")]
        pattern = np.concatenate([each.pattern + first for each, first in zip(lists, first_patterns, strict=True)])
        steps = np.concatenate([each.steps for each in lists])
        self.run.reserve(16 * len(steps), "the list of occurrences", "add a LIMIT")
        listed = Occurrences(pattern, offsets_of(patterns.lengths[pattern]), steps)
        if not self.spread or not len(pattern):
            return listed.take(np.argsort(pattern, kind="stable")), self.log
        futures = [
            self.workers.start(self.run, parts.spell, self.spread.parts[placed.part], scan)
            for scan, placed in zip(scans, cycle(rounds.pieces))
        ]
        spelt = self.workers.gather(self.run, futures, "naming the objects")
        return excerpt(listed, spelt, self.log, self.query.source.roles)

    def placement(self, plan: Plan, compiled: Compiled) -> list[str]:
        cluster = f"{self.capacity.workers} workers with {self.capacity.threads} threads"
        load = placement.load_line(self.spread, self._why_client_reads)
        if self._stays_here:
            lines = [f"{cluster}, not used", load, f"search and count: on the client, since {self._stays_here}"]
        else:
            choice = self._choice(compiled)
            search = Route(self._situation, choice, plan, compiled).lines()
            count = placement.count_line(choice, self._holding, compiled)
            lines = [f"{choice.scheme.value} on {cluster}: {choice.reason}", load, *search, count]
        return [*lines, placement.LAST_STAGES, f"rounds so far: {self.workers.rounds - self._first_round}"]

    @property
    def _stays_here(self) -> str | None:
        query = self.query
        if not self.extent.points:
            return "there is no data"
        if not self.spread and query.target is Target.MATCHES and query.limit is not None and not query.order:
            return "it has the data, and stops at the first rows"
        return None

    def _choice(self, compiled: Compiled) -> Choice:
        key = compiled.query, compiled.vocabulary
        return remembered(self._remembered, key, lambda: self._situation.choose(compiled))

    def _rounds(self, compiled: Compiled) -> Rounds:
        choice = self._choice(compiled)
        return self._holding.rounds(compiled, choice.cutter, choice.memory)


@dataclass(frozen=True)
class Outlined(Compiled):
    """Compiled on an outline, so its bases must come from the workers."""

    job: ClusterJob = field(kw_only=True)

    def object_bases(self) -> Ints:
        return self.job.object_bases(self.query.method, self.windows)

    def root_bases(self, objects: Flags) -> Ints:
        return self.job.root_bases(self.query, objects)
