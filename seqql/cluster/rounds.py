"""The client's side of counting: it sends patterns to the pieces, and adds up or merges what comes back."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seqql.cluster import relay, tasks
from seqql.cluster.cutting import IN_SCAN_ORDER
from seqql.cluster.pieces import Cut
from seqql.cluster.relay import Race
from seqql.cluster.scans import scan
from seqql.cluster.workers import Workers
from seqql.kernel import Ints
from seqql.recognizer.problem import MEMBER, MINIMAL_WINDOWS, MULTISET, Problem
from seqql.results.patterns.store import Patterns
from seqql.runtime import Run

if TYPE_CHECKING:
    from distributed import Future

TASKS_PER_THREAD = 2
# Work is a piece's steps times the patterns that it counts at once.
WORK_PER_LEG = 1 << 24  # below this, a leg of a pipeline costs more to start than to do
WORK_PER_LISTING = 1 << 28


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
    memory: int | None  # what is handed on, if objects are cut with no overlap

    def ask_each(self, task: Callable[..., object], stage: str, **given: object) -> list[Any]:
        futures = self.workers.start_each(self.run, task, [each.piece for each in self.pieces], **given)
        return self.workers.gather(self.run, futures, stage)

    def points_by_event(self, role: Ints) -> Ints:
        return np.sum(self.ask_each(tasks.points_by_event, "counting events", role=role), axis=0)

    def count(self, role: Ints, patterns: Patterns, among: int) -> Ints:
        if self._lists_to_count:
            scans = self.workers.gather(self.run, self.scans(role, self._batches(patterns), among, None), "counting")
            return _added_up([scanned.support for scanned in scans], len(self.pieces))

        def count_alone(piece: Future, batch: Patterns) -> Future:
            return self.supports(piece, batch, role, among)

        race = partial(Race, role=role, among=among, as_prefixes=False)
        return self._by_chains(patterns, count_alone, race, "counting")

    def bounds(self, role: Ints, prefixes: Patterns, max_length: int) -> Ints:
        """No pattern that starts with one of these prefixes, which are of one length, has more support."""
        length = int(prefixes.lengths[0])

        def bound_alone(piece: Future, batch: Patterns) -> Future:
            return self.workers.start(self.run, tasks.bounds, piece, prefixes=batch, role=role, max_length=max_length)

        race = partial(Race, role=role, among=MEMBER, as_prefixes=True)
        bounds = self._by_chains(prefixes, bound_alone, race, f"counting length {length}")
        is_parallel = self.problem.layout.form == MULTISET
        if self.memory is not None and is_parallel and self.problem.counting.method == MINIMAL_WINDOWS:
            # Of the minimal windows around one occurrence, each but one starts with a different one of the added items.
            return bounds.clip(max=2**32) * (max_length - length + 1)
        return bounds

    def supports(self, piece: Future, patterns: Patterns, role: Ints, among: int) -> Future:
        tally, countings = partial(tasks.supports, patterns, among), [self.problem.counting]
        return self.workers.start(self.run, tasks.total, piece, tally=tally, role=role, countings=countings)

    def listings(self, role: Ints, patterns: Patterns, row_limit: int) -> tuple[list[Future], list[int]]:
        """The scans, batch by batch, and for each the index of its first pattern."""
        batches = self._batches(patterns)
        firsts = np.cumsum([0, *map(len, batches[:-1])])
        return self.scans(role, batches, MEMBER, row_limit), np.repeat(firsts, len(self.pieces)).tolist()

    def scans(self, role: Ints, batches: list[Patterns], among: int, row_limit: int | None) -> list[Future]:
        """A piece that follows waits for the one before, which has meanwhile gone on to the next batch."""
        futures: list[Future] = []
        for batch in batches:
            for (piece, _, cut), after in zip_longest(self.pieces, self.pieces[1:]):
                next_low = after.cut.low if after and after.cut.follows else cut.high
                given = {"patterns": batch, "role": role, "among": among, "row_limit": row_limit, "next_low": next_low}
                futures.append(self.workers.start(self.run, scan, piece, *futures[-1:] * cut.follows, **given))
        return futures

    def _by_chains(
        self, patterns: Patterns, alone: Callable[[Future, Patterns], Future], race: Callable[..., Race], stage: str
    ) -> Ints:
        """Add up over chains, each of which is the stretches of one object or else a single piece."""
        chains: list[list[Future]] = []
        for piece, _, cut in self.pieces:
            if cut.follows and self.memory is not None:
                chains[-1].append(piece)
            else:
                chains.append([piece])
        futures = [
            self._relayed(chain, race(batch, memory=self.memory)) if chain[1:] else alone(chain[0], batch)
            for batch in self._batches(patterns)
            for chain in chains
        ]
        return _added_up(self.workers.gather(self.run, futures, stage), len(chains))

    def _relayed(self, chain: list[Future], race: Race) -> Future:
        baton: list[Future] = []
        for piece in chain[:-1]:
            baton = [self.workers.start(self.run, relay.carry, piece, *baton, race=race)]
        return self.workers.start(self.run, relay.finish, chain[-1], *baton, race=race)

    @property
    def _lists_to_count(self) -> bool:
        return self.problem.counting.method in IN_SCAN_ORDER and any(each.cut.overlap for each in self.pieces)

    def _batches(self, patterns: Patterns) -> list[Patterns]:
        count = TASKS_PER_THREAD * self.threads if len(self.pieces) == 1 else math.ceil(self.threads / len(self.pieces))
        work = len(patterns) * max(each.cut.high - each.cut.low for each in self.pieces)
        if any(each.cut.follows for each in self.pieces):  # a pipeline is idle while it fills and drains
            count = min(TASKS_PER_THREAD * len(self.pieces), 2 + work // WORK_PER_LEG)
        if self._lists_to_count:
            count = max(count, work // WORK_PER_LISTING)
        return [patterns.take(rows) for rows in np.array_split(np.arange(len(patterns)), min(count, len(patterns)))]


def _added_up(counts: list[Ints], width: int) -> Ints:
    """Each batch has `width` arrays in a row."""
    return np.concatenate([np.sum(counts[first : first + width], axis=0) for first in range(0, len(counts), width)])
