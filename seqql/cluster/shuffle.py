"""Workers read blocks of the files, and deal the rows out by object into parts, each of which loads as any table."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from seqql.cluster.lines import lines_of
from seqql.cluster.workers import TaskRun
from seqql.data.catalog import Entry
from seqql.data.database import Database
from seqql.data.engine import Engine
from seqql.data.loading import object_key
from seqql.data.readers.files import Input, scratch_file
from seqql.data.readers.formats import read_files
from seqql.data.roles import mentions
from seqql.data.sources import Origin, Sources
from seqql.data.sql import identifier, literal
from seqql.data.tables import Table
from seqql.language.sources import Name, Roles, Source
from seqql.runtime import Run

OBJECT = "seqql_object"
ORDER = "seqql_block, seqql_position"
BYTES_PER_ROW = 25  # of text; a guess, which decides only how the work is split
COMPRESSION = 5
MOST_WAYS_OF_WRITING = 50


class Undealt(Exception):
    """Why the workers cannot stand in for one machine in reading a source."""


class Block(NamedTuple):
    """One of a file's `shares`, which are about equal."""

    file: Input
    file_format: str
    position: int
    shares: int
    number: int  # among the blocks of all the files


class Heading(NamedTuple):
    """What reading a block has decided. All the blocks must agree on it."""

    roles: Roles
    types: tuple[tuple[str, str], ...]
    untyped: bool
    decimal_comma: bool


@dataclass(frozen=True)
class Hand:
    """One block's rows for one part, as Parquet files."""

    part: int
    heading: Heading
    warnings: tuple[str, ...]
    rows: tuple[bytes, ...]
    witnesses: int  # of those rows

    def __sizeof__(self) -> int:
        return sum(map(len, self.rows))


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


def deal(
    run: TaskRun, block: Block, source: Source, used: Collection[str], named: Sequence[Name], parts: int
) -> list[Hand]:
    """`used` holds the query's SQL and column names, and `named` the columns that must exist."""

    def read(engine: Engine, wanted: Sequence[Name]) -> Table:
        file = block.file
        if block.file_format != "parquet" and block.shares > 1:
            names = [name.text for name in wanted]
            file = lines_of(file, source.roles, names, block.file_format == "tsv", block.position, block.shares)
        return read_files(engine, [file], file.title, block.file_format, source.roles, wanted)

    with closing(Workbench(run, read, ())) as database, tempfile.TemporaryDirectory(prefix="seqql-") as folder:
        table, roles = database.table_and_roles(source, used)
        if not roles.object:
            raise Undealt("it is one long sequence, with no objects to shuffle by")
        typed = [table.column(name) for name in (roles.time, roles.then, *named) if name]
        typed += [column for column in table.types if any(mentions(text, column) for text in used)]
        columns = sorted({*typed, *map(table.column, roles.event or ())})
        rows = _block_rows(table, block, columns, object_key(table, roles.object))
        witnesses = _witnesses(table, rows, set(typed))
        kept = "*" if _needs_order(roles) else f"* EXCLUDE ({ORDER})"
        dealt = f"SELECT {kept}, hash({OBJECT}) % {parts} AS seqql_part FROM {rows}"
        if witnesses:
            dealt += f" UNION ALL SELECT {kept} REPLACE (NULL AS {OBJECT}), {parts} FROM {rows}"
            dealt += f" WHERE seqql_position IN {witnesses}"
        table.engine.execute(
            f"COPY (FROM ({dealt}) ORDER BY seqql_part) TO {literal(folder)} (FORMAT parquet, PARTITION_BY seqql_part)"
        )
        *own, shared = (
            tuple(map(Path.read_bytes, Path(folder, f"seqql_part={part}").glob("*"))) for part in range(parts + 1)
        )
        types = tuple((column, table.types[column]) for column in columns)
        heading = Heading(roles, types, table.untyped, table.decimal_comma)
        return [Hand(part, heading, table.warnings, each + shared, len(witnesses)) for part, each in enumerate(own)]


def _block_rows(table: Table, block: Block, columns: Sequence[str], key: str) -> str:
    cells = ", ".join(map(identifier, columns))
    cells += f", {key} AS {OBJECT}, {block.number} AS seqql_block, {table.position} AS seqql_position"
    rows = f"(SELECT {cells} FROM {table.relation})"
    if block.file_format != "parquet":
        return rows
    [total] = table.aggregate("count(*)")
    begin, end = (total * (block.position + edge) // block.shares for edge in (0, 1))
    return f"(FROM {rows} WHERE seqql_position >= {begin} AND seqql_position < {end})"


def _witnesses(table: Table, rows: str, columns: Collection[str]) -> list[int]:
    """The rows whose cells are likeliest to settle how these columns are read: the extremes of each way of writing.

    Every part gets them, with no object. They need not be enough, since the client checks that the parts agree.
    """
    positions: set[int] = set()
    for column in columns:
        if table.types[column].startswith(("VARCHAR", "DECIMAL", "DOUBLE", "FLOAT")):
            extremes = table.engine.rows(f"""
                SELECT arg_min(position, cell), arg_max(position, cell), arg_max(position, ltrim(cell, '0123456789'))
                FROM (SELECT {table.text(column)} AS cell, min(seqql_position) AS position FROM {rows} GROUP BY 1)
                WHERE cell IS NOT NULL
                GROUP BY translate(cell, '123456789', '000000000'), cell[1] = '0', strlen(rtrim(cell, '0'))
                ORDER BY count(*), min(cell) LIMIT {MOST_WAYS_OF_WRITING}
            """)
            positions.update(*extremes)
    return sorted(positions)


def hands_for(run: Run, hands: list[Hand], parts: range) -> list[Hand]:
    return [hand for hand in hands if hand.part in parts]


def pooled(run: Run, *holdings: list[Hand]) -> list[Hand]:
    return list(chain.from_iterable(holdings))


def report_of(run: Run, hands: list[Hand]) -> tuple[Heading, tuple[str, ...]]:
    return hands[0].heading, hands[0].warnings


def part_table(engine: Engine, hands: Sequence[Hand], title: str) -> Table:
    """The rows of one part, in the order of the files if that matters. There must be some."""
    heading = hands[0].heading
    with ExitStack() as files:
        paths = [files.enter_context(scratch_file(rows)) for hand in hands for rows in hand.rows]
        rows = f"FROM read_parquet([{', '.join(paths)}], hive_partitioning = false)"
        if _needs_order(heading.roles):
            rows = f"SELECT * EXCLUDE ({ORDER}) {rows} ORDER BY {ORDER}"
        relation = engine.working_table(rows)
    return Table(engine, relation, title, heading.untyped, heading.decimal_comma, lambda row: title)


def _needs_order(roles: Roles) -> bool:
    return roles.time is None or roles.then_row
