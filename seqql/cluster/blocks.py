"""How a worker reads one block of a file."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from seqql.cluster.lines import lines_of
from seqql.data.catalog import Entry
from seqql.data.database import Database
from seqql.data.engine import Engine
from seqql.data.readers.files import Input
from seqql.data.readers.formats import read_files
from seqql.data.sources import Origin, Sources
from seqql.data.tables import Table
from seqql.language.sources import Name, Roles, Source
from seqql.runtime import Run

BYTES_PER_ROW = 25  # of text; a guess, which decides only how the work is split
COMPRESSION = 5


class Undealt(Exception):
    """Why the workers cannot stand in for one machine in reading a source."""


class Block(NamedTuple):
    """One of a file's `shares`, which are about equal."""

    file: Input
    file_format: str
    position: int
    shares: int
    number: int  # among the blocks of all the files


class Workbench(Database):
    """A worker's database, in which any source is the table that `read` gives."""

    def __init__(self, run: Run, read: Callable[[Engine, Sequence[Name]], Table], definitions: Sequence[Entry]) -> None:
        super().__init__()
        self._begin(run)
        engine = self._engine

        class OneSource(Sources):
            def origin(self, source: Source, wanted: Sequence[Name]) -> Origin:
                return Origin(engine, read(engine, wanted))

        self._sources = OneSource(engine, self._catalog)
        for entry in definitions:
            self._catalog.put(entry)

    def table_and_roles(self, source: Source, used: Collection[str]) -> tuple[Table, Roles]:
        origin, roles = self._sources.with_roles(source, used, ())
        return origin.table, roles


def unseen(files: Sequence[Input]) -> Path | None:
    """The first file that this machine lacks, or has with another size."""
    return next((file.path for file in files if not file.path.is_file() or file.path.stat().st_size != file.size), None)


def estimate_rows(run: Run, file: Input, file_format: str) -> int:
    if file_format != "parquet" or file.is_compressed:
        return file.size * (COMPRESSION if file.is_compressed else 1) // BYTES_PER_ROW
    with closing(Engine(None, True, run)) as engine:
        return int(read_files(engine, [file], file.title, file_format, Roles(), ()).aggregate("count(*)")[0])


@contextmanager
def opened(run: Run, block: Block, source: Source, used: Collection[str]) -> Iterator[tuple[Table, Roles]]:
    """`used` holds the query's SQL and column names. For Parquet the table is the whole file: see `rows_of`."""

    def read(engine: Engine, wanted: Sequence[Name]) -> Table:
        file = block.file
        if block.file_format != "parquet" and block.shares > 1:
            names = [name.text for name in wanted]
            file = lines_of(file, source.roles, names, block.file_format == "tsv", block.position, block.shares)
        return read_files(engine, [file], file.title, block.file_format, source.roles, wanted)

    with closing(Workbench(run, read, ())) as database:
        yield database.table_and_roles(source, used)


def rows_of(table: Table, block: Block, cells: str) -> str:
    """SQL for these cells of the block's rows, and for `seqql_position`."""
    rows = f"(SELECT {cells}, {table.position} AS seqql_position FROM {table.relation})"
    if block.file_format != "parquet":
        return rows
    [total] = table.aggregate("count(*)")
    begin, end = (total * (block.position + edge) // block.shares for edge in (0, 1))
    return f"(FROM {rows} WHERE seqql_position >= {begin} AND seqql_position < {end})"
