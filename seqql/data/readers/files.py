"""Finding files, and getting their bytes and text."""

from __future__ import annotations

import glob
import gzip
import os
import tempfile
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from seqql.data.sql import literal
from seqql.errors import DataError, Place, QueryError, did_you_mean
from seqql.language.sources import FORMATS, File, Roles

FORMAT_OF_EXTENSION = {name: name for name in FORMATS} | {"ndjson": "jsonl", "tab": "tsv", "pq": "parquet"}


@dataclass(frozen=True)
class Input:
    """One file, as it was when the statement found it."""

    path: Path
    title: str
    size: int
    version: tuple[int, ...]
    encoding: str | None
    lines_before: int

    @property
    def is_compressed(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    def read_bytes(self) -> bytes:
        try:
            data = self.path.read_bytes()
            return gzip.decompress(data) if self.is_compressed else data
        except (OSError, EOFError, zlib.error) as error:
            raise DataError(f"cannot read {self.title}: {getattr(error, 'strerror', None) or error}") from None

    def read_text(self) -> str:
        return self.decoded(self.read_bytes())

    def decoded(self, data: bytes) -> str:
        """The text without a byte order mark, with composed accents, and with `\\n` for every line end."""
        encoding = self.encoding or "UTF-8"
        try:
            text = data.decode(encoding)
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            hint = "name the file's encoding among its roles, as in ENCODING 'cp1252' or ENCODING 'utf-16'"
            raise self.fault(line, f"the bytes are not {encoding}", hint) from None
        except (LookupError, ValueError):
            raise QueryError(f"ENCODING {encoding!r} is not one of Python's text codecs") from None
        return unicodedata.normalize("NFC", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))

    def at(self, line: int) -> str:
        return f"{self.title}, line {self.lines_before + line}"

    def fault(self, line: int, reason: str, hint: str | None = None) -> DataError:
        return DataError(f"{self.at(line)}: {reason}", hint=hint)


def find_inputs(file: File, folder: Path, encoding: str | None) -> tuple[Input, ...]:
    """The file of exactly this name, or else the files that match it as a glob, in order of name."""
    written = os.path.expanduser(file.path)
    try:
        if os.path.isdir(folder / written):
            raise DataError(f"{file.path} is a folder", file.place, f"name its files, as in '{file.path}/*.csv'")
        exact = os.path.exists(folder / written)
        titles = [written] if exact else sorted(glob.glob(written, root_dir=folder, recursive=True))
        paths = {title: folder / title for title in titles}
        inputs = [
            _input(path, title, encoding, file.lines_before) for title, path in paths.items() if not path.is_dir()
        ]
    except (OSError, ValueError) as error:
        raise DataError(f"cannot read {file.path}: {error}", file.place) from None
    if not inputs:
        raise _not_found(file, folder / written)
    return tuple(inputs)


def format_of(inputs: tuple[Input, ...], roles: Roles, place: Place | None) -> str:
    if roles.format:
        return roles.format
    extensions = {Path(file.path.name.lower().removesuffix(".gz")).suffix[1:] for file in inputs}
    formats = {FORMAT_OF_EXTENSION.get(extension, "csv" if roles.delimiter else None) for extension in extensions}
    if len(formats) == 1 and (only := formats.pop()):
        return only
    subject = inputs[0].title if len(extensions) == 1 else "files with different extensions"
    choices = ", ".join(FORMATS)
    raise QueryError(f"cannot tell the format of {subject}", place, f"add the role FORMAT with one of {choices}")


def path_literal(path: Path) -> str:
    """A path for DuckDB, which reads every path as a glob."""
    return literal(glob.escape(str(path)))


@contextmanager
def scratch_file(data: bytes) -> Iterator[str]:
    """Hand DuckDB bytes that we have decompressed or decoded."""
    with tempfile.TemporaryDirectory(prefix="seqql-") as folder:
        path = Path(folder, "rows")
        try:
            path.write_bytes(data)
        except OSError as error:
            raise DataError(f"cannot write a working copy of the data in {folder}: {error.strerror}") from None
        del data
        yield path_literal(path)


def _input(path: Path, title: str, encoding: str | None, lines_before: int) -> Input:
    status = path.stat()
    version = status.st_ino, status.st_mtime_ns, status.st_ctime_ns
    return Input(path.absolute(), title, status.st_size, version, encoding, lines_before)


def _not_found(file: File, path: Path) -> DataError:
    if glob.escape(file.path) != file.path:
        return DataError(f"no file matches {file.path}", file.place)
    hint = did_you_mean(path.name, glob.glob("*", root_dir=path.parent)) or f"looked in {path.parent.absolute()}"
    return DataError(f"there is no file {file.path}", file.place, hint)
