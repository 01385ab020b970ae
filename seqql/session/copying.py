"""Results into files."""

from __future__ import annotations

from pathlib import Path

from seqql.data import export
from seqql.data.database import Database
from seqql.data.readers.files import format_named, is_compressed
from seqql.errors import QueryError, did_you_mean
from seqql.language.sources import File
from seqql.replacing import replacing
from seqql.results.result import Result
from seqql.runtime import Run

FORMATS = (*export.FORMATS, "spmf", "html")


def file_format(file: File, stated: str | None) -> str:
    name = stated.lower() if stated else format_named(Path(file.path))
    if name not in FORMATS:
        hint = did_you_mean(name, FORMATS) or f"end its name with one of .{', .'.join(FORMATS)}"
        raise QueryError(f"cannot tell what format to write {file.path} in", file.place, hint)
    if is_compressed(Path(file.path)) and name not in export.TEXT_FORMATS:
        raise QueryError(f"only {', '.join(export.TEXT_FORMATS)} are written compressed", file.place)
    return name


def copy_to(result: Result, path: Path, format: str, run: Run, escape_formulas: bool, database: Database) -> None:
    with replacing(path) as draft:
        write(result, draft, format, run, escape_formulas, database)
        run.check()


def write(result: Result, path: Path, format: str, run: Run, escape_formulas: bool, database: Database) -> None:
    if format == "spmf":
        from seqql.results.spmf import spmf_bytes

        path.write_bytes(spmf_bytes(result))
    elif format == "html":
        from seqql.results.pictures.page import page

        path.write_text(page(result, title=path.stem), encoding="utf-8")
    else:
        database.export(result, path, format, run, escape_formulas)
