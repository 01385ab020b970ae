"""Count or list the occurrences of given patterns, under every constraint of a problem."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise, product

import numpy as np

from seqql.kernel import Ints
from seqql.recognizer.backtrack import SITUATION_COLUMNS, TRAIL_COLUMNS, Judge
from seqql.recognizer.counting import NO_LIMIT, Batch, Objects, count_patterns
from seqql.recognizer.cursors import Scene
from seqql.recognizer.network import SLOT_COLUMNS, Network
from seqql.recognizer.postings import Postings, postings_of
from seqql.recognizer.problem import DISTINCT, MEMBER, OVERLAPPING, SEQUENCE, Problem
from seqql.results.patterns.store import Patterns, offsets_of, ranges
from seqql.runtime import Run

POSTINGS_PER_TASK = 100_000  # below this, a task costs more to start than to do
TASKS_PER_THREAD = 8
SITUATIONS = 1 << 16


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


@dataclass(frozen=True)
class Recognizer:
    """With `as_prefixes`, it keeps only to the limits that no extension of a pattern can escape, and counts more."""

    problem: Problem
    run: Run
    role: int = MEMBER
    as_prefixes: bool = False
    postings: Postings | None = None
    probes: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int32))

    def count(self, patterns: Patterns, probe_range: Ints | None = None) -> Ints:
        support = np.zeros(len(patterns), np.int64)
        for begin, counts, _ in self._recognize(patterns, probe_range, lists=False):
            support[begin : begin + len(counts)] += counts
        return support

    def occurrences(
        self, patterns: Patterns, row_limit: int = NO_LIMIT, probe_range: Ints | None = None
    ) -> Occurrences:
        """The counted occurrences. After `row_limit` of them, it may stop at the end of any object."""
        parts = self._recognize(patterns, probe_range, lists=True, row_limit=row_limit)
        pattern = np.concatenate([np.repeat(begin + np.arange(len(counts)), counts) for begin, counts, _ in parts])
        return Occurrences(pattern, offsets_of(patterns.lengths[pattern]), np.concatenate([part[2] for part in parts]))

    def _recognize(
        self, patterns: Patterns, probe_range: Ints | None, lists: bool, row_limit: int = NO_LIMIT
    ) -> list[tuple[int, Ints, Ints]]:
        if not len(patterns):
            return [(0, np.zeros(0, np.int64), np.zeros(0, np.int32))]
        problem, method = self.problem, self.problem.counting.method
        postings = self.postings or postings_of(problem)
        objects = Objects(problem.sequences.object_start, problem.step_object, problem.role, self.role, 0, 0)
        all_probes = np.zeros((len(patterns), 2), np.int64) if probe_range is None else probe_range
        longest = int(patterns.lengths.max())
        widest = int(patterns.widths.max()) if problem.has_spread else 1
        listed_sizes: list[int] = []

        def work(task: tuple[tuple[int, int], tuple[int, int]]) -> tuple[int, Ints, Ints]:
            (begin, end), (first_object, end_object) = task
            taken = np.zeros(len(postings.step) * (method == DISTINCT), np.bool_)
            scene = Scene(postings.step, postings.point, taken, problem.timing, problem.terms)
            network, judge = self.scratch(longest, widest)
            best_through = np.zeros(len(postings.step) * (method == OVERLAPPING), np.int64)
            mine = objects._replace(begin=first_object, end=end_object)
            room = 1 << 22 if lists or method == OVERLAPPING else 0
            while True:
                support, listed = np.zeros(end - begin, np.int64), np.empty(room, np.int32)
                offsets, probe_ranges = patterns.offsets[begin : end + 1], all_probes[begin:end]
                batch = Batch(
                    offsets,
                    patterns.items,
                    postings.start,
                    probe_ranges,
                    self.probes,
                    self.as_prefixes,
                    lists,
                    row_limit,
                    support,
                    listed,
                    best_through,
                )
                needed = count_patterns(batch, mine, problem.counting, problem.layout, scene, network, judge)
                listed_sizes.append(needed * lists)
                self.run.reserve(4 * needed + 16 * sum(listed_sizes), "the list of occurrences", "add a LIMIT")
                if needed <= room:
                    return begin, support, listed[: support @ patterns.lengths[begin:end] * lists].copy()
                room = needed

        tasks = (
            self._tasks(patterns, postings) if row_limit == NO_LIMIT else [((0, len(patterns)), (0, len(problem.role)))]
        )
        return self.run.map(work, tasks, "counting")

    def _tasks(self, patterns: Patterns, postings: Postings) -> list[tuple[tuple[int, int], tuple[int, int]]]:
        """Runs of patterns of about equal cost. A few costly patterns are split by object instead."""
        cost = np.cumsum(np.add.reduceat(np.diff(postings.start)[patterns.events] + 10, patterns.offsets[:-1]))
        wanted = int(np.clip(cost[-1] // POSTINGS_PER_TASK, 1, TASKS_PER_THREAD * self.run.settings.threads))
        object_start = self.problem.sequences.object_start
        if len(patterns) < wanted:
            pattern_cuts, object_cuts = np.arange(len(patterns) + 1), _cuts(object_start[1:], wanted // len(patterns))
        else:
            pattern_cuts, object_cuts = _cuts(cost, wanted), np.array([0, len(object_start) - 1])
        return list(product(pairwise(pattern_cuts.tolist()), pairwise(object_cuts.tolist())))

    def scratch(self, longest: int, widest: int) -> tuple[Network, Judge]:
        problem, automaton = self.problem, self.problem.automaton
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
