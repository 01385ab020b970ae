"""Count or list the occurrences of given patterns, under every constraint of a problem."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from seqql.errors import LimitError
from seqql.kernel import Ints
from seqql.recognizer.backtrack import SITUATION_COLUMNS, TRAIL_COLUMNS, Judge
from seqql.recognizer.counting import NO_LIMIT, Batch, Objects, count_patterns
from seqql.recognizer.cursors import Scene
from seqql.recognizer.network import SLOT_COLUMNS, Network
from seqql.recognizer.postings import Postings, postings_of
from seqql.recognizer.problem import DISTINCT, MEMBER, OVERLAPPING, SEQUENCE, Problem
from seqql.recognizer.sites import Sites
from seqql.results.patterns.store import Patterns, offsets_of, ranges
from seqql.runtime import Run

POSTINGS_PER_TASK = 100_000  # below this, a task costs more to start than to do
TASKS_PER_THREAD = 8
SITUATIONS = 1 << 16
FIRST_ROOM = 1 << 22  # for listed steps


@dataclass(frozen=True)
class Occurrences:
    """In order of pattern, then object. Occurrence i has its items at `steps[offsets[i]:offsets[i + 1]]`."""

    pattern: Ints
    offsets: Ints
    steps: Ints

    @property
    def first(self) -> Ints:
        return np.minimum.reduceat(self.steps, self.offsets[:-1])

    @property
    def last(self) -> Ints:
        return np.maximum.reduceat(self.steps, self.offsets[:-1])

    def take(self, rows: Ints) -> Occurrences:
        lengths = self.offsets[1:][rows] - self.offsets[rows]
        return Occurrences(self.pattern[rows], offsets_of(lengths), self.steps[ranges(self.offsets[rows], lengths)])


class Task(NamedTuple):
    rows: slice  # of the patterns
    sites: Sites


class Listing(NamedTuple):
    row_limit: int
    sizes: list[int]  # of the lists that its tasks have made so far


@dataclass(frozen=True)
class Recognizer:
    """With `as_prefixes`, it keeps only to the limits that no extension of a pattern can escape, and counts more."""

    problem: Problem
    run: Run
    role: int = MEMBER
    as_prefixes: bool = False
    postings: Postings | None = None
    probes: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int32))

    def count(self, patterns: Patterns, sites: Sites | None = None) -> Ints:
        support = np.zeros(len(patterns), np.int64)
        tasks = self._tasks(patterns, sites)
        for task, (counts, _) in zip(tasks, self.run.map(partial(self._do, patterns), tasks, "counting"), strict=True):
            support[task.rows] += counts
        return support

    def count_on_this_thread(self, patterns: Patterns, sites: Sites) -> Ints:
        return self._do(patterns, Task(slice(0, len(patterns)), sites))[0]

    def occurrences(
        self, patterns: Patterns, row_limit: int = NO_LIMIT, probe_range: Ints | None = None, sites: Sites | None = None
    ) -> Occurrences:
        """The counted occurrences. After `row_limit` of them, it may stop at the end of any object."""
        tasks = self._tasks(patterns, sites, is_split=row_limit == NO_LIMIT)
        work = partial(self._do, patterns, listing=Listing(row_limit, []), taken_range=probe_range)
        counts, steps = zip(*self.run.map(work, tasks, "counting"), strict=True)
        rows = [np.arange(len(patterns))[task.rows] for task in tasks]
        pattern = np.repeat(np.concatenate(rows), np.concatenate(counts))
        return Occurrences(pattern, offsets_of(patterns.lengths[pattern]), np.concatenate(steps))

    def _do(
        self, patterns: Patterns, task: Task, listing: Listing | None = None, taken_range: Ints | None = None
    ) -> tuple[Ints, Ints]:
        """The supports of the task's patterns and, if they are listed, the steps of their occurrences."""
        problem, method, lengths = self.problem, self.problem.counting.method, patterns.lengths[task.rows]
        if not len(lengths):
            return np.zeros(0, np.int64), np.zeros(0, np.int32)
        postings = self.postings or postings_of(problem)
        objects = Objects(problem.sequences.object_start, problem.step_object, problem.role, self.role)
        taken = np.zeros(len(postings.step) * (method == DISTINCT), np.bool_)
        scene = Scene(postings.step, postings.point, taken, problem.timing, problem.terms)
        longest = min(int(lengths.max()), problem.longest_object)
        network, judge = self.scratch(longest, int(patterns.widths.max()) if problem.has_spread else 1)
        batch = Batch(
            offsets=patterns.offsets[task.rows.start : task.rows.stop + 1],
            items=patterns.items,
            posting_start=postings.start,
            sites=task.sites,
            taken_range=np.zeros((len(lengths), 2), np.int64) if taken_range is None else taken_range[task.rows],
            taken=self.probes,
            as_prefixes=self.as_prefixes,
            lists=listing is not None,
            row_limit=listing.row_limit if listing else NO_LIMIT,
            support=np.zeros(len(lengths), np.int64),
            listed=np.empty(FIRST_ROOM if listing or method == OVERLAPPING else 0, np.int32),
            best_through=np.zeros(len(postings.step) * (method == OVERLAPPING), np.int64),
        )
        sizes = listing.sizes if listing else []
        while True:
            needed = count_patterns(batch, objects, problem.counting, problem.layout, scene, network, judge)
            sizes.append(needed * batch.lists)
            self.run.reserve(4 * needed + 16 * sum(sizes), "the list of occurrences", "add a LIMIT")
            if needed <= len(batch.listed):
                return batch.support, batch.listed[: batch.support @ lengths * batch.lists].copy()
            batch = batch._replace(support=np.zeros_like(batch.support), listed=np.empty(needed, np.int32))

    def _tasks(self, patterns: Patterns, sites: Sites | None, is_split: bool = True) -> list[Task]:
        """Runs of patterns of about equal cost. A few costly patterns are split by object instead."""
        object_start = self.problem.sequences.object_start
        pattern_cuts, object_cuts = np.array([0, len(patterns)]), np.array([0, len(object_start) - 1])
        if is_split and len(patterns):
            points = np.diff((self.postings or postings_of(self.problem)).start)
            cost = np.cumsum(np.add.reduceat(points[patterns.events] + 10, patterns.offsets[:-1]))
            wanted = int(np.clip(cost[-1] // POSTINGS_PER_TASK, 1, TASKS_PER_THREAD * self.run.settings.threads))
            if len(patterns) < wanted and not sites:
                pattern_cuts, object_cuts = (
                    np.arange(len(patterns) + 1),
                    _cuts(object_start[1:], wanted // len(patterns)),
                )
            else:
                pattern_cuts = _cuts(cost, wanted)
        runs = [slice(begin, end) for begin, end in pairwise(pattern_cuts.tolist())]
        if sites:
            return [Task(rows, sites.take(rows)) for rows in runs]
        shares = np.column_stack([object_start[object_cuts[:-1]], object_start[object_cuts[1:]] - 1])
        return [
            Task(rows, Sites(np.tile([share, share + 1], (rows.stop - rows.start, 1)), shares))
            for rows, share in product(runs, range(len(shares)))
        ]

    def scratch(self, longest: int, widest: int) -> tuple[Network, Judge]:
        problem, automaton = self.problem, self.problem.automaton
        if longest > problem.row_tests.longest_sum:
            reason = f"an aggregate in WHERE has too many digits to add up exactly in 64 bits over {longest:,} events"
            raise LimitError(reason, hint="round or rescale the column in a (SELECT ...), or bound the length")
        rules, tallies = len(problem.timing.rules), len(problem.row_tests.tallies)
        partners = widest if problem.layout.form == SEQUENCE else longest
        network = Network(
            slots=np.zeros((longest + 1, SLOT_COLUMNS), np.int64),
            live=np.empty((longest * len(automaton.moves) + 1, 2), np.int32),
            bonds=np.empty((2 * longest * partners * rules + len(problem.layout.links), 6), np.int64),
            state_mark=np.zeros(len(automaton.accepting) + 1, np.int64),
            shared_rules=np.zeros(rules, np.bool_),
        )
        trail = np.zeros((longest + 1, TRAIL_COLUMNS), np.int64)
        totals, least_to_come = np.zeros((2, longest + 1, tallies), np.int64)
        situations = np.zeros((SITUATIONS + 1, SITUATION_COLUMNS + tallies), np.int64)
        tests = problem.layout.form, automaton, problem.hierarchy, problem.row_tests
        return network, Judge(*tests, trail, totals, least_to_come, situations, self.run.stop)


def _cuts(running_cost: Ints, parts: int) -> Ints:
    inner = np.searchsorted(running_cost, (running_cost[-1] * np.arange(1, parts) / parts).astype(running_cost.dtype))
    return np.unique(np.concatenate([[0], inner, [len(running_cost)]]))
