"""A source that the workers read and hold, as the client sees it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING

from seqql.cluster import parts, shuffle
from seqql.cluster.outline import outline_of
from seqql.cluster.parts import Needs, Summary
from seqql.cluster.shuffle import Block
from seqql.cluster.workers import Capacity, Workers
from seqql.data.catalog import Entry
from seqql.data.database import Database
from seqql.data.log import Log, Lost
from seqql.data.readers.files import Input, format_of
from seqql.errors import DataError, QueryError
from seqql.execution.job import Extent
from seqql.language.query import Query
from seqql.language.sources import File
from seqql.planner.syntax import column_mentions
from seqql.runtime import Run

if TYPE_CHECKING:
    from distributed import Future

FORMATS = ("parquet", "csv", "tsv")
BYTES_PER_ROW = 500  # of a worker's memory: loading takes a third of that, and the rest is for what the worker keeps
MOST_ROWS = 8_000_000


class Undealt(Exception):
    """Why the workers cannot stand in for one machine in reading a source."""


@dataclass(frozen=True)
class Files:
    file: File
    inputs: tuple[Input, ...]
    file_format: str

    @classmethod
    def of(cls, query: Query, database: Database) -> Files:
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
    blocks = []
    for file, file_rows in zip(files.inputs, rows, strict=True):
        can_seek = not file.is_compressed and not file.encoding
        shares = max(1, math.ceil(count * file_rows / max(1, sum(rows)))) if can_seek else 1
        blocks += [Block(file, files.file_format, position, shares) for position in range(shares)]
    used, needs = column_mentions(query), Needs.of(query)
    dealt = [
        workers.start(run, shuffle.deal, block=each, source=query.source, used=used, parts=count) for each in blocks
    ]
    reports = [workers.start(run, shuffle.report_of, each) for each in dealt]
    hands = [workers.start_each(run, shuffle.hand_of, dealt, part=part) for part in range(count)]
    del dealt  # a worker frees what the client has let go of, once the tasks that need it are done
    try:
        headings, block_warnings = zip(*workers.gather(run, reports, "reading"), strict=True)
        if len(set(headings)) > 1:
            raise Undealt("its files differ in their columns")
        loaded = [
            workers.start(run, parts.load_part, *each, needs=needs, title=files.title, definitions=definitions)
            for each in hands
        ]
        del hands
        summaries = workers.gather(run, workers.start_each(run, parts.summary_of, loaded), "loading")
    except (DataError, QueryError) as error:
        raise Undealt(f"a share of the rows does not load alone ({error.reason})") from None
    filled = [part for part, summary in enumerate(summaries) if summary and summary.extent.objects]
    if not filled:
        raise Undealt("it has no objects")
    summaries, kept = [summary for summary in summaries if summary], [summaries[part] for part in filled]
    for column, reading in summaries[0].readings.items():
        if any(summary.readings[column] != reading for summary in summaries):
            raise Undealt(f"shares of the rows disagree on the type of {column}, which only the whole column settles")
    first_warnings = {block.file: each for block, each in reversed([*zip(blocks, block_warnings, strict=True)]) if each}
    lost = Lost(sum(each.lost.rows for each in summaries), frozenset().union(*(each.lost.roles for each in summaries)))
    warnings = [
        *dict.fromkeys(warning for summary in summaries for warning in summary.warnings),
        *(warning for file in files.inputs for warning in first_warnings.get(file, ())),
        *lost.warnings(files.title),
    ]
    return Spread(files.title, [loaded[part] for part in filled], kept, outline_of(kept), len(blocks), warnings)
