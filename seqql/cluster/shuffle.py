"""Workers deal the rows of their blocks out into parts, each of which loads as any table."""

from __future__ import annotations

import tempfile
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from seqql.cluster.blocks import Block, Undealt, opened, rows_of
from seqql.cluster.periods import period_of, rough_time
from seqql.cluster.workers import TaskRun
from seqql.data.engine import Engine
from seqql.data.loading import object_key
from seqql.data.readers.files import scratch_file
from seqql.data.roles import mentions
from seqql.data.sql import identifier, literal
from seqql.data.tables import Table
from seqql.language.sources import Name, Roles, Source
from seqql.runtime import Run

OBJECT = "seqql_object"
ORDER = "seqql_block, seqql_position"
MOST_WAYS_OF_WRITING = 50


class OneSequence(Undealt):
    """The source has no objects to shuffle by."""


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


def deal(
    run: TaskRun,
    block: Block,
    source: Source,
    used: Collection[str],
    named: Sequence[Name],
    parts: int,
    borders: list[float] | None,
) -> list[Hand]:
    """By object or, given the times at which the later parts begin, by time. The `named` columns must exist."""
    with opened(run, block, source, used) as (table, roles), tempfile.TemporaryDirectory(prefix="seqql-") as folder:
        if not roles.object and not borders:
            raise OneSequence("it is one long sequence")
        typed = [table.column(name) for name in (roles.time, roles.then, *named) if name]
        typed += [column for column in table.types if any(mentions(text, column) for text in used)]
        columns = sorted({*typed, *map(table.column, roles.event or ())})
        key = object_key(table, roles.object) if roles.object else "'1'"
        cells = [*map(identifier, columns), f"{key} AS {OBJECT}", f"{block.number} AS seqql_block"]
        rows = rows_of(table, block, ", ".join(cells))
        witnesses = _witnesses(table, rows, set(typed))
        kept = "*" if _needs_order(roles) else f"* EXCLUDE ({ORDER})"
        dealt = f"SELECT {kept}, hash({OBJECT}) % {parts} AS seqql_part FROM {rows}"
        if borders:
            timed = f"SELECT {kept}, {rough_time(table, roles)} AS seqql_time FROM {rows}"
            dealt = f"SELECT * EXCLUDE (seqql_time), {period_of('seqql_time', borders)} AS seqql_part FROM ({timed})"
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
