"""A run of a delimited file's lines, with the header before them, as if it were a file."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import IO

from seqql.data.readers.delimited import header_lines
from seqql.data.readers.files import Input
from seqql.language.sources import Roles

CHUNK = 1 << 20


@dataclass(frozen=True)
class Lines(Input):
    """If it ends inside a quoted cell, it fails to load, as any file with an open quote does."""

    head: bytes
    begin: int

    def open(self) -> IO[bytes]:
        with self.path.open("rb") as file:
            file.seek(self.begin)
            return io.BytesIO(self.head + file.read(self.size))

    def at(self, line: int) -> str:
        if line > len(self.head.splitlines()):
            with self.path.open("rb") as file:
                chunks = range(file.seek(len(self.head)), self.begin, CHUNK)
                line += sum(file.read(min(CHUNK, self.begin - start)).count(b"\n") for start in chunks)
        return super().at(line)


def lines_of(whole: Input, roles: Roles, wanted: Sequence[str], tabs_first: bool, position: int, shares: int) -> Input:
    """The lines that begin in one of the file's equal shares of bytes."""
    with whole.path.open("rb") as file:
        opening = replace(Lines(**vars(whole), head=file.read(CHUNK) + file.readline(), begin=0), size=0)
        head = b"".join(opening.head.splitlines(keepends=True)[: header_lines(opening, roles, wanted, tabs_first)])

        def line_start(offset: int) -> int:
            if offset <= len(head):
                return len(head)
            return file.seek(offset - 1) + len(file.readline())

        begin, end = (line_start(whole.size * (position + edge) // shares) for edge in (0, 1))
    return replace(opening, head=head, begin=begin, size=end - begin)
