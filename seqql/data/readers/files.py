"""Finding files, and getting their bytes and text."""

from __future__ import annotations

import codecs
import glob
import gzip
import io
import os
import tempfile
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

from seqql.data.sql import literal
from seqql.errors import DataError, Place, QueryError, did_you_mean
from seqql.language.sources import FORMATS, File, Roles
from seqql.runtime import Run

FORMAT_OF_EXTENSION = {"ndjson": "jsonl", "tab": "tsv", "pq": "parquet"}
BLOCK = 1 << 18
MAX_LINE = 2_000_000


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
        return is_compressed(self.path)

    def open(self) -> IO[bytes]:
        return self.path.open("rb")

    def chunks(self) -> Iterator[bytes]:
        with self._opened() as data:
            while chunk := data.read(BLOCK):
                yield chunk

    def blocks(self, skip: int = 0) -> Iterator[str]:
        """The text after `skip` lines, without a byte order mark, with composed accents and with `\\n` for line ends.

        A block ends with a line, unless that is longer than `MAX_LINE`.
        """
        encoding = self.encoding or "UTF-8"
        try:
            with self._opened() as data, io.TextIOWrapper(data, encoding) as text:
                mark = "" if sum(1 for _ in islice(text, skip)) else "\ufeff"
                while block := text.read(BLOCK):
                    block, mark = (block + text.readline(MAX_LINE)).removeprefix(mark), ""
                    yield unicodedata.normalize("NFC", block)
        except UnicodeError:
            hint = "name the file's encoding among its roles, as in ENCODING 'cp1252' or ENCODING 'utf-16'"
            raise self.fault(self._undecoded_line(encoding), f"the bytes are not {encoding}", hint) from None
        except (LookupError, ValueError):
            raise QueryError(f"ENCODING {encoding!r} is not one of Python's text codecs") from None

    def utf8(self) -> Iterator[bytes]:
        return (block.encode(errors="replace") for block in self.blocks())

    def at(self, line: int) -> str:
        return f"{self.title}, line {self.lines_before + line}"

    def fault(self, line: int, reason: str, hint: str | None = None) -> DataError:
        return DataError(f"{self.at(line)}: {reason}", hint=hint)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with self.open() as data:
                yield gzip.GzipFile(fileobj=data) if self.is_compressed else data
        except (OSError, EOFError, zlib.error) as error:
            raise DataError(f"cannot read {self.title}: {getattr(error, 'strerror', None) or error}") from None

    def _undecoded_line(self, encoding: str) -> int:
        decoder, line = codecs.getincrementaldecoder(encoding)(), 1
        try:
            for chunk in self.chunks():
                line += decoder.decode(chunk).count("\n")
        except UnicodeError as error:
            line += chunk.count(b"\n", 0, getattr(error, "start", 0))
        return line


class Pipe(Input):
    """Standard input or a named pipe. It can be read only once, and readers look at a file's start before the rest."""

    def open(self) -> IO[bytes]:
        return io.BytesIO(self._content)

    @cached_property
    def _content(self) -> bytes:
        return self.path.read_bytes()


def gathered(chunks: Iterable[bytes], run: Run, title: str) -> bytearray:
    """All the bytes at once. A compressed file's size says little about how many there are."""
    data = bytearray()
    for chunk in watched(chunks, run, title):
        data += chunk
    return data


def watched(chunks: Iterable[bytes], run: Run, title: str) -> Iterator[bytes]:
    """Stop at a time-out, or as soon as the rows cannot fit in memory."""
    size = 0
    for chunk in chunks:
        size += len(chunk)
        run.reserve(2 * size, f"reading {title}")
        run.check()
        yield chunk


def locator(
    files: Sequence[Input], lines_of: Callable[[Input], Iterable[int]], at: Callable[[Input, int], str] | None = None
) -> Callable[[int], str]:
    """From a row's index to its file and line. Only an error asks, so the files are read again."""

    def locate(row: int) -> str:
        places = ((file, line) for file in files for line in lines_of(file))
        return next(
            (at(file, line) if at else file.at(line) for file, line in islice(places, row, None)), files[-1].title
        )

    return locate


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


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_named(path: Path) -> str:
    """What the extension says, which may be no format at all."""
    extension = Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    return FORMAT_OF_EXTENSION.get(extension, extension)


def format_of(inputs: tuple[Input, ...], roles: Roles, place: Place | None) -> str:
    if roles.format:
        return roles.format
    extensions = {format_named(file.path) for file in inputs}
    formats = {name if name in FORMATS else "csv" if roles.delimiter else None for name in extensions}
    if len(formats) == 1 and (only := formats.pop()):
        return only
    subject = inputs[0].title if len(extensions) == 1 else "files with different extensions"
    choices = ", ".join(FORMATS)
    raise QueryError(f"cannot tell the format of {subject}", place, f"add the role FORMAT with one of {choices}")


def path_literal(path: Path) -> str:
    """A path for DuckDB, which reads every path as a glob."""
    return literal(glob.escape(str(path)))


@contextmanager
def scratch_file(data: bytes | Iterable[bytes]) -> Iterator[str]:
    """Hand DuckDB bytes that we have decompressed or decoded."""
    with ExitStack() as stack:
        try:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="seqql-")), "rows")
            with path.open("wb") as file:
                file.writelines([data] if isinstance(data, bytes) else data)
        except OSError as error:
            hint = "TMPDIR names the folder for such copies"
            raise DataError(f"cannot write a working copy of the data: {error.strerror}", hint=hint) from None
        yield path_literal(path)


def _input(path: Path, title: str, encoding: str | None, lines_before: int) -> Input:
    status = path.stat()
    version = status.st_ino, status.st_mtime_ns, status.st_ctime_ns
    return (Pipe if path.is_fifo() else Input)(path.absolute(), title, status.st_size, version, encoding, lines_before)


def _not_found(file: File, path: Path) -> DataError:
    if glob.escape(file.path) != file.path:
        return DataError(f"no file matches {file.path}", file.place)
    hint = did_you_mean(path.name, glob.glob("*", root_dir=path.parent)) or f"looked in {path.parent.absolute()}"
    return DataError(f"there is no file {file.path}", file.place, hint)
