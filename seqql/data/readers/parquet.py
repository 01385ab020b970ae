"""Parquet files. They are read in place, a column at a time, and never copied whole."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from seqql.data.engine import Engine
from seqql.data.readers.files import Input, locator, path_literal, scratch_file, watched
from seqql.data.tables import Table
from seqql.errors import DataError


def read_parquet(engine: Engine, files: Sequence[Input], title: str) -> list[Table]:
    """One table for each run of files that have the same columns."""
    try:
        if any(file.is_compressed for file in files):
            return [_copied(engine, file) for file in files]
        schemas = _schemas(engine, files) if len(files) > 1 else {}
        return [_in_place(engine, list(alike)) for _, alike in groupby(files, lambda file: schemas.get(str(file.path)))]
    except DataError as error:
        raise DataError(f"cannot read {title} as Parquet: {error.reason}") from None


def _schemas(engine: Engine, files: Sequence[Input]) -> dict[str, object]:
    columns = "list((name, duckdb_type, repetition_type) ORDER BY column_id)"
    return dict(engine.rows(f"SELECT file_name, hash({columns}) FROM parquet_schema({_paths(files)}) GROUP BY 1"))


def _in_place(engine: Engine, files: Sequence[Input]) -> Table:
    def row_numbers(file: Input) -> range:
        return range(1, 1 + engine.rows(f"SELECT count(*) FROM read_parquet({path_literal(file.path)})")[0][0])

    table = Table(engine, f"read_parquet({_paths(files)})", files[0].title)
    if len(files) > 1:
        table.locate = locator(files, row_numbers, lambda file, row: f"{file.title}, row {row}")
    elif not table.find("file_row_number"):
        table.position = "file_row_number"  # unlike row_number(), it lets DuckDB use all its threads
    return table


def _copied(engine: Engine, file: Input) -> Table:
    with scratch_file(watched(file.chunks(), engine.run, file.title)) as path:
        return Table(engine, engine.working_table(f"FROM read_parquet({path})"), file.title)


def _paths(files: Sequence[Input]) -> str:
    return f"[{', '.join(path_literal(file.path) for file in files)}]"
