"""The positions at which all the cells of a path hold: a bitset while they are many, and a list once they are few."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.dependencies.cells import Cells
from seqql.kernel import Flags, Ints, helper, subroutine

SPARSE = 64  # a set with less than one position to a word is quicker as a list


class Sets(NamedTuple):
    """Row n is the set of the path's first n cells, in either form or both."""

    size: Ints
    bits: Ints
    has_bits: Flags
    lists: Ints
    has_list: Flags


def new_sets(cells: Cells, rows: int) -> Sets:
    sets = Sets(
        np.full(rows, cells.positions),
        np.empty((rows, cells.bits.shape[1]), np.uint64),
        np.ones(rows, np.bool_),
        np.empty((rows, cells.positions), np.int32),
        np.ones(rows, np.bool_),
    )
    sets.bits[0], sets.lists[0] = ~np.uint64(0), np.arange(cells.positions)
    return sets


@subroutine
def narrow(cells: Cells, sets: Sets, path: Ints, length: int, size: int) -> None:
    """Make the set of `path[:length]`, which has `size` positions, from the one before it."""
    cell, parent = path[length - 1], length - 1
    sets.size[length] = size
    sets.has_bits[length], sets.has_list[length] = False, True
    if sets.has_bits[parent] and cells.bit_row[cell] >= 0:
        _intersect(sets.bits[parent], cells.bits[cells.bit_row[cell]], sets.bits[length])
        sets.has_bits[length], sets.has_list[length] = size * SPARSE >= cells.cell_at.shape[1], False
    elif sets.has_list[parent] and sets.size[parent] < cells.support[cell]:
        _select(cells, sets.lists[parent, : sets.size[parent]], path[parent:length], sets.lists[length])
    else:
        _select_postings(cells, cell, path[:parent], sets.lists[length])


@subroutine
def tally(cells: Cells, sets: Sets, length: int, slot: int, counts: Ints, met: Ints) -> int:
    """Count a slot's cells in a set, into zeroed `counts`. Lists those that occur in `met`, and returns how many."""
    first, end = cells.slot_start[slot], cells.slot_start[slot + 1]
    found = 0
    if sets.has_bits[length] and first < end and cells.bit_row[first] >= 0:
        has_nulls = cells.posting_end[end - 1] < cells.cell_at.shape[1]
        rest = sets.size[length]
        for cell in range(first, end):
            is_rest = rest == 0 or (cell == end - 1 and not has_nulls)
            counts[cell] = rest if is_rest else _common(sets.bits[length], cells.bits[cells.bit_row[cell]])
            rest -= counts[cell]
            if counts[cell]:
                met[found] = cell
                found += 1
        return found
    if not sets.has_list[length]:
        _list(sets.bits[length], sets.lists[length])
        sets.has_list[length] = True
    for at in range(sets.size[length]):
        cell = cells.cell_at[slot, sets.lists[length, at]]
        if cell >= 0:
            if not counts[cell]:
                met[found] = cell
                found += 1
            counts[cell] += 1
    return found


@subroutine
def count_of_side(cells: Cells, side: Ints, spare_bits: Ints, spare_list: Ints) -> int:
    """How often all of two or more cells hold."""
    rarest, has_bits = side[0], True
    for at in range(len(side)):
        has_bits = has_bits and cells.bit_row[side[at]] >= 0
        if cells.support[side[at]] < cells.support[rarest]:
            rarest = side[at]
    if not has_bits:
        return _select_postings(cells, rarest, side, spare_list)
    bits = cells.bits[cells.bit_row[side[0]]]
    for at in range(1, len(side) - 1):
        _intersect(bits, cells.bits[cells.bit_row[side[at]]], spare_bits)
        bits = spare_bits
    return _common(bits, cells.bits[cells.bit_row[side[-1]]])


@helper
def _select_postings(cells: Cells, cell: int, wanted: Ints, selected: Ints) -> int:
    end = cells.posting_end[cell]
    return _select(cells, cells.postings[cells.slot_of[cell], end - cells.support[cell] : end], wanted, selected)


@subroutine
def _select(cells: Cells, positions: Ints, wanted: Ints, selected: Ints) -> int:
    count = 0
    for at in range(len(positions)):
        holds = True
        for each in range(len(wanted)):
            holds &= cells.cell_at[cells.slot_of[wanted[each]], positions[at]] == wanted[each]
        selected[count] = positions[at]
        count += holds
    return count


@subroutine
def _intersect(left: Ints, right: Ints, both: Ints) -> None:
    for word in range(len(left)):
        both[word] = left[word] & right[word]


@subroutine
def _common(left: Ints, right: Ints) -> int:
    count = 0
    for word in range(len(left)):
        count += _ones(left[word] & right[word])
    return count


@helper
def _list(bits: Ints, positions: Ints) -> None:
    count = 0
    for word in range(len(bits)):
        rest = bits[word]
        while rest:
            below = rest - np.uint64(1)
            positions[count] = 64 * word + _ones(below & ~rest)
            count += 1
            rest &= below


@helper
def _ones(word: np.uint64) -> int:
    """LLVM knows this idiom, and compiles it to the processor's population count."""
    pairs = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    nibbles = (pairs & np.uint64(0x3333333333333333)) + ((pairs >> np.uint64(2)) & np.uint64(0x3333333333333333))
    octets = (nibbles + (nibbles >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((octets * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]
