"""A `MINE` or `MATCH` whose searching and counting is done by workers."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from seqql.cluster import parts, pieces, tasks
from seqql.cluster.counting import TASKS_PER_THREAD, Placed, Rounds
from seqql.cluster.outline import excerpt
from seqql.cluster.parts import Needs, Setting
from seqql.cluster.pieces import Cut, Piece
from seqql.cluster.schemes import Scheme, choose, is_open_ended, obstacle_to_dealing
from seqql.cluster.shuffle import Undealt
from seqql.cluster.spread import Files, Spread, deal_out, rows_per_task
from seqql.cluster.workers import Workers
from seqql.data.database import Database
from seqql.data.log import Log
from seqql.errors import LimitError
from seqql.execution.job import Extent, Job
from seqql.kernel import Flags, Ints
from seqql.language.query import Method, Query, Target
from seqql.mining.search import Crowded, Found, Goal
from seqql.planner.compiler import Compiled
from seqql.planner.counting import Windows
from seqql.planner.strategies import Plan
from seqql.recognizer.problem import MEMBER, remembered
from seqql.recognizer.recognize import Occurrences
from seqql.results.patterns.store import Patterns, offsets_of
from seqql.runtime import Run

if TYPE_CHECKING:
    from distributed import Future

LEAST_THRESHOLD = 10  # below this support in a piece, chance alone makes it propose patterns without end
DEPTH_FIRST = "prefixspan"


class ClusterJob(Job):
    """With a `spread` the workers hold the data, and `log` and the compiled problems are only outlines."""

    def __init__(self, query: Query, database: Database, run: Run, workers: Workers, wish: str | None) -> None:
        self.workers, self.capacity, self._wish = workers, workers.muster(), Scheme(wish) if wish else None
        self._first_round = workers.rounds
        self.spread: Spread | None = None
        self._why_client_reads = ""
        self._remembered: dict[object, Any] = {}
        super().__init__(query, database, run)
        self.scheme, self._reason = choose(query, self.extent, self.capacity, not self.spread, self._wish)

    def load(self) -> tuple[Log, Extent]:
        try:
            self.spread = self._dealt_out()
        except Undealt as undealt:
            self._why_client_reads = str(undealt)
            try:
                return super().load()
            except LimitError as error:
                raise LimitError(error.reason, error.place, f"the client reads this source, since {undealt}") from None
        for warning in self.spread.warnings:
            self.run.warn(warning)
        return self.spread.outline, self.spread.extent

    def compiled(self, query: Query, min_support: int) -> Compiled:
        compiled = super().compiled(query, min_support)
        return Outlined(**vars(compiled), job=self) if self.spread else compiled

    def object_bases(self, method: Method, windows: Windows | None) -> Ints:
        if not (spread := self.spread):
            return super().object_bases(method, windows)

        def add_up() -> Ints:
            futures = self.workers.start_each(
                self.run, parts.stratum_bases, spread.parts, method=method, windows=windows
            )
            return np.concatenate(self.workers.gather(self.run, futures, "counting the basis"))

        return remembered(self._remembered, (method, windows), add_up)

    def root_bases(self, variant: Query, strata: Flags) -> Ints:
        futures = self._on_parts(parts.root_bases, variant, strata=strata)
        return np.sum(self.workers.gather(self.run, futures, "counting the basis"), axis=0)

    def search(self, plan: Plan, compiled: Compiled, role: Ints, goal: Goal) -> Found:
        strategy = compiled.query.strategy
        if self._stays_here:
            return super().search(plan, compiled, role, goal)
        if self.scheme is not Scheme.CAN:
            rounds = self._rounds(compiled)
            thresholds = rounds.thresholds(role, goal.min_support)
            is_thin = min(thresholds.values()) < LEAST_THRESHOLD and is_open_ended(self.query)
            try:
                if self.spread or self._wish or not is_thin:
                    found = rounds.search_pieces(role, goal, strategy, thresholds)
                    return Found(found.patterns.in_dictionary_order()) if self.query.target is Target.MATCHES else found
            except Crowded:
                if self.spread:  # otherwise, it may be only the pieces that are crowded
                    raise
        if plan.strategy != DEPTH_FIRST:
            return super().search(plan, compiled, role, goal)
        return self._rounds(compiled, Scheme.CAN).search_subtrees(role, goal, strategy)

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
        workers, threads, _ = self.capacity
        reading = f"on the client, since {self._why_client_reads}"
        if self.spread:
            blocks, part_count = self.spread.block_count, len(self.spread.parts)
            reading = f"on the workers, which read {blocks} blocks and shuffle them by object into {part_count} parts"
        lines = [f"{self.scheme.value} on {workers} workers with {threads} threads: {self._reason}", f"load: {reading}"]
        if self._stays_here:
            lines.append(f"search and count: on the client, since {self._stays_here}")
        else:
            lines += self._work_lines(plan, self._cuts(compiled, self.scheme))
        lines.append("WHERE on patterns, HAVING, CLOSED, MAXIMAL and the order: on the client, since they need no data")
        return [*lines, f"rounds so far: {self.workers.rounds - self._first_round}"]

    def _work_lines(self, plan: Plan, cuts: list[list[Cut]]) -> list[str]:
        subtrees = "the workers share out the prefix subtrees"
        if plan.strategy != DEPTH_FIRST:
            subtrees = f"on the client, since {plan.strategy} has no prefix subtrees to share out"
        if self.scheme is Scheme.CAN:
            return [f"search: {subtrees}", "count: every worker has all the data, and takes some of the candidates"]
        every_cut = [cut for each in cuts for cut in each]
        overlap = f"cut by time, with {sum(cut.overlap for cut in every_cut):,} steps of overlap"
        counting = {
            Scheme.S: "of whole objects; their counts add up",
            Scheme.R: f"{overlap}; each counts what starts in it",
            Scheme.C: f"{overlap}; each hands the points that it has used on to the next, in a pipeline",
        }
        search = "search: each piece proposes the patterns that have its share of the support"
        if not self.spread and not self._wish and is_open_ended(self.query):
            search += f"; if that share is below {LEAST_THRESHOLD}, {subtrees}"
        return [search, f"count: {len(every_cut)} pieces {counting[self.scheme]}"]

    @property
    def _stays_here(self) -> str | None:
        query = self.query
        if not self.extent.points:
            return "there is no data"
        if not self.spread and query.target is Target.MATCHES and query.limit is not None and not query.order:
            return "it has the data, and stops at the first rows"
        return None

    def _dealt_out(self) -> Spread:
        query, workers = self.query, self.workers
        if obstacle := obstacle_to_dealing(query):
            raise Undealt(obstacle)
        files = Files.of(query, self.database)
        rows = files.estimate_rows(workers, self.run)
        fits = sum(rows) <= rows_per_task(self.capacity)
        if self._wish is Scheme.CAN or (not self._wish and fits and is_open_ended(query)):
            raise Undealt("a long search of so small a source may need all of it on every worker")
        definitions = self.database.definitions()
        key = files, Needs.of(query), self.capacity, definitions if query.source.roles.session_gap else None
        if workers.kept[0] != key or any(part.cancelled() for part in workers.kept[1].parts):
            workers.kept = None, None
            workers.kept = key, deal_out(query, files, rows, definitions, workers, self.capacity, self.run)
        return workers.kept[1]

    def _on_parts(self, task: Callable[..., object], variant: Query, **given: object) -> list[Future]:
        assert self.spread
        times = self.log.sequences.step_time
        ends = np.array([times.min(), times.max()])
        setting = Setting(self.query, self.spread.title, self.database.definitions(), self.log.events, ends)
        return [
            self.workers.start(self.run, task, part, setting=setting, variant=variant, first_stratum=first, **given)
            for part, first in zip(self.spread.parts, self.spread.first_strata, strict=True)
        ]

    def _wholes(self, compiled: Compiled) -> list[Future]:
        key = "wholes", compiled.query
        return remembered(self._remembered, key, lambda: self._on_parts(parts.compile_part, compiled.query))

    def _cuts(self, compiled: Compiled, scheme: Scheme) -> list[list[Cut]]:
        """By part. All the variants of a query have the same steps and the same span, so they share their cuts."""
        by_time, threads = scheme in (Scheme.R, Scheme.C), self.capacity.threads

        def find() -> list[list[Cut]]:
            wanted = 1 if scheme is Scheme.CAN else threads * (TASKS_PER_THREAD if by_time else 1)
            if not self.spread:
                wanted = max(wanted, self.extent.points // rows_per_task(self.capacity) * (scheme is not Scheme.CAN))
                return [pieces.find_cuts(self.run, _whole(compiled), wanted, by_time)]
            if not by_time:
                return [[Cut(0, 0, summary.steps, summary.steps)] for summary in self.spread.summaries]
            counts = [math.ceil(wanted * each.extent.points / self.extent.points) for each in self.spread.summaries]
            futures = [
                self.workers.start(self.run, pieces.find_cuts, whole, count=count, by_time=True)
                for whole, count in zip(self._wholes(compiled), counts, strict=True)
            ]
            return self.workers.gather(self.run, futures, "cutting")

        return remembered(self._remembered, scheme, find)

    def _rounds(self, compiled: Compiled, scheme: Scheme | None = None) -> Rounds:
        cuts = self._cuts(compiled, scheme := scheme or self.scheme)

        def piece(part: int, cut: Cut) -> Future:
            if not self.spread:
                return self.workers.start(self.run, pieces.keep, piece=_whole(compiled).within(cut))
            whole = self._wholes(compiled)[part]
            return whole if len(cuts[part]) == 1 else self.workers.start(self.run, pieces.cut_out, whole, cut=cut)

        def place() -> list[Placed]:
            return [Placed(piece(part, cut), part, cut) for part, each in enumerate(cuts) for cut in each]

        placed = remembered(self._remembered, (scheme, compiled.query, compiled.vocabulary), place)
        return Rounds(self.workers, self.capacity.threads, self.run, compiled.problem, placed)


@dataclass(frozen=True)
class Outlined(Compiled):
    """Compiled on an outline, so its bases must come from the workers."""

    job: ClusterJob = field(kw_only=True)

    def object_bases(self) -> Ints:
        return self.job.object_bases(self.query.method, self.windows)

    def root_bases(self, objects: Flags) -> Ints:
        return self.job.root_bases(self.query, objects)


def _whole(compiled: Compiled) -> Piece:
    return Piece.whole(compiled.problem, np.arange(len(compiled.problem.role), dtype=np.int32))
