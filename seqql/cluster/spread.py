"""A source that the workers read and hold, as the client sees it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING

from seqql.cluster import parts, periods, shuffle
from seqql.cluster.blocks import Block, Undealt
from seqql.cluster.files import Files
from seqql.cluster.outline import outline_of
from seqql.cluster.parts import Needs, Summary
from seqql.cluster.shuffle import OneSequence
from seqql.cluster.workers import Capacity, Workers
from seqql.data.catalog import Entry
from seqql.data.log import Log, Lost
from seqql.data.readers.files import Input
from seqql.errors import DataError, Error, QueryError
from seqql.execution.job import Extent
from seqql.language.query import Query
from seqql.language.sources import Name
from seqql.planner.syntax import column_mentions
from seqql.runtime import Run

if TYPE_CHECKING:
    from distributed import Future

BYTES_PER_ROW = 500  # of a worker's memory: loading takes a third of that, and the rest is for what the worker keeps
MOST_ROWS = 8_000_000
MOST_WAYS = 40  # into which one stage of the shuffle splits what a task holds


@dataclass(frozen=True)
class Spread:
    """`parts` leaves out those with no objects."""

    title: str
    parts: list[Future]
    summaries: list[Summary]
    by_time: bool  # the parts are the periods of one object, in order
    block_count: int
    warnings: list[str]

    @property
    def extent(self) -> Extent:
        objects, points, longest = zip(*(summary.extent for summary in self.summaries), strict=True)
        return Extent(1, sum(points), sum(points)) if self.by_time else Extent(sum(objects), sum(points), max(longest))

    @property
    def first_strata(self) -> list[int]:
        return [0, *accumulate(0 if self.by_time else summary.strata for summary in self.summaries[:-1])]

    @cached_property
    def outline(self) -> Log:
        return outline_of(self.summaries, self.first_strata[-1] + self.summaries[-1].strata)


def rows_per_task(capacity: Capacity) -> int:
    return max(1, int(min(MOST_ROWS * BYTES_PER_ROW, capacity.bytes_per_thread)) // BYTES_PER_ROW)


@dataclass(frozen=True)
class Dealer:
    """`rows` has an estimate for each file. `why_no_periods` keeps one long sequence from being dealt out by time."""

    query: Query
    files: Files
    rows: list[int]
    definitions: Sequence[Entry]
    why_no_periods: str | None
    workers: Workers
    capacity: Capacity
    run: Run

    def deal_out(self) -> Spread:
        threads = self.capacity.threads
        count = threads * max(1, math.ceil(sum(self.rows) / rows_per_task(self.capacity) / threads))
        blocks = self.files.in_blocks(self.rows, count)
        try:
            return self._shuffled(blocks, count, None)
        except OneSequence as one:
            if self.why_no_periods:
                raise Undealt(f"{one}, and {self.why_no_periods}") from None
        borders = self._borders(blocks, max(2, count))
        spread = self._shuffled(blocks, len(borders) + 1, borders)
        if any(early.landmarks[-1] >= late.landmarks[0] for early, late in pairwise(spread.summaries)):
            raise Undealt("it is one long sequence, and only the whole column puts its times in order")
        return spread

    def _borders(self, blocks: list[Block], count: int) -> list[float]:
        given = {"source": self.query.source, "used": column_mentions(self.query)}
        futures = [self.workers.start(self.run, periods.sample_times, block=block, **given) for block in blocks]
        with _as_undealt((DataError, QueryError)):
            times = sorted(chain.from_iterable(self.workers.gather(self.run, futures, "sampling the times")))
        if not times:
            raise Undealt("it has no times")
        return sorted({times[part * len(times) // count] for part in range(1, count)})

    def _shuffled(self, blocks: list[Block], count: int, borders: list[float] | None) -> Spread:
        """Each block of a file sends each part its rows."""
        query, workers, run, title, needs = self.query, self.workers, self.run, self.files.title, Needs.of(self.query)
        named = [*needs.object_columns, *(Name(each.column, each.place) for each in query.aggregates)]
        given = {"source": query.source, "used": column_mentions(query), "named": named}
        dealt = [workers.start(run, shuffle.deal, block=each, parts=count, borders=borders, **given) for each in blocks]
        reports = workers.start_each(run, shuffle.report_of, dealt)
        hands = list(_routed(workers, run, dealt, range(count)))
        del dealt  # a worker frees what the client has let go of, once the tasks that need it are done
        # One file's header is the same in all its blocks, so a fault of the query there is a fault on the whole.
        with _as_undealt(DataError if len(self.files.inputs) == 1 else (DataError, QueryError)):
            headings, block_warnings = zip(*workers.gather(run, reports, "reading"), strict=True)
        if len(set(headings)) > 1:
            raise Undealt("its files differ in their columns")
        given = {"needs": needs, "title": title, "definitions": self.definitions}
        loaded = [workers.start(run, parts.load_part, *each, **given) for each in hands]
        del hands
        with _as_undealt((DataError, QueryError)):
            answers = workers.gather(run, workers.start_each(run, parts.summary_of, loaded), "loading")
        summaries = [summary for summary in answers if summary]
        filled = {part: each for part, each in zip(loaded, answers, strict=True) if each and each.extent.objects}
        if not filled:
            raise Undealt("it has no objects")
        for column, reading in summaries[0].readings.items():
            if any(summary.readings[column] != reading for summary in summaries):
                raise Undealt(
                    f"shares of the rows disagree on the type of {column}, which only the whole column settles"
                )
        warnings = _warnings(title, blocks, block_warnings, summaries)
        return Spread(title, list(filled), list(filled.values()), bool(borders), len(blocks), warnings)


def _routed(workers: Workers, run: Run, holders: list[Future], numbers: range) -> Iterator[list[Future]]:
    """For each of these parts, the tasks that hold its hands.

    Many parts take several stages, each of which moves the rows again, in place of a task for each block and part.
    """
    stages = max(1, math.ceil(math.log(len(numbers), MOST_WAYS)))
    ways = math.ceil(len(numbers) ** (1 / stages))
    width = math.ceil(len(numbers) / ways)
    for some in (numbers[first : first + width] for first in range(0, len(numbers), width)):
        shares = workers.start_each(run, shuffle.hands_for, holders, parts=some)
        if len(some) == 1:
            yield shares
        else:
            pools = [
                workers.start(run, shuffle.pooled, *shares[first : first + ways])
                for first in range(0, len(shares), ways)
            ]
            yield from _routed(workers, run, pools, some)


def _warnings(
    title: str, blocks: Sequence[Block], by_block: Sequence[tuple[str, ...]], summaries: Sequence[Summary]
) -> list[str]:
    """As one machine gives them: a file's are about the first row of some kind."""
    by_file: dict[Input, tuple[str, ...]] = {}
    for block, warnings in zip(blocks, by_block, strict=True):
        by_file[block.file] = by_file.get(block.file) or warnings
    lost = Lost(sum(each.lost.rows for each in summaries), frozenset().union(*(each.lost.roles for each in summaries)))
    return [
        *dict.fromkeys(warning for summary in summaries for warning in summary.warnings),
        *chain.from_iterable(by_file.values()),
        *lost.warnings(title),
    ]


@contextmanager
def _as_undealt(faults: type[Error] | tuple[type[Error], ...]) -> Iterator[None]:
    """Only the whole source tells whether a share's fault is real, and on which line."""
    try:
        yield
    except faults as fault:
        raise Undealt(f"a share of the rows does not load alone ({fault.reason})") from None
