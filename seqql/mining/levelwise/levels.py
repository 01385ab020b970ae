"""The level-wise driver: join, prune and count, on all threads, until a length has no frequent pattern."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints
from seqql.mining.depth_first import ADVICE
from seqql.mining.levelwise.joins import Join, product
from seqql.mining.levelwise.pruning import Sieve, sift
from seqql.mining.search import UNBOUNDED, Crowded, Found, Goal, Level
from seqql.recognizer.problem import Problem
from seqql.results.patterns.store import KIND_BITS, NEXT, Patterns
from seqql.runtime import Run

UNCOUNTED = UNBOUNDED  # as a support: the candidate goes on to the next level without being counted
ITEMS_PER_PASS = 1 << 21  # of candidates; a level with more takes several passes
PASSES_PER_THREAD = 3
WORK_PER_PASS = 1 << 20  # candidates times points; below this, a pass costs more to start than to do


class Pass(NamedTuple):
    frequent: Ints
    support: Ints
    counted: int
    pruned: int


@dataclass(frozen=True)
class Levelwise:
    """`join` takes the last level's rows and the first's. `count` takes some candidates and the last level's rows."""

    problem: Problem
    goal: Goal
    run: Run
    sieve: Sieve
    join: Callable[[Ints, Ints], Join]
    count: Callable[[Ints, Ints], Ints]

    def search(self) -> Found:
        events = np.flatnonzero(np.bincount(self.problem.sequences.event)).astype(np.int32)
        rows, singles = np.zeros((1, 0), np.int32), (events << KIND_BITS | NEXT).reshape(-1, 1)
        patterns, supports, levels = [Patterns.of([])], [np.zeros(0, np.int64)], []
        while len(rows) and rows.shape[1] < self.goal.max_length:
            began, length = time.perf_counter(), rows.shape[1] + 1
            join = product(rows, singles) if length == 1 else self.join(rows, singles)
            passes = self._level(join, rows, patterns)
            rows = np.concatenate([each.frequent for each in passes])
            support = np.concatenate([each.support for each in passes])
            singles = rows if length == 1 else singles
            found = Patterns.of_rows(rows)
            is_counted = support != UNCOUNTED
            is_wanted = is_counted & (found.sizes >= self.goal.min_size) & (found.widths >= self.goal.min_width)
            if length >= self.goal.min_length:
                patterns.append(Patterns.of_rows(rows[is_wanted]))
                supports.append(support[is_wanted])
            counted, pruned = sum(each.counted for each in passes), sum(each.pruned for each in passes)
            levels.append(Level(length, counted + pruned, pruned, int(is_counted.sum()), time.perf_counter() - began))
        return Found(Patterns.concatenate(patterns), np.concatenate(supports), levels=levels)

    def _level(self, join: Join, shorter: Ints, held: list[Patterns]) -> list[Pass]:
        length = shorter.shape[1] + 1
        sieve = self.sieve if length > 1 else Sieve()  # every frequent event is needed, wherever the shape has it
        room, held_bytes = self.goal.capacity - sum(map(len, held)), sum(each.items.nbytes for each in held)
        frequent_counts: list[int] = []

        def one_pass(heads: slice) -> Pass:
            if sum(frequent_counts) > room:  # to raise here would cancel the statement, which may yet try again
                heads = slice(0)
            part = Join(join.heads[heads], join.tails, join.begin[heads], join.end[heads])
            candidates, pruned = sift(self.problem, self.goal, sieve, part, shorter, self.run.stop)
            support = self.count(candidates, shorter) if len(candidates) else np.zeros(0, np.int64)
            is_frequent = support >= self.goal.needed_support(length)
            frequent_counts.append(int(is_frequent.sum()))
            self.run.reserve(2 * held_bytes + sum(frequent_counts) * (8 * length + 16), "the search", ADVICE)
            return Pass(candidates[is_frequent], support[is_frequent], int((support != UNCOUNTED).sum()), pruned)

        passes = self.run.map(one_pass, self._cuts(join, length), f"counting length {length}")
        if sum(frequent_counts) > room:
            raise Crowded
        return passes

    def _cuts(self, join: Join, length: int) -> list[slice]:
        running = np.cumsum(join.end - join.begin)
        total, points = int(running[-1]), len(self.problem.sequences.event)
        for_threads = min(PASSES_PER_THREAD * self.run.settings.threads, total * points // WORK_PER_PASS)
        passes = min(max(total * length // ITEMS_PER_PASS + 1, for_threads), len(running))
        inner = np.searchsorted(running, total * (np.arange(1, passes) / passes)) + 1
        return [slice(*cut) for cut in pairwise(np.unique([0, *inner, len(running)]).tolist())]
