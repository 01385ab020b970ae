"""The output of a depth-first walk: a trie in preorder, whose nodes with a support are the patterns."""

from __future__ import annotations

import numpy as np

from seqql.kernel import Flags, Ints, in_place_kernel
from seqql.mining.frontier import NODE_ITEM, NODE_LENGTH, NODE_SUPPORT
from seqql.results.patterns.store import Patterns, offsets_of


def patterns_of(nodes: Ints) -> Patterns:
    offsets = offsets_of(nodes[:, NODE_LENGTH][nodes[:, NODE_SUPPORT] > 0])
    items = np.empty(offsets[-1], np.int32)
    _spell(nodes, np.empty(nodes[:, NODE_LENGTH].max(initial=0), np.int32), items)
    return Patterns(offsets, items)


def first_pattern(nodes: Ints) -> list[int]:
    return nodes[: np.argmax(nodes[:, NODE_SUPPORT] > 0) + 1, NODE_ITEM].tolist()


def without_dead_ends(nodes: Ints) -> Ints:
    is_needed = np.empty(len(nodes), np.bool_)
    _mark_needed(nodes, is_needed)
    return nodes[is_needed]


@in_place_kernel
def _spell(nodes: Ints, prefix: Ints, items: Ints) -> None:
    written = 0
    for node in range(len(nodes)):
        length = nodes[node, NODE_LENGTH]
        prefix[length - 1] = nodes[node, NODE_ITEM]
        if nodes[node, NODE_SUPPORT]:
            for at in range(length):
                items[written + at] = prefix[at]
            written += length


@in_place_kernel
def _mark_needed(nodes: Ints, is_needed: Flags) -> None:
    next_length = 0  # of the next needed node: the nearest shorter one before it is its parent
    for node in range(len(nodes) - 1, -1, -1):
        is_needed[node] = nodes[node, NODE_SUPPORT] > 0 or nodes[node, NODE_LENGTH] < next_length
        if is_needed[node]:
            next_length = nodes[node, NODE_LENGTH]
