"""Choosing a reader, and making one table of several files."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from itertools import accumulate, product

from seqql.data.engine import Engine
from seqql.data.readers.basket import read_basket
from seqql.data.readers.delimited import read_delimited
from seqql.data.readers.files import Input, Pipe
from seqql.data.readers.json_records import read_json
from seqql.data.readers.layout import find_layout
from seqql.data.readers.parquet import read_parquet
from seqql.data.readers.spreadsheet import read_xlsx
from seqql.data.readers.xes import read_xes
from seqql.data.tables import Table
from seqql.errors import DataError
from seqql.language.sources import Name, Roles


def read_files(
    engine: Engine, files: Sequence[Input], title: str, file_format: str, roles: Roles, wanted: Sequence[Name]
) -> Table:
    """`wanted` holds the columns that the header must name."""
    tables = _read(engine, files, title, file_format, roles, [name.text for name in wanted])
    if len(files) > 1:
        for table, name in product(tables, wanted):
            table.column(name)
    table = tables[0] if len(tables) == 1 else _stacked(engine, tables, title)
    table.title = title
    return table


def header_choice(files: Sequence[Input], file_format: str, roles: Roles, wanted: Sequence[Name]) -> Hashable:
    """All that `wanted` decides about the rows, so that a file need not be read again for other roles."""
    names, (file, *others) = [name.text for name in wanted], files
    if others or file_format == "xlsx" or isinstance(file, Pipe):
        return frozenset(map(str.casefold, names))
    if file_format in ("csv", "tsv"):
        dialect, _, *place = find_layout(file, roles, names, tabs_first=file_format == "tsv")
        return dialect.delimiter, *place
    return None


def _read(
    engine: Engine, files: Sequence[Input], title: str, file_format: str, roles: Roles, wanted: list[str]
) -> list[Table]:
    match file_format:
        case "csv" | "tsv":
            return read_delimited(engine, files, roles, wanted, tabs_first=file_format == "tsv")
        case "json" | "jsonl":
            return read_json(engine, files)
        case "xlsx":
            return [read_xlsx(engine, file, roles.skip or 0, wanted) for file in files]
        case "xes":
            return [read_xes(engine, file) for file in files]
        case "basket":
            return [read_basket(engine, file) for file in files]
    return read_parquet(engine, files, title)


def _stacked(engine: Engine, tables: list[Table], title: str) -> Table:
    """Columns are matched by name, and are null in the files that lack them."""
    first_holder: dict[str, Table] = {}
    for table in tables:
        for column in table.types:
            other = first_holder.setdefault(column.casefold(), table)
            if _shape(other, other.column(Name(column))) != _shape(table, column):
                raise DataError(f"the column {column} has different kinds of value in {other.title} and {table.title}")
    decimal_comma = any(table.decimal_comma for table in tables)
    relation = engine.working_table(_union(tables))
    counts = [table.aggregate("count(*)")[0] for table in tables]
    starts = [0, *accumulate(counts)]
    sources = [(table.title, table.locate) for table in tables]

    def locate(row: int) -> str:
        index = bisect_right(starts, row) - 1
        (name, within), row = sources[index], row - starts[index]
        return within(row) if within else f"{name}, row {row + 1}"

    warnings = tuple(warning for table in tables for warning in table.warnings)
    first = tables[0]
    return Table(engine, relation, title, first.untyped, decimal_comma, locate, first.implied_roles, warnings)


def _union(tables: list[Table]) -> str:
    """In halves, since DuckDB limits how deep a query nests."""
    if half := len(tables) // 2:
        return f"({_union(tables[:half])}) UNION ALL BY NAME ({_union(tables[half:])})"
    return f"FROM {tables[0].relation}"


def _shape(table: Table, column: str) -> tuple[bool, bool]:
    """A union would turn a list into text, and would give a zone to local times."""
    return table.is_list(column), table.types[column].endswith("TIME ZONE")
