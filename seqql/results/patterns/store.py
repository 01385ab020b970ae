"""Many patterns in two flat arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# An item is `event << KIND_BITS | kind`, and its kind says how it joins the item before it.
SAME = 0  # in the same element
NEXT = 1  # it starts an element
SPLIT = 2  # it starts the first element of a rule's consequent
KIND_BITS = 2
KIND_MASK = 3


def offsets_of(lengths: NDArray[Any]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(begins: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int64]:
    """The ranges `begins[i]:begins[i] + lengths[i]`, one after another."""
    offsets = offsets_of(lengths)
    return np.repeat(begins - offsets[:-1], lengths) + np.arange(offsets[-1])


class Trie(NamedTuple):
    """Node 0 is the empty pattern. The others are numbered by length, then item by item."""

    edges: NDArray[np.int64]  # rising; node n + 1 is reached by `parent << 32 | item`, which is edges[n]
    node: NDArray[np.int64]  # where each pattern ends


@dataclass(frozen=True)
class Patterns:
    """Pattern i is `items[offsets[i]:offsets[i + 1]]`. Events rise within an element, and no pattern is empty."""

    offsets: NDArray[np.int64]
    items: NDArray[np.int32]

    @classmethod
    def of(cls, patterns: Iterable[Sequence[int]]) -> Patterns:
        listed = list(patterns)
        items = np.array([item for pattern in listed for item in pattern], np.int32)
        return cls(offsets_of(np.array([len(pattern) for pattern in listed], np.int64)), items)

    @classmethod
    def of_rows(cls, rows: NDArray[Any]) -> Patterns:
        """Patterns of one length, from a matrix of items."""
        return cls(np.arange(len(rows) + 1) * rows.shape[1], rows.astype(np.int32).ravel())

    @classmethod
    def concatenate(cls, parts: Sequence[Patterns]) -> Patterns:
        if len(parts) < 2:
            return parts[0] if parts else cls.of([])
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(offsets_of(lengths), np.concatenate([part.items for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @property
    def events(self) -> NDArray[np.int32]:
        return self.items >> KIND_BITS

    @property
    def starts_element(self) -> NDArray[np.bool_]:
        return self.items & KIND_MASK != SAME

    @cached_property
    def element_offsets(self) -> NDArray[np.int64]:
        """Where the elements of all the patterns begin in `items`, and where the last one ends."""
        return np.append(np.flatnonzero(self.starts_element), len(self.items))

    @cached_property
    def first_element(self) -> NDArray[np.int64]:
        """Pattern i holds the elements `first_element[i]:first_element[i + 1]`."""
        return np.searchsorted(self.element_offsets, self.offsets)

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.first_element)

    @cached_property
    def widths(self) -> NDArray[np.int64]:
        return np.maximum.reduceat(np.diff(self.element_offsets), self.first_element[:-1])

    def take(self, rows: NDArray[Any]) -> Patterns:
        return self.cut(self.offsets[:-1][rows], self.lengths[rows])

    def cut(self, begins: NDArray[Any], lengths: NDArray[Any]) -> Patterns:
        """The patterns that these stretches of `items` spell."""
        return Patterns(offsets_of(lengths), self.items[ranges(begins, lengths)])

    def trie(self) -> Trie:
        node = np.zeros(len(self), np.int64)
        levels = [np.zeros(0, np.int64)]
        nodes, depth = 1, 0
        unfinished = np.arange(len(self))
        while len(unfinished):
            keys = node[unfinished] << 32 | self.items[self.offsets[unfinished] + depth]
            level, rank = np.unique(keys, return_inverse=True)
            node[unfinished] = nodes + rank
            levels.append(level)
            nodes, depth = nodes + len(level), depth + 1
            unfinished = unfinished[self.lengths[unfinished] > depth]
        return Trie(np.concatenate(levels), node)

    def in_dictionary_order(self) -> Patterns:
        return self.take(self.dictionary_order())

    def dictionary_order(self) -> NDArray[np.int64]:
        """Item by item, with each pattern just before its extensions: the order of a depth-first search."""
        return np.argsort(self.dictionary_ranks(self.lengths.max(initial=0)))

    def dictionary_ranks(self, items_read: int) -> NDArray[np.int64]:
        rank = np.zeros(len(self), np.int64)
        for depth in range(items_read):
            items = np.where(self.lengths > depth, self.items.take(self.offsets[:-1] + depth, mode="clip") + 1, 0)
            rank = np.unique(rank << 32 | items, return_inverse=True)[1]
        return rank

    def distinct(self) -> tuple[Patterns, NDArray[np.int64]]:
        """The different patterns, by length and then item by item, and where each of these patterns is among them."""
        _, first, inverse = np.unique(self.trie().node, return_index=True, return_inverse=True)
        return self.take(first), inverse

    def rows_in(self, known: Patterns) -> NDArray[np.int64]:
        """Where each pattern is among the known ones, or -1."""
        trie = Patterns.concatenate([known, self]).trie()
        row_of_node = np.full(len(trie.edges) + 1, -1)
        row_of_node[trie.node[: len(known)]] = np.arange(len(known))
        return row_of_node[trie.node[len(known) :]]
