"""SPMF's format: a sequence to a line, with -1 after each event-set and -2 at the end."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from seqql.data.assembly import assemble, owners
from seqql.data.coding import numerals
from seqql.data.readers.files import Input
from seqql.data.readers.nested import Nested, codes_in_print_order, empties_warning
from seqql.data.sequences import Sequences
from seqql.data.tables import shown
from seqql.errors import DataError
from seqql.results.columns import Texts
from seqql.runtime import Run

WORD = re.compile(rb"[^\0- ]+")
NOT_AN_ITEM = re.compile(r"-[\d.]*|<.*>")


def read_spmf(files: Sequence[Input], title: str, run: Run) -> Nested:
    from seqql.data.readers.spmf_scan import scan

    parts = [_utf8(file) for file in files]
    data = b"".join(parts)
    if len(data) >= 2**32:
        raise DataError(f"{title} is too large: SPMF sources are limited to 4 GB")
    run.reserve(8 * len(data), f"loading {title}")

    def fault(position: int, reason: str) -> DataError:
        starts = [0, *accumulate(map(len, parts))]
        index = bisect_right(starts, position) - 1
        line = len(re.findall(rb"\r\n?|\n", data[starts[index] : position])) + 1
        return files[index].fault(line, reason, "a sequence is one line, such as: 1 2 -1 3 -1 -2")

    # An item takes two bytes or more, and a step five. Pages that are never written cost nothing.
    item, step_time = np.empty(len(data) // 2 + 1, np.int64), np.empty(len(data) // 5 + 1, np.int64)
    step_start, object_start, object_number = (np.empty(len(data) // 5 + 2, np.int32) for _ in range(3))
    step_start[0] = object_start[0] = 0
    items, steps, objects, lines, left_open = scan(
        np.frombuffer(data, np.uint8), item, step_start, step_time, object_start, object_number
    )
    if left_open >= 0:
        raise fault(left_open, "the sequence does not end with -2")
    item = item[:items]
    codes, events = _coded_words(item, data, fault) if item.min(initial=0) < 0 else _coded_numerals(item)
    sequences = Sequences(object_start[: objects + 1], step_start[: steps + 1], step_time[:steps], codes)
    warnings = empties_warning(title, lines - objects) if lines else (f"{title} has no sequences",)
    return Nested(title, _with_sorted_steps(sequences), events, object_number[:objects], warnings)


def _utf8(file: Input) -> bytes:
    data = file.read_bytes()
    if file.encoding or not data.isascii():
        data = file.decoded(data).encode(errors="replace")
    return data if data.endswith(b"\n") else data + b"\n"


def _coded_numerals(item: NDArray[np.int64]) -> tuple[NDArray[np.int32], Texts]:
    """Items are coded through a table, without a sort. The few that are too large for it share its last slot."""
    last_slot = min(int(item.max(initial=0)) + 1, 1 << 20)
    large = np.flatnonzero(item >= last_slot)
    large_values, large_codes = np.unique(item[large], return_inverse=True)
    item[large] = last_slot
    seen = np.zeros(last_slot + 1, np.bool_)
    seen[item] = True
    small_values = np.flatnonzero(seen[:-1])
    code_of = np.empty(last_slot + 1, np.int32)
    code_of[small_values] = np.arange(len(small_values))
    codes = code_of.take(item)
    codes[large] = len(small_values) + large_codes
    return codes, numerals(np.concatenate((small_values, large_values)))


def _coded_words(
    item: NDArray[np.int64], data: bytes, fault: Callable[[int, str], DataError]
) -> tuple[NDArray[np.int32], Texts]:
    names = [str(value) if value >= 0 else _word_at(data, -1 - value) for value in item.tolist()]
    for name in dict.fromkeys(names):
        if NOT_AN_ITEM.fullmatch(name):
            raise fault(-1 - int(item[names.index(name)]), f"{shown(name)} is not an item, -1 or -2")
    code_of = codes_in_print_order(names)
    return np.fromiter(map(code_of.__getitem__, names), np.int32, len(names)), Texts.of(code_of)


def _word_at(data: bytes, position: int) -> str:
    return next(WORD.finditer(data, position))[0].decode()


def _with_sorted_steps(sequences: Sequences) -> Sequences:
    """An event-set may be written in any order, and with repeats."""
    object_start, step_start, step_time, event = sequences
    if len(event) == len(step_time):
        return sequences
    out_of_order = event[1:] <= event[:-1]
    out_of_order[step_start[1:-1] - 1] = False
    if not out_of_order.any():
        return sequences
    step = owners(step_start)
    return assemble(owners(object_start)[step], step_time[step], None, event).sequences
