"""The ways to put the candidates of one length together from the sorted rows of items that are one shorter."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints, helper, in_place_kernel
from seqql.results.patterns.store import KIND_MASK, NEXT, SAME


class Join(NamedTuple):
    """The candidates, in order: each row h of `heads`, followed by each row of `tails[begin[h]:end[h]]`."""

    heads: Ints
    tails: Ints
    begin: Ints
    end: Ints


def product(heads: Ints, tails: Ints) -> Join:
    return Join(heads, tails, np.zeros(len(heads), np.int64), np.full(len(heads), len(tails)))


def by_overlap(rows: Ints, singles: Ints) -> Join:
    """GSP's join: a row goes on as any other that, less its last item, is this one less its first."""
    if rows.shape[1] == 1:
        return by_appending(rows, singles)
    overlaps = rows[:, 1:].copy()
    overlaps[:, 0] |= NEXT
    join = product(rows, rows[:, -1:].copy())
    _find_overlaps(overlaps, join)
    return join


def by_blocks(rows: Ints, _singles: Ints) -> Join:
    """WINEPI's join: a row goes on with the last event of any in its block, which differ only in their last item."""
    block = _blocks(rows)
    last_items = block << 32 | rows[:, -1]
    keys = np.union1d(last_items & ~KIND_MASK | SAME, last_items | NEXT)
    tails = (keys & 0xFFFFFFFF).astype(np.int32).reshape(-1, 1)
    return Join(rows, tails, np.searchsorted(keys, block << 32), np.searchsorted(keys, block + 1 << 32))


def by_multiset_blocks(rows: Ints, _singles: Ints) -> Join:
    """The events of a parallel episode never fall, so a row joins only itself and the rest of its block."""
    block = _blocks(rows)
    return Join(rows, rows[:, -1:].copy(), np.arange(len(rows)), np.searchsorted(block, block, "right"))


def by_appending(rows: Ints, singles: Ints) -> Join:
    return product(rows, _in_either_element(singles))


def by_prepending(rows: Ints, singles: Ints) -> Join:
    return product(singles, _in_either_element(rows))


def _blocks(rows: Ints) -> Ints:
    return np.cumsum(np.append(False, (rows[1:, :-1] != rows[:-1, :-1]).any(axis=1)))


def _in_either_element(rows: Ints) -> Ints:
    """Each row twice: as going on with the element before it, and as starting its own."""
    both = np.concatenate([rows, rows])
    both[: len(rows), 0] &= ~KIND_MASK
    return both[np.argsort(both[:, 0], kind="stable")]


@in_place_kernel
def _find_overlaps(overlaps: Ints, join: Join) -> None:
    for head in range(len(overlaps)):
        begin = end = first_not_before(join.heads, overlaps[head])
        while end < len(overlaps) and compared(join.heads, end, overlaps[head]) == 0:
            end += 1
        join.begin[head], join.end[head] = begin, end


@helper
def first_not_before(rows: Ints, items: Ints) -> int:
    low, high = 0, len(rows)
    while low < high:
        middle = (low + high) >> 1
        if compared(rows, middle, items) < 0:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def compared(rows: Ints, row: int, items: Ints) -> int:
    """Zero if the row starts with these items; otherwise negative if it sorts before them."""
    for at in range(len(items)):
        if rows[row, at] != items[at]:
            return rows[row, at] - items[at]
    return 0
