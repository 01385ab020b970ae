"""Windows and parameters as JSON and plain arrays. Unlike a pickle, a database file can then run no code."""

from __future__ import annotations

import io
import json
import os
import zipfile
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from seqql.data.numbers import Numbers
from seqql.data.sequences import Sequences
from seqql.data.timeline import Timeline
from seqql.errors import DataError, QueryError
from seqql.stream.kept import Kept, KeptRows
from seqql.stream.summary import Summary
from seqql.stream.times import TimeRange
from seqql.stream.tree import Tree
from seqql.stream.windows import Window

RECORDS = (Window, TimeRange, Timeline, Summary, Tree, Kept, KeptRows, Sequences, Numbers)
BUILDERS: dict[str, Callable[..., Any]] = {
    **{kind.__name__: kind for kind in (*RECORDS, Fraction, Decimal, timedelta)},
    **{kind.__name__: kind.fromisoformat for kind in (datetime, date)},
    "dict": lambda *pairs: dict(pairs),
}


def packed(window: Window) -> bytes:
    arrays: list[Any] = []
    outline = json.dumps(to_json(window, arrays)).encode()
    buffer = io.BytesIO()
    np.savez(buffer, *arrays, outline=np.frombuffer(outline, np.uint8))
    return buffer.getvalue()


def unpacked(content: bytes, stream: str) -> Window:
    try:
        with np.load(io.BytesIO(content)) as arrays:
            window: Window = from_json(json.loads(arrays["outline"].tobytes()), arrays)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise DataError(f"a window of the stream {stream} is damaged in the database file") from None
    return window


def to_json(value: Any, arrays: list[Any]) -> Any:
    """A value that JSON lacks becomes `{its kind: what to build it from}`, and an array is set aside."""
    kind = type(value).__name__
    match value:
        case np.generic():
            return to_json(value.item(), arrays)
        case None | str() | int() | float():
            return value
        case os.PathLike():
            return str(value)
        case np.ndarray():
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case Fraction() | Decimal():
            parts: Any = [str(value)]
        case date():
            kind, parts = "datetime" if isinstance(value, datetime) else "date", [value.isoformat()]
        case timedelta():
            kind, parts = "timedelta", [value.days, value.seconds, value.microseconds]
        case dict():
            kind, parts = "dict", value.items()
        case _ if isinstance(value, RECORDS):
            parts = [getattr(value, field.name) for field in fields(value)] if is_dataclass(value) else value
        case list() | tuple():
            return [to_json(part, arrays) for part in value]
        case _:
            raise QueryError(f"a stream cannot keep a parameter that is a {kind}", hint="give it as text or a number")
    return {kind: [to_json(part, arrays) for part in parts]}


def from_json(value: Any, arrays: Any) -> Any:
    if isinstance(value, list):
        return [from_json(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    [(kind, parts)] = value.items()
    return arrays[f"arr_{parts}"] if kind == "array" else BUILDERS[kind](*from_json(parts, arrays))
