"""The client's side of the rounds: it sends patterns to the pieces, and adds up or merges what comes back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from seqql.cluster import tasks
from seqql.cluster.pieces import IN_SCAN_ORDER, Cut
from seqql.cluster.tasks import Searched
from seqql.cluster.workers import Workers
from seqql.kernel import Ints
from seqql.language.sources import Name
from seqql.mining.search import EVERY, UNBOUNDED, Crowded, Found, Goal
from seqql.recognizer.problem import DISTINCT, GRAPH, MEMBER, Problem
from seqql.results.patterns.store import Patterns
from seqql.runtime import Run

if TYPE_CHECKING:
    from distributed import Future

TASKS_PER_THREAD = 2
SUBTREE_TASKS_PER_THREAD = 12  # subtrees differ so much in size that only many small tasks end together
POINTS_PER_LISTING = 1 << 28  # a piece's points, times the patterns whose occurrences it lists at once


class Placed(NamedTuple):
    piece: Future
    part: int
    cut: Cut


@dataclass(frozen=True)
class Rounds:
    """One problem in pieces, which come in order within each part. `problem` may be an outline."""

    workers: Workers
    threads: int
    run: Run
    problem: Problem
    pieces: Sequence[Placed]

    def thresholds(self, role: Ints, min_support: int) -> dict[int, int]:
        """For each piece with members, a support. A pattern that is below it in all of them is below `min_support`."""
        futures = self.workers.start_each(self.run, tasks.weigh, [each.piece for each in self.pieces], role=role)
        weights = self.workers.gather(self.run, futures, "weighing the pieces")
        return {index: (min_support - 1) * weight // sum(weights) + 1 for index, weight in enumerate(weights) if weight}

    def search_pieces(self, role: Ints, goal: Goal, strategy: Name | None, thresholds: dict[int, int]) -> Found:
        """Each piece proposes the patterns that reach its threshold, and then counts those that only others did."""
        # A scan that starts afresh may count fewer, but each of its occurrences spoils only one for each node.
        is_greedy = self._is_cut and self.problem.counting.method == DISTINCT and self.problem.layout.form == GRAPH
        spoilt = len(self.problem.layout.apart) if is_greedy else 1
        plain = goal._replace(tie_length=UNBOUNDED, condense=EVERY)
        futures = [
            self._search(self.pieces[index].piece, role, plain._replace(min_support=-(-least // spoilt)), strategy)
            for index, least in thresholds.items()
        ]
        searched: list[Searched] = self.workers.gather(self.run, futures, "searching")
        if not all(each.is_complete for each in searched):
            raise Crowded(_found_first(searched))
        proposals = [each.found for each in searched if each.found]
        patterns, index = Patterns.concatenate([found.patterns for found in proposals]).distinct()
        if any(found.support is None for found in proposals):
            return Found(patterns)
        support, most = (
            np.zeros(len(patterns), np.int64),
            np.full(len(patterns), sum(thresholds.values()) - len(futures)),
        )
        known = np.split(index, np.cumsum([len(found.patterns) for found in proposals])[:-1])
        for rows, found, least in zip(known, proposals, thresholds.values(), strict=True):
            assert found.support is not None
            support[rows] += found.support
            most[rows] += found.support - (least - 1)
        hopeful = np.flatnonzero(most >= goal.min_support)
        unknown = [np.setdiff1d(hopeful, rows, assume_unique=True) for rows in known]
        asked = [(self.pieces[piece], rows) for piece, rows in zip(thresholds, unknown, strict=True) if len(rows)]
        futures = [self._supports(placed, patterns.take(rows), role, MEMBER) for placed, rows in asked]
        for (_, rows), counts in zip(asked, self.workers.gather(self.run, futures, "counting"), strict=True):
            support[rows] += counts
        found = Found(patterns, support).take(hopeful[support[hopeful] >= goal.min_support])
        if len(found.patterns) > goal.capacity:
            raise Crowded
        return found

    def search_subtrees(self, role: Ints, goal: Goal, strategy: Name | None) -> Found:
        """The one piece is all the data, and each task searches under some of the patterns of two events."""
        [whole], held = self.pieces, 0
        lanes = min(math.ceil(math.sqrt(SUBTREE_TASKS_PER_THREAD * self.threads)), self.problem.event_count)
        goals = [
            # Every task passes through its patterns of one event, and one task reports them.
            goal._replace(
                lanes=lanes, first_lane=first, second_lane=second, min_length=max(goal.min_length, 1 + bool(second))
            )
            for first, second in product(range(lanes), repeat=2)
        ]

        def refuse_crowd(searched: Searched) -> None:
            nonlocal held
            held += len(searched.found.patterns) if searched.found and searched.is_complete else UNBOUNDED
            if held > goal.capacity:
                raise Crowded

        futures = [self._search(whole.piece, role, each, strategy) for each in goals]
        founds = [each.found for each in self.workers.gather(self.run, futures, "searching", refuse_crowd)]
        patterns = Patterns.concatenate([found.patterns for found in founds])
        support, other = (
            None if any(each is None for each in counts) else np.concatenate(counts)
            for counts in zip(*((found.support, found.other_support) for found in founds), strict=True)
        )
        return Found(patterns, support, other).take(np.argsort(patterns.dictionary_ranks(2), kind="stable"))

    def count(self, role: Ints, patterns: Patterns, among: int) -> Ints:
        batches = self._batches(patterns)
        if self._is_cut and self.problem.counting.method in IN_SCAN_ORDER:
            scans = self.workers.gather(self.run, self.scans(role, batches, among, None), "counting")
            counts = [scanned.support for scanned in scans]
        else:
            futures = [self._supports(placed, batch, role, among) for batch in batches for placed in self.pieces]
            counts = self.workers.gather(self.run, futures, "counting")
        width = len(self.pieces)
        return np.concatenate([sum(counts[first : first + width]) for first in range(0, len(counts), width)])

    def listings(self, role: Ints, patterns: Patterns, row_limit: int) -> tuple[list[Future], list[int]]:
        """The scans, batch by batch, and for each the index of its first pattern."""
        batches = self._batches(patterns)
        firsts = np.cumsum([0, *map(len, batches[:-1])])
        return self.scans(role, batches, MEMBER, row_limit), np.repeat(firsts, len(self.pieces)).tolist()

    def scans(self, role: Ints, batches: list[Patterns], among: int, row_limit: int | None) -> list[Future]:
        """By DISTINCT a piece waits for the state of the one before, which has meanwhile gone on to the next batch."""
        futures: list[Future] = []
        for batch, (index, (piece, _, cut)) in product(batches, enumerate(self.pieces)):
            follows = self.problem.counting.method == DISTINCT and index and self._reaches_into(index - 1)
            next_low = self.pieces[index + 1].cut.low if self._reaches_into(index) else cut.high
            given = {"patterns": batch, "role": role, "among": among, "row_limit": row_limit, "next_low": next_low}
            futures.append(self.workers.start(self.run, tasks.scan, piece, *futures[-1:] * bool(follows), **given))
        return futures

    @property
    def _is_cut(self) -> bool:
        return any(each.cut.overlap for each in self.pieces)

    def _reaches_into(self, index: int) -> bool:
        """Whether this piece and the next hold some step in common."""
        this = self.pieces[index]
        return any(
            each.part == this.part and each.cut.low < this.cut.high for each in self.pieces[index + 1 : index + 2]
        )

    def _batches(self, patterns: Patterns) -> list[Patterns]:
        count = math.ceil(self.threads / len(self.pieces))
        if len(self.pieces) == 1 or (self._is_cut and self.problem.counting.method == DISTINCT):
            count = TASKS_PER_THREAD * max(self.threads, len(self.pieces))
        if self._is_cut and self.problem.counting.method in IN_SCAN_ORDER:
            longest = max(each.cut.high - each.cut.low for each in self.pieces)
            count = max(count, len(patterns) * longest // POINTS_PER_LISTING)
        return [patterns.take(rows) for rows in np.array_split(np.arange(len(patterns)), min(count, len(patterns)))]

    def _search(self, piece: Future, role: Ints, goal: Goal, strategy: Name | None) -> Future:
        return self.workers.start(self.run, tasks.search, piece, role=role, goal=goal, strategy=strategy)

    def _supports(self, placed: Placed, patterns: Patterns, role: Ints, among: int) -> Future:
        tally, countings = partial(tasks.supports, patterns, among), [self.problem.counting]
        return self.workers.start(self.run, tasks.total, placed.piece, tally=tally, role=role, countings=countings)


def _found_first(searched: Sequence[Searched]) -> Found | None:
    """All the patterns up to the one at which the first piece stopped."""
    founds = [each.found for each in searched if each.found]
    if len(founds) < len(searched):
        return None
    patterns, index = Patterns.concatenate([found.patterns for found in founds]).distinct()
    rank = patterns.dictionary_ranks(patterns.lengths.max())
    lasts = np.cumsum([len(found.patterns) for found in founds])[[not each.is_complete for each in searched]] - 1
    return Found(patterns.take(np.argsort(rank)[: rank[index[lasts]].min() + 1]))
