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

    Cells are numbered slot by slot. `cell_at[slot, position]` is -1 for a null. A cell holds at
    `postings[posting_start[cell]:posting_start[cell + 1]]`, and at the bits of `bits[bit_row[cell]]` unless that is -1.
    """

    slot_start: Ints
    slot_of: Ints
    cell_at: Ints
    posting_start: Ints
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
    cell_at = np.empty((len(values), len(rows)), np.int32)
    counts = np.zeros(slot_start[-1], np.int64)
    for slot in range(len(values)):
        step, column = divmod(slot, columns)
        codes = steps.codes[:, column][rows + step + (lag - block) * (step >= block)]
        cell_at[slot] = np.where(codes < 0, -1, codes + slot_start[slot])
        counts[slot_start[slot] : slot_start[slot + 1]] = np.bincount(codes + 1, minlength=values[slot] + 1)[1:]
        run.check()
    slot_of = np.repeat(np.arange(len(values)), values)
    has_bits = values[slot_of] <= MOST_VALUES_WITH_BITS
    cells = Cells(
        slot_start,
        slot_of,
        cell_at,
        posting_start=offsets_of(counts),
        postings=np.empty(counts.sum(), np.int32),
        bit_row=np.where(has_bits, np.cumsum(has_bits) - 1, -1),
        bits=np.zeros((has_bits.sum(), (len(rows) + 63) // 64), np.uint64),
    )
    _index(cells, cells.posting_start.copy())
    return cells


@in_place_kernel
def _index(cells: Cells, next_posting: Ints) -> None:
    for slot in range(len(cells.cell_at)):
        for position in range(cells.cell_at.shape[1]):
            cell = cells.cell_at[slot, position]
            if cell >= 0:
                cells.postings[next_posting[cell]] = position
                next_posting[cell] += 1
                if cells.bit_row[cell] >= 0:
                    cells.bits[cells.bit_row[cell], position >> 6] |= np.uint64(1) << np.uint64(position & 63)
