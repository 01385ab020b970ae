"""Query text, from a file or from standard input."""

from __future__ import annotations

import sys
from pathlib import Path

from seqql.errors import Error

STANDARD_INPUT = "-"


def read_query(name: str) -> str:
    try:
        data = sys.stdin.buffer.read() if name == STANDARD_INPUT else Path(name).read_bytes()
        return data.decode("utf-8-sig")
    except OSError as fault:
        raise Error(f"cannot read the query: {fault.strerror}") from None
    except UnicodeDecodeError as fault:
        line = data.count(b"\n", 0, fault.start) + 1
        raise Error(f"line {line} is not UTF-8 text", hint="save the query as UTF-8") from None


def shown_name(name: str) -> str | None:
    return None if name == STANDARD_INPUT else name
