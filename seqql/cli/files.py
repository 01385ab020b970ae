"""Query text, from a file or from standard input."""

from __future__ import annotations

import sys
from contextlib import nullcontext

from seqql.errors import Error
from seqql.language.sizes import MAX_BYTES, refuse_long_text

STANDARD_INPUT = "-"


def read_query(name: str) -> str:
    try:
        with nullcontext(sys.stdin.buffer) if name == STANDARD_INPUT else open(name, "rb") as file:
            data = file.read(MAX_BYTES + 1)
        refuse_long_text(len(data))
        return data.decode("utf-8-sig")
    except OSError as fault:
        raise Error(f"cannot read the query: {fault.strerror}") from None
    except UnicodeDecodeError as fault:
        line = data.count(b"\n", 0, fault.start) + 1
        raise Error(f"line {line} is not UTF-8 text", hint="save the query as UTF-8") from None


def shown_name(name: str) -> str | None:
    return None if name == STANDARD_INPUT else name
