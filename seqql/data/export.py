"""Results as CSV, JSON and Parquet, written by DuckDB."""

from __future__ import annotations

import os
import re
from pathlib import Path

import nanoarrow as na

from seqql.data.engine import ArrowStream, Engine
from seqql.data.readers.files import is_compressed
from seqql.data.sql import identifier, literal, select_as
from seqql.data.tables import Table, listed
from seqql.errors import DataError
from seqql.results.result import Result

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


def export(engine: Engine, result: Result, path: Path, format: str, escape_formulas: bool) -> None:
    """A full disk is an `OSError`, since only the caller knows of which file `path` is a draft."""
    with engine.run.watching(), engine.in_zone(_zone(result)), engine.viewing(ArrowStream(result)) as view:
        rows = Table(engine, view, "the result")
        cells = {name: identifier(name) for name in rows.types}
        headers, options = list(rows.types), FORMATS[format] + ", COMPRESSION gzip" * is_compressed(path)
        if format in ("json", "jsonl"):
            cells |= {name: _json_number(cells[name]) for name in cells if rows.types[name] in ("DOUBLE", "FLOAT")}
        elif format in ("csv", "tsv") and escape_formulas:
            cells |= _escaped_formulas(rows, _free_text(result, rows))
            headers = [re.sub(FORMULA_START, r"'\g<0>", name) for name in headers]
        elif format == "parquet" and result.kind != "table":
            options += ", DICTIONARY_SIZE_LIMIT 4096"  # patterns seldom repeat, so give up on a dictionary early
        select = select_as(cells.values(), map(identifier, headers), view)
        try:
            engine.execute(f"COPY ({select}) TO {literal(str(path))} ({options})")
        except DataError as error:
            if code := re.search(r'"errno":"(\d+)"', error.reason):
                raise OSError(int(code[1]), os.strerror(int(code[1]))) from None
            raise


def _zone(result: Result) -> str | None:
    schemas = (result.array(name).schema for name in result.columns)
    return next((schema.timezone for schema in schemas if schema.type == na.Type.TIMESTAMP and schema.timezone), None)


def _json_number(name: str) -> str:
    """JSON has no infinity, but its readers take 1e999 as one."""
    return (
        f"CASE WHEN isfinite({name}) THEN to_json({name}) WHEN isnan({name}) THEN NULL "
        f"WHEN {name} > 0 THEN '1e999'::JSON WHEN {name} < 0 THEN '-1e999'::JSON END"
    )


def _free_text(result: Result, rows: Table) -> list[str]:
    """The text columns, less the printed patterns: those quote any event that is not a plain word."""
    printed = PRINTED_COLUMNS if result.kind in ("patterns", "rules", "matches") else ()
    return [name for name, kind in rows.types.items() if kind == "VARCHAR" and name not in printed]


def _escaped_formulas(rows: Table, names: list[str]) -> dict[str, str]:
    is_formula = {name: FORMULA.format(identifier(name)) for name in names}
    counts = rows.aggregate(*(f"count(*) FILTER ({test})" for test in is_formula.values())) if names else ()
    escaped = [name for name, count in zip(names, counts, strict=True) if count]
    if escaped:
        rows.engine.run.warn(
            f"a spreadsheet would run {sum(counts):,} of the cells in {listed(escaped)} as formulas, so each "
            "is written after an apostrophe; SET escape_formulas = false writes them unchanged"
        )
    return {name: f"CASE WHEN {is_formula[name]} THEN '''' ELSE '' END || {identifier(name)}" for name in escaped}
