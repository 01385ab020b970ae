"""Choosing a reader, and making one table of several files."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from seqql.data.engine import Engine
from seqql.data.readers.basket import read_basket
from seqql.data.readers.delimited import read_delimited
from seqql.data.readers.files import Input, path_literal, scratch_file
from seqql.data.readers.json_records import read_json
from seqql.data.readers.spreadsheet import read_xlsx
from seqql.data.readers.xes import read_xes
from seqql.data.tables import Table
from seqql.errors import DataError
from seqql.language.sources import Name, Roles


def read_files(
    engine: Engine, files: Sequence[Input], title: str, file_format: str, roles: Roles, wanted: Sequence[Name]
) -> Table:
    """`wanted` holds the columns that the header must name."""
    if file_format != "parquet":
        engine.run.reserve(4 * max(file.size for file in files), f"reading {title}")
    tables = [_read(engine, file, file_format, roles, [name.text for name in wanted]) for file in files]
    if len(tables) == 1:
        return tables[0]
    for table in tables:
        for name in wanted:
            table.column(name)
    return _stacked(engine, tables, title)


def _read(engine: Engine, file: Input, file_format: str, roles: Roles, wanted: list[str]) -> Table:
    match file_format:
        case "csv" | "tsv":
            return read_delimited(engine, file, roles, wanted, tabs_first=file_format == "tsv")
        case "json" | "jsonl":
            return read_json(engine, file)
        case "xlsx":
            return read_xlsx(engine, file, roles.skip or 0, wanted)
        case "xes":
            return read_xes(engine, file)
        case "basket":
            return read_basket(engine, file)
    return _read_parquet(engine, file)


def _read_parquet(engine: Engine, file: Input) -> Table:
    """The file is read in place, a column at a time, and never copied whole."""
    try:
        if file.is_compressed:
            with scratch_file(file.read_bytes()) as path:
                return Table(engine, engine.working_table(f"FROM read_parquet({path})"), file.title)
        table = Table(engine, f"read_parquet({path_literal(file.path)})", file.title)
    except DataError as error:
        raise DataError(f"cannot read {file.title} as Parquet: {error.reason}") from None
    if not table.find("file_row_number"):
        table.position = "file_row_number"  # unlike row_number(), it lets DuckDB use all its threads
    return table


def _stacked(engine: Engine, tables: list[Table], title: str) -> Table:
    """Columns are matched by name, and are null in the files that lack them."""
    first_holder: dict[str, Table] = {}
    for table in tables:
        for column in table.types:
            other = first_holder.setdefault(column.casefold(), table)
            if _shape(other, other.column(Name(column))) != _shape(table, column):
                raise DataError(f"the column {column} has different kinds of value in {other.title} and {table.title}")
    decimal_comma = any(table.decimal_comma for table in tables)
    parts = [f"FROM {table.relation}" for table in tables]
    relation = engine.working_table(" UNION ALL BY NAME ".join(parts))
    counts = [engine.rows(f"SELECT count(*) FROM {table.relation}")[0][0] for table in tables]
    starts = [0, *accumulate(counts)]
    sources = [(table.title, table.locate) for table in tables]

    def locate(row: int) -> str:
        index = bisect_right(starts, row) - 1
        (name, within), row = sources[index], row - starts[index]
        return within(row) if within else f"{name}, row {row + 1}"

    warnings = tuple(warning for table in tables for warning in table.warnings)
    first = tables[0]
    return Table(engine, relation, title, first.untyped, decimal_comma, locate, first.implied_roles, warnings)


def _shape(table: Table, column: str) -> tuple[bool, bool]:
    """A union would turn a list into text, and would give a zone to local times."""
    return table.is_list(column), table.types[column].endswith("TIME ZONE")
