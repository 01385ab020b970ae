"""The `column=value` cells that sides are made of, indexed by the positions at which they hold."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.data.steps import Steps
from seqql.kernel import Ints, in_place_kernel
from seqql.results.patterns.store import offsets_of
from seqql.runtime import Run

MOST_VALUES_WITH_BITS = 32  # at this many, a slot's bitsets are as large as its list of positions


class Cells(NamedTuple):
    """A slot is one column at one step of a block, and the antecedent's slots are the first half.

    Cells are numbered slot by slot. `cell_at[slot, position]` is -1 for a null. A cell holds at the `support`
    positions of `postings[slot]` that end at `posting_end`, and at the bits of `bits[bit_row]` unless that is -1.
    """

    slot_start: Ints
    slot_of: Ints
    cell_at: Ints
    support: Ints
    posting_end: Ints
    postings: Ints
    bit_row: Ints
    bits: Ints

    @property
    def positions(self) -> int:
        return int(self.cell_at.shape[1])

    @property
    def slots(self) -> int:
        return len(self.cell_at)


def first_rows(steps: Steps, reach: int) -> Ints:
    """The rows from which `reach` steps lie inside one object."""
    rows = np.arange(len(steps.codes))
    object_end = np.repeat(steps.object_start[1:], np.diff(steps.object_start))
    return rows[object_end - rows >= min(reach, len(rows) + 1)]


def cells_of(steps: Steps, rows: Ints, lag: int, block: int, run: Run) -> Cells:
    columns = len(steps.columns)
    size = 2 * block * (12 * columns * len(rows) + 32 * sum(map(len, steps.values)))
    run.reserve(size, "the index of the cells", "choose a smaller BLOCK, or fewer columns in OVER")
    values = np.tile([len(names) for names in steps.values], 2 * block)
    slot_start = offsets_of(values)
    slot_of = np.repeat(np.arange(len(values)), values)
    has_bits = values[slot_of] <= MOST_VALUES_WITH_BITS
    cells = Cells(
        slot_start,
        slot_of,
        cell_at=np.empty((len(values), len(rows)), np.int32),
        support=np.zeros(len(slot_of), np.int64),
        posting_end=np.empty(len(slot_of), np.int64),
        postings=np.empty((len(values), len(rows)), np.int32),
        bit_row=np.where(has_bits, np.cumsum(has_bits) - 1, -1),
        bits=np.zeros((has_bits.sum(), (len(rows) + 63) // 64), np.uint64),
    )

    def index(slots: Ints) -> None:
        for slot in slots.tolist():
            step, column = divmod(slot, columns)
            _index(cells, slot, steps.codes, column, rows, step if step < block else step - block + lag)

    run.map(index, np.array_split(np.arange(len(values)), min(len(values), 4 * run.settings.threads)), "indexing")
    return cells


@in_place_kernel
def _index(cells: Cells, slot: int, codes: Ints, column: int, rows: Ints, offset: int) -> None:
    cell_at, first = cells.cell_at[slot], cells.slot_start[slot]
    for position in range(len(rows)):
        code = codes[rows[position] + offset, column]
        cell_at[position] = -1 if code < 0 else first + code
        if code >= 0:
            cells.support[first + code] += 1
    begin = 0
    for cell in range(first, cells.slot_start[slot + 1]):
        cells.posting_end[cell] = begin
        begin += cells.support[cell]
    for position in range(len(rows)):
        cell = cell_at[position]
        if cell >= 0:
            cells.postings[slot, cells.posting_end[cell]] = position
            cells.posting_end[cell] += 1
            if cells.bit_row[cell] >= 0:
                cells.bits[cells.bit_row[cell], position >> 6] |= np.uint64(1) << np.uint64(position & 63)
