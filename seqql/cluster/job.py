"""A `MINE` or `MATCH` whose searching and counting is done by workers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import numpy as np

from seqql.cluster import parts, placement, searches, tasks
from seqql.cluster.growth import grow
from seqql.cluster.holdings import Holding, SpreadHolding
from seqql.cluster.outline import excerpt
from seqql.cluster.parts import Needs, Setting
from seqql.cluster.rounds import Rounds
from seqql.cluster.schemes import Choice, Scheme, Situation, is_open_ended
from seqql.cluster.searches import SUBTREE_TASKS_PER_THREAD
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
from seqql.mining.spelling import few_spellings
from seqql.planner.compiler import Compiled
from seqql.planner.counting import Windows
from seqql.planner.strategies import Plan
from seqql.recognizer.problem import MEMBER, remembered
from seqql.recognizer.recognize import Occurrences
from seqql.results.patterns.store import Patterns, offsets_of
from seqql.runtime import Run

LEAST_SHARE = 10  # below this support in a piece, chance alone makes it propose patterns without end
MOST_THIN_PROPOSALS = 1 << 18


class ClusterJob(Job):
    """With a `spread` the workers hold the data, and `log` and the compiled problems are only outlines."""

    def __init__(self, query: Query, database: Database, run: Run, workers: Workers, wish: str | None) -> None:
        self.workers, self.capacity, self._wish = workers, workers.muster(), Scheme(wish) if wish else None
        self._first_round = workers.rounds
        self.spread: Spread | None = None
        self._why_client_reads = ""
        self._remembered: dict[object, Any] = {}
        super().__init__(query, database, run)
        self._holding = Holding(workers, self.capacity, run)
        if self.spread:
            times = self.log.sequences.step_time
            ends = np.array([times.min(), times.max()])
            setting = Setting(query, self.spread.title, database.definitions(), self.log.events, ends)
            self._holding = SpreadHolding(workers, self.capacity, run, self.spread, setting)
        self._situation = Situation(query, self.extent, self._holding, self._wish)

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
            given = {"method": method, "windows": windows}
            futures = self.workers.start_each(self.run, parts.stratum_bases, spread.parts, **given)
            return np.concatenate(self.workers.gather(self.run, futures, "counting the basis"))

        return remembered(self._remembered, (method, windows), add_up)

    def root_bases(self, variant: Query, strata: Flags) -> Ints:
        assert isinstance(self._holding, SpreadHolding)
        futures = self._holding.on_parts(parts.root_bases, variant, strata=strata)
        return np.sum(self.workers.gather(self.run, futures, "counting the basis"), axis=0)

    def search(self, plan: Plan, compiled: Compiled, role: Ints, goal: Goal) -> Found:
        if self._stays_here or _needs_no_search(compiled):
            return super().search(plan, compiled, role, goal)
        choice = self._choice(compiled)
        if choice.scheme is Scheme.CAN:
            return self._search_copies(plan, compiled, role, goal)
        is_listing = self.query.target is Target.MATCHES
        if choice.scheme is Scheme.C and not is_listing:  # a piece alone can tell only whether a pattern occurs
            return grow(self._rounds(compiled), role, goal, self._situation.has_granularities)
        found = self._search_pieces(plan, compiled, role, goal)
        return Found(found.patterns.in_dictionary_order()) if is_listing else found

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
        lines = [placement.load_line(self.spread, self._why_client_reads)]
        if self._stays_here:
            lines = [f"{cluster}, not used", *lines, f"search and count: on the client, since {self._stays_here}"]
        else:
            choice = self._choice(compiled)
            cuts = (
                [cut for part in self._holding.cuts(compiled, choice.cutter) for cut in part] if choice.cutter else []
            )
            lines = [
                f"{choice.scheme.value} on {cluster}: {choice.reason}",
                *lines,
                *placement.search_line(
                    choice, plan, _needs_no_search(compiled), self.query.target is Target.MATCHES, self._may_copy(plan)
                ).splitlines(),
                placement.count_line(choice, cuts),
            ]
        return [*lines, placement.LAST_STAGES, f"rounds so far: {self.workers.rounds - self._first_round}"]

    def _search_copies(self, plan: Plan, compiled: Compiled, role: Ints, goal: Goal) -> Found:
        rounds = self._rounds(compiled, Choice(Scheme.CAN, "", None))
        if plan.strategy in SUBTREE_TASKS_PER_THREAD:
            return searches.by_subtrees(rounds, plan, role, goal)
        return searches.by_candidates(rounds, plan, role, goal)

    def _search_pieces(self, plan: Plan, compiled: Compiled, role: Ints, goal: Goal) -> Found:
        """A piece may hold far more patterns at its share of the support than the whole does at all of it."""
        rounds, strategy, may_copy = self._rounds(compiled), compiled.query.strategy, self._may_copy(plan)
        shares = searches.shares_of(rounds, role, goal.min_support)
        is_whole = goal.min_support == 1 and not goal.condense and goal.needed_support(goal.max_length) == 1
        is_thin = min(shares.values()) < LEAST_SHARE and not is_whole
        if not (is_thin and may_copy and is_open_ended(self.query) and not self._wish):
            capacity = min(goal.capacity, MOST_THIN_PROPOSALS) if is_thin else goal.capacity
            searched = searches.propose(rounds, role, goal._replace(capacity=capacity), strategy, shares)
            if all(each.is_complete for each in searched):
                return searches.recount(rounds, role, goal, searched, shares)
            if is_whole:
                raise Crowded(searches.found_first(searched))
        if may_copy:
            return self._search_copies(plan, compiled, role, goal)
        # A runaway search is found out sooner by a piece that is crowded even at the whole support.
        whole_support = dict.fromkeys(shares, goal.needed_support(goal.max_length))
        if not all(each.is_complete for each in searches.propose(rounds, role, goal, strategy, whole_support)):
            raise Crowded
        return grow(rounds, role, goal, self._situation.has_granularities)

    def _may_copy(self, plan: Plan) -> bool:
        """Whether a search of pieces can move to EVECAN. A wish holds it back, unless only that can prune."""
        query, situation = self.query, self._situation
        if not situation.fits_a_worker or (self._wish and not (query.condense and plan.search.prunes_closed)):
            return False
        parts_can_join = not (query.aggregates or query.node_conditions or situation.has_granularities)
        return not self.spread or (parts_can_join and plan.strategy in SUBTREE_TASKS_PER_THREAD)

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

    def _choice(self, compiled: Compiled) -> Choice:
        return remembered(self._remembered, compiled.query, lambda: self._situation.choose(compiled))

    def _rounds(self, compiled: Compiled, choice: Choice | None = None) -> Rounds:
        choice = choice or self._choice(compiled)
        pieces = self._holding.pieces(compiled, choice.cutter)
        return Rounds(self.workers, self.capacity.threads, self.run, compiled.problem, pieces, choice.memory)


def _needs_no_search(compiled: Compiled) -> bool:
    return not compiled.query.strategy and few_spellings(compiled.problem) is not None


@dataclass(frozen=True)
class Outlined(Compiled):
    """Compiled on an outline, so its bases must come from the workers."""

    job: ClusterJob = field(kw_only=True)

    def object_bases(self) -> Ints:
        return self.job.object_bases(self.query.method, self.windows)

    def root_bases(self, objects: Flags) -> Ints:
        return self.job.root_bases(self.query, objects)
