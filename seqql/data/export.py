"""Results as CSV, JSON and Parquet, written by DuckDB."""

from __future__ import annotations

import os
import re
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import nanoarrow as na

from seqql.data.engine import Engine
from seqql.data.readers.files import is_compressed
from seqql.data.sql import identifier, literal
from seqql.errors import DataError
from seqql.results.result import Result
from seqql.runtime import Run

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

FORMATS = {
    "csv": "FORMAT csv, HEADER",
    "tsv": "FORMAT csv, HEADER, DELIMITER '\t'",
    "json": "FORMAT json, ARRAY true",
    "jsonl": "FORMAT json",
    "parquet": "FORMAT parquet",
}
TEXT_FORMATS = ("csv", "tsv", "json", "jsonl")
PRINTED_COLUMNS = ("pattern", "antecedent", "consequent")
# What a spreadsheet would run. A signed number stays as it is.
FORMULA_START = r"^[=+\-@\t\r]"
FORMULA = f"regexp_matches({{0}}, '{FORMULA_START}') AND NOT regexp_full_match({{0}}, '[+-][0-9]*[.,]?[0-9]*')"


def export(result: Result, path: Path, format: str, run: Run, escape_formulas: bool) -> None:
    # An engine of its own, so that writing to stdout needs no session.
    with closing(Engine(None, True, run)) as engine, engine.in_zone(_zone(result)):
        try:
            engine.call(lambda connection: _copy(connection, result, path, format, run, escape_formulas))
        except DataError as error:
            # The caller names the file, of which `path` may be a draft.
            if code := re.search(r'"errno":"(\d+)"', error.reason):
                raise OSError(int(code[1]), os.strerror(int(code[1]))) from None
            raise


def _copy(
    connection: DuckDBPyConnection, result: Result, path: Path, format: str, run: Run, escape_formulas: bool
) -> None:
    def scan() -> DuckDBPyRelation:
        """Good for one pass. Given the bare stream, DuckDB does not import pyarrow and pandas."""
        return connection.from_arrow(result.__arrow_c_stream__())

    rows = scan()
    types = dict(zip(map(identifier, rows.columns), map(str, rows.types), strict=True))
    headers, changes = {}, {}
    if format in ("json", "jsonl"):
        changes = {name: _json_number(name) for name, kind in types.items() if kind in ("DOUBLE", "FLOAT")}
    elif format in ("csv", "tsv") and escape_formulas:
        changes = _escaped_formulas(scan(), _free_text(result, types), run)
        headers = {name: "\"'" + name[1:] for name in types if re.match(FORMULA_START, name[1:])}
    cells = ", ".join(f"{changes.get(name, name)} AS {headers.get(name, name)}" for name in types)
    options = FORMATS[format] + ", COMPRESSION gzip" * is_compressed(path)
    rows.query("result", f"COPY (SELECT {cells} FROM result) TO {literal(str(path))} ({options})")


def _zone(result: Result) -> str | None:
    schemas = (result.array(name).schema for name in result.columns)
    return next((schema.timezone for schema in schemas if schema.type == na.Type.TIMESTAMP and schema.timezone), None)


def _json_number(name: str) -> str:
    """JSON has no infinity, but its readers take 1e999 as one."""
    return (
        f"CASE WHEN isfinite({name}) THEN to_json({name}) WHEN isnan({name}) THEN NULL "
        f"WHEN {name} > 0 THEN '1e999'::JSON WHEN {name} < 0 THEN '-1e999'::JSON END"
    )


def _free_text(result: Result, types: dict[str, str]) -> list[str]:
    """The text columns, less the printed patterns: those quote any event that is not a plain word."""
    printed = map(identifier, PRINTED_COLUMNS if result.kind in ("patterns", "rules", "matches") else ())
    return sorted({name for name, kind in types.items() if kind == "VARCHAR"} - set(printed))


def _escaped_formulas(rows: DuckDBPyRelation, names: list[str], run: Run) -> dict[str, str]:
    if not names:
        return {}
    [counts] = rows.aggregate(", ".join(f"count(*) FILTER ({FORMULA.format(name)})" for name in names)).fetchall()
    escaped = [name for name, count in zip(names, counts, strict=True) if count]
    if escaped:
        run.warn(
            f"a spreadsheet would run {sum(counts):,} of the cells in {', '.join(escaped)} as formulas, so each "
            "is written after an apostrophe; SET escape_formulas = false writes them unchanged"
        )
    return {name: f"CASE WHEN {FORMULA.format(name)} THEN '''' || {name} ELSE {name} END" for name in escaped}
