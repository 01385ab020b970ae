"""A source that the workers read and hold, as the client sees it."""

from __future__ import annotations

import math
import pickle
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import TYPE_CHECKING

from seqql.cluster import parts, shuffle
from seqql.cluster.outline import outline_of
from seqql.cluster.parts import Needs, Summary
from seqql.cluster.shuffle import Block, Undealt
from seqql.cluster.workers import Capacity, Workers
from seqql.data.catalog import Entry
from seqql.data.database import Database
from seqql.data.log import Log, Lost
from seqql.data.readers.files import Input, format_of
from seqql.errors import DataError, Error, QueryError
from seqql.execution.job import Extent
from seqql.language.query import Query
from seqql.language.sources import File, Name
from seqql.planner.syntax import column_mentions, row_mentions
from seqql.runtime import Run

if TYPE_CHECKING:
    from distributed import Future

FORMATS = ("parquet", "csv", "tsv")
BYTES_PER_ROW = 500  # of a worker's memory: loading takes a third of that, and the rest is for what the worker keeps
MOST_ROWS = 8_000_000
MOST_WAYS = 40  # into which one stage of the shuffle splits what a task holds
LOOKS_BEYOND_ROW = re.compile(r"(?i)\b(over|select|from|columns)\b")


@dataclass(frozen=True)
class Files:
    file: File
    inputs: tuple[Input, ...]
    file_format: str

    @classmethod
    def of(cls, query: Query, database: Database) -> Files:
        if obstacle := _obstacle(query):
            raise Undealt(obstacle)
        file, roles = query.source.table, query.source.roles
        assert isinstance(file, File)
        inputs = database.inputs(file, roles.encoding)
        file_format = format_of(inputs, roles, file.place)
        if file_format not in FORMATS:
            raise Undealt(f"workers read Parquet, CSV and TSV, and this is {file_format}")
        return cls(file, inputs, file_format)

    @property
    def title(self) -> str:
        return self.inputs[0].title if len(self.inputs) == 1 else self.file.path

    def estimate_rows(self, workers: Workers, run: Run) -> list[int]:
        for address, path in workers.ask_each(shuffle.unseen, self.inputs).items():
            if path:
                hint = "every worker needs the same files at the same paths, as on a shared file system"
                raise DataError(f"the worker at {address} cannot see {path}", self.file.place, hint)
        tasks = [
            workers.start(run, shuffle.estimate_rows, file=each, file_format=self.file_format) for each in self.inputs
        ]
        return workers.gather(run, tasks, "measuring the files")


@dataclass(frozen=True)
class Spread:
    """`parts` leaves out those with no objects."""

    title: str
    parts: list[Future]
    summaries: list[Summary]
    outline: Log
    block_count: int
    warnings: list[str]

    @property
    def extent(self) -> Extent:
        objects, points, longest = zip(*(summary.extent for summary in self.summaries), strict=True)
        return Extent(sum(objects), sum(points), max(longest))

    @property
    def first_strata(self) -> list[int]:
        return [0, *accumulate(summary.strata for summary in self.summaries[:-1])]


def _obstacle(query: Query) -> str | None:
    """Why the workers cannot each take some objects' rows from the source, as far as the query alone tells."""
    if not isinstance(query.source.table, File):
        return "it is a table of this connection, not a file"
    if query.dimensions:
        return "DIMENSIONS makes its events from the values of all the rows"
    if any(map(LOOKS_BEYOND_ROW.search, row_mentions(query))):
        return "a condition may look beyond its own row"
    try:
        pickle.dumps(query)
    except RecursionError:
        return "the query is nested too deeply to send"
    return None


def rows_per_task(capacity: Capacity) -> int:
    return max(1, int(min(MOST_ROWS * BYTES_PER_ROW, capacity.bytes_per_thread)) // BYTES_PER_ROW)


def deal_out(
    query: Query,
    files: Files,
    rows: list[int],
    definitions: Sequence[Entry],
    workers: Workers,
    capacity: Capacity,
    run: Run,
) -> Spread:
    """Each block of a file sends each part its objects' rows."""
    count = capacity.threads * max(1, math.ceil(sum(rows) / rows_per_task(capacity) / capacity.threads))
    blocks, needs = _blocks(files, rows, count), Needs.of(query)
    named = [*needs.object_columns, *(Name(each.column, each.place) for each in query.aggregates)]
    given = {"source": query.source, "used": column_mentions(query), "named": named, "parts": count}
    dealt = [workers.start(run, shuffle.deal, block=block, **given) for block in blocks]
    reports = workers.start_each(run, shuffle.report_of, dealt)
    hands = list(_routed(workers, run, dealt, range(count)))
    del dealt  # a worker frees what the client has let go of, once the tasks that need it are done
    # One file's header is the same in all its blocks, so a fault of the query there is a fault on the whole.
    with _as_undealt(DataError if len(files.inputs) == 1 else (DataError, QueryError)):
        headings, block_warnings = zip(*workers.gather(run, reports, "reading"), strict=True)
    if len(set(headings)) > 1:
        raise Undealt("its files differ in their columns")
    given = {"needs": needs, "title": files.title, "definitions": definitions}
    loaded = [workers.start(run, parts.load_part, *each, **given) for each in hands]
    del hands
    with _as_undealt((DataError, QueryError)):
        answers = workers.gather(run, workers.start_each(run, parts.summary_of, loaded), "loading")
    summaries = [summary for summary in answers if summary]
    filled = {
        part: summary for part, summary in zip(loaded, answers, strict=True) if summary and summary.extent.objects
    }
    if not filled:
        raise Undealt("it has no objects")
    for column, reading in summaries[0].readings.items():
        if any(summary.readings[column] != reading for summary in summaries):
            raise Undealt(f"shares of the rows disagree on the type of {column}, which only the whole column settles")
    warnings = _warnings(files.title, blocks, block_warnings, summaries)
    kept = list(filled.values())
    return Spread(files.title, list(filled), kept, outline_of(kept), len(blocks), warnings)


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


def _blocks(files: Files, rows: list[int], wanted: int) -> list[Block]:
    blocks: list[Block] = []
    for file, file_rows in zip(files.inputs, rows, strict=True):
        can_seek = not file.is_compressed and not file.encoding
        shares = max(1, math.ceil(wanted * file_rows / max(1, sum(rows)))) if can_seek else 1
        blocks += [Block(file, files.file_format, share, shares, len(blocks) + share) for share in range(shares)]
    return blocks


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
