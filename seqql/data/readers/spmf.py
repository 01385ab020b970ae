"""SPMF's format: a sequence to a line, with -1 after each event-set and -2 at the end."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from seqql.data.assembly import assemble, owners
from seqql.data.coding import encode_numbers, numerals
from seqql.data.readers.files import Input
from seqql.data.readers.nested import Nested, coded_names, empties_warning
from seqql.data.sequences import Sequences
from seqql.data.tables import shown
from seqql.errors import DataError
from seqql.results.columns import Texts
from seqql.runtime import Run

WORD = re.compile(rb"[^\0- ]+")
NOT_AN_ITEM = re.compile(r"-[\d.]*|<.*>")
ITEM_LINE = re.compile(rb"(?m)^[ \t]*@ITEM=([^=\n]*)=(.*)")
MAX_BYTES = 2**32

Fault: TypeAlias = Callable[[int, str], DataError]


def read_spmf(files: Sequence[Input], title: str, run: Run) -> Nested:
    from seqql.data.readers.spmf_scan import scan

    data, starts = bytearray(), []
    for file in files:
        starts.append(len(data))
        for chunk in chain(file.utf8(), [b"\n"]):
            data += chunk
            if len(data) >= MAX_BYTES or file.size >= MAX_BYTES:
                raise DataError(f"{title} is too large: SPMF sources are limited to 4 GB")
            run.reserve(8 * len(data), f"loading {title}")
            run.check()

    def fault(position: int, reason: str) -> DataError:
        index = bisect_right(starts, position) - 1
        line = data.count(b"\n", starts[index], position) + 1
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
    if b"@" in data:
        codes, events = _named(codes, events, data, fault)
    sequences = Sequences(object_start[: objects + 1], step_start[: steps + 1], step_time[:steps], codes)
    warnings = empties_warning(title, lines - objects) if lines else (f"{title} has no sequences",)
    return Nested(title, _with_sorted_steps(sequences), events, object_number[:objects], warnings)


def _named(codes: NDArray[np.int32], items: Texts, data: bytearray, fault: Fault) -> tuple[NDArray[np.int32], Texts]:
    """Items take the names that `@ITEM=7=rice` lines give. Those that would share one stay apart, as `rice#7`."""
    given: dict[str, str] = {}
    for line in ITEM_LINE.finditer(data):
        item, name = (part.decode().strip() for part in line.groups())
        if not item.startswith("-") and given.setdefault(item, name) != name:
            raise fault(line.start(), f"the item {item} is named both {shown(given[item])} and {shown(name)}")
    name_of = {item: given.get(item) or item for item in items.tolist()}
    while shared := {name for name, uses in Counter(name_of.values()).items() if uses > 1}:
        name_of = {item: f"{name}#{item}" if name in shared else name for item, name in name_of.items()}
    new_codes, names = coded_names(list(name_of.values()))
    return new_codes[codes], names


def _coded_numerals(item: NDArray[np.int64]) -> tuple[NDArray[np.int32], Texts]:
    codes, distinct = encode_numbers(item)
    return codes, numerals(distinct)


def _coded_words(item: NDArray[np.int64], data: bytearray, fault: Fault) -> tuple[NDArray[np.int32], Texts]:
    names = [str(value) if value >= 0 else _word_at(data, -1 - value) for value in item.tolist()]
    for name in dict.fromkeys(names):
        if NOT_AN_ITEM.fullmatch(name):
            raise fault(-1 - int(item[names.index(name)]), f"{shown(name)} is not an item, -1 or -2")
    return coded_names(names)


def _word_at(data: bytearray, position: int) -> str:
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
