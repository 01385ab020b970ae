"""The output of a depth-first walk: a trie in preorder, whose nodes with a support are the patterns."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.kernel import Flags, Ints, in_place_kernel
from seqql.mining.frontier import NODE_FIRST_SITE, NODE_ITEM, NODE_LENGTH, NODE_SUPPORT, RECORDED, SITES, Frontier
from seqql.recognizer.sites import Sites
from seqql.results.patterns.store import Patterns, offsets_of


class Output(NamedTuple):
    """An unbroken stretch of the patterns in order, and their sites if the kernel gave any."""

    nodes: Ints
    sites: Sites | None

    @classmethod
    def of(cls, frontier: Frontier) -> Output:
        """A copy of what the kernel has just recorded."""
        nodes, steps = frontier.output[: frontier.registers[RECORDED]], frontier.sites[: frontier.registers[SITES]]
        sites = None
        if len(frontier.sites):
            first_site = nodes[:, NODE_FIRST_SITE][nodes[:, NODE_SUPPORT] > 0]
            sites = Sites.in_turn(np.append(first_site, len(steps)), steps.copy())
        return cls(nodes[:, :NODE_FIRST_SITE].copy(), sites)

    def first_pattern(self) -> list[int]:
        return self.nodes[: np.argmax(self.nodes[:, NODE_SUPPORT] > 0) + 1, NODE_ITEM].tolist()


def patterns_of(nodes: Ints) -> Patterns:
    offsets = offsets_of(nodes[:, NODE_LENGTH][nodes[:, NODE_SUPPORT] > 0])
    items = np.empty(offsets[-1], np.int32)
    _spell(nodes, np.empty(nodes[:, NODE_LENGTH].max(initial=0), np.int32), items)
    return Patterns(offsets, items)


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
