"""What the command says on stderr."""

from __future__ import annotations

import sys

from seqql.errors import Error
from seqql.printable import printable


def say(message: str) -> None:
    """Messages quote the data, so nothing in one may command the terminal."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def report(error: Error, file: str | None = None) -> None:
    """With a file, the message starts `file:line:column:`, which editors follow."""
    where = "".join(f"{part}:" for part in (file, error.line, error.column) if part) + " " if file else ""
    say(f"{where}error: {error}")
