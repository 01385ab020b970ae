"""The walk from general dependencies to specific ones.

A path adds cells only in slot order, the antecedent's before the consequent's, so one path leads to each dependency.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.dependencies.cells import MOST_VALUES_WITH_BITS, Cells
from seqql.dependencies.positions import Sets, count_of_side, narrow, new_sets, tally
from seqql.dependencies.ranking import ANTECEDENTS, BOTH, CONSEQUENTS, FIRST_CELL, LENGTH, SCORE
from seqql.dependencies.scores import antecedent_bound, consequent_bound, margins_bound, score
from seqql.kernel import Flags, Ints, helper, in_place_kernel, subroutine
from seqql.runtime import Run

STACKED, RECORDED, CANDIDATES, PRUNED, CUT_SHORT = range(5)
OUTPUT_ROWS = 1024
CANDIDATES_PER_CALL = 1 << 16  # then the thread learns how far the others have raised the bar
CACHE_ROWS = 65_521  # a prime


class Walk(NamedTuple):
    """One thread's state. `path`, `split` and `outside` describe the candidate in hand and its ancestors."""

    stack: Ints  # pending candidates: length, last cell, and the count of all their cells together
    path: Ints
    split: Ints  # by length: how many of the cells are the antecedent's
    outside: Ints  # by length: how often the consequent holds without the antecedent
    sets: Sets  # the last row is spare
    counts: Ints
    met: Ints
    cache: Ints  # the key and the count of consequents, which recur under every antecedent
    output: Ints
    registers: Ints


def new_walk(cells: Cells, longest: int, run: Run) -> Walk:
    cell_count = len(cells.slot_of)
    size = (longest + 1) * (5 * cells.positions + 24 * cell_count)
    run.reserve(size * run.settings.threads, "the search", "bound the length in WHERE, or SET threads lower")
    return Walk(
        stack=np.empty((longest * cell_count, 3), np.int64),
        path=np.zeros(longest, np.int64),
        split=np.zeros(longest + 1, np.int64),
        outside=np.zeros(longest + 1, np.int64),
        sets=new_sets(cells, longest + 1),
        counts=np.zeros(cell_count, np.int64),
        met=np.empty(cell_count, np.int64),
        cache=np.zeros((CACHE_ROWS, 2), np.int64),
        output=np.empty((OUTPUT_ROWS, FIRST_CELL + longest), np.int64),
        registers=np.zeros(CUT_SHORT + 1, np.int64),
    )


@in_place_kernel
def advance(cells: Cells, terms: Ints, walk: Walk, wanted: Flags, bar: tuple[int, int], stop: Ints) -> None:
    """Take candidates off the stack for a while, and record those of a `wanted` length that reach the bar."""
    registers, longest, total = walk.registers, len(walk.path), len(terms) - 1
    side_slots = len(cells.cell_at) // 2
    for _ in range(CANDIDATES_PER_CALL):
        if not registers[STACKED] or registers[RECORDED] == len(walk.output) or stop[0]:
            return
        registers[STACKED] -= 1
        registers[CANDIDATES] += 1
        pending = walk.stack[registers[STACKED]]
        length, cell, both = pending[0], pending[1], pending[2]
        walk.path[length - 1] = cell
        next_slot = cells.slot_of[cell] + 1
        if next_slot <= side_slots:
            walk.split[length], walk.outside[length] = length, total - both
            bound = antecedent_bound(terms, both)
        else:
            split = walk.split[length] = walk.split[length - 1]
            antecedents = walk.sets.size[split]
            most_outside = min(walk.outside[length - 1], cells.support[cell] - both)
            bound = consequent_bound(terms, both, antecedents, most_outside)
            if _reaches(bound, length, bar):
                consequents = _count_of_consequent(cells, walk, walk.path[split:length])
                walk.outside[length] = consequents - both
                own = score(terms, both, antecedents, consequents)
                if wanted[length] and _reaches(own, length, bar):
                    _record(walk, own, length, both, antecedents, consequents)
                bound = consequent_bound(terms, both, antecedents, consequents - both)
        if not _reaches(bound, length + 1, bar):
            registers[PRUNED] += 1
            continue
        if length == longest or (length == longest - 1 and next_slot < side_slots):
            registers[CUT_SHORT] = 1
            next_slot = side_slots  # the last cell must be the consequent's
        if length < longest:
            narrow(cells, walk.sets, walk.path, length, both)
            for slot in range(next_slot, len(cells.cell_at)):
                if length < longest - 1 or _is_worth_counting(cells, terms, walk, slot, bar):
                    _push_children(cells, walk, length, slot)


@helper
def _reaches(value: int, length: int, bar: tuple[int, int]) -> bool:
    return value > bar[0] or (value == bar[0] and length <= bar[1])


@helper
def _is_worth_counting(cells: Cells, terms: Ints, walk: Walk, slot: int, bar: tuple[int, int]) -> bool:
    """Whether a path's last cell can come from this slot, judged by the counts of the two sides alone."""
    first, end, length = cells.slot_start[slot], cells.slot_start[slot + 1], len(walk.path) - 1
    if end - first > MOST_VALUES_WITH_BITS or not walk.sets.has_bits[length]:
        return True  # counting is cheaper than judging
    split = walk.split[length]
    for cell in range(first, end):
        walk.path[length] = cell
        consequents = _count_of_consequent(cells, walk, walk.path[split:])
        if _reaches(margins_bound(terms, walk.sets.size[length], walk.sets.size[split], consequents), length + 1, bar):
            return True
    # A longer round must look again, since a longer consequent has other counts.
    walk.registers[CUT_SHORT] = 1
    return False


@helper
def _push_children(cells: Cells, walk: Walk, length: int, slot: int) -> None:
    for at in range(tally(cells, walk.sets, length, slot, walk.counts, walk.met)):
        cell, pending = walk.met[at], walk.stack[walk.registers[STACKED]]
        pending[0], pending[1], pending[2] = length + 1, cell, walk.counts[cell]
        walk.counts[cell] = 0
        walk.registers[STACKED] += 1


@subroutine
def _count_of_consequent(cells: Cells, walk: Walk, side: Ints) -> int:
    if len(side) == 1:
        return cells.support[side[0]]
    # The key has the cells as its digits, and is -1 if they do not fit.
    key, base = 0, len(cells.slot_of)
    for at in range(len(side)):
        key = key * base + side[at] if 0 <= key < 2**62 // base else -1
    cached = walk.cache[key % CACHE_ROWS]
    if key < 0 or cached[0] != key:
        cached[0], cached[1] = key, count_of_side(cells, side, walk.sets.bits[-1], walk.sets.lists[-1])
    return cached[1]


@helper
def _record(walk: Walk, own: int, length: int, both: int, antecedents: int, consequents: int) -> None:
    row = walk.output[walk.registers[RECORDED]]
    row[SCORE], row[LENGTH], row[BOTH], row[ANTECEDENTS], row[CONSEQUENTS] = own, length, both, antecedents, consequents
    for at in range(len(walk.path)):
        row[FIRST_CELL + at] = walk.path[at] if at < length else -1
    walk.registers[RECORDED] += 1
