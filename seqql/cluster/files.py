"""The files of a source that the workers can read."""

from __future__ import annotations

import math
import pickle
import re
from dataclasses import dataclass

from seqql.cluster import blocks
from seqql.cluster.blocks import Block, Undealt
from seqql.cluster.workers import Workers
from seqql.data.database import Database
from seqql.data.readers.files import Input, format_of
from seqql.errors import DataError
from seqql.language.query import Query
from seqql.language.sources import File
from seqql.planner.syntax import row_mentions
from seqql.runtime import Run

FORMATS = ("parquet", "csv", "tsv")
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
        for address, path in workers.ask_each(blocks.unseen, self.inputs).items():
            if path:
                hint = "every worker needs the same files at the same paths, as on a shared file system"
                raise DataError(f"the worker at {address} cannot see {path}", self.file.place, hint)
        tasks = [
            workers.start(run, blocks.estimate_rows, file=each, file_format=self.file_format) for each in self.inputs
        ]
        return workers.gather(run, tasks, "measuring the files")

    def in_blocks(self, rows: list[int], wanted: int) -> list[Block]:
        listed: list[Block] = []
        for file, file_rows in zip(self.inputs, rows, strict=True):
            can_seek = not file.is_compressed and not file.encoding
            shares = max(1, math.ceil(wanted * file_rows / max(1, sum(rows)))) if can_seek else 1
            listed += [Block(file, self.file_format, share, shares, len(listed) + share) for share in range(shares)]
        return listed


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
