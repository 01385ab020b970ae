"""A prefix tree of patterns, in one sorted array."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from seqql.kernel import Flags, Ints
from seqql.results.patterns.store import KIND_BITS, Patterns, offsets_of
from seqql.stream.names import codes_of, recoded, united

ITEM_MASK = 0xFFFFFFFF


@dataclass(frozen=True)
class Tree:
    """Node n is the pattern `edges[n] >> 32`, less one, followed by the item in the low bits. Parent 0 is no prefix.

    Since the edges rise, the nodes come by length, and a child is found by binary search.
    """

    edges: Ints
    names: list[str]

    @classmethod
    def of(cls, patterns: Patterns, names: list[str]) -> tuple[Tree, Ints]:
        """The tree, and each pattern's node."""
        trie = patterns.trie()
        return cls(trie.edges, names), trie.node - 1

    @classmethod
    def union(cls, trees: Sequence[Tree]) -> tuple[Tree, list[Ints]]:
        """The tree of all their patterns, and where the nodes of each are in it."""
        code_of = united([tree.names for tree in trees])
        items = [recoded(tree.edges & ITEM_MASK, codes_of(tree.names, code_of)) for tree in trees]
        # These count from 1, as parents do.
        new_nodes = [np.zeros(len(tree) + 1, np.int64) for tree in trees]
        levels, count = [np.zeros(0, np.int64)], 0
        for depth in range(max(len(tree.levels) for tree in trees)):
            deep = [
                (tree, new_node, item, tree.levels[depth])
                for tree, new_node, item in zip(trees, new_nodes, items, strict=True)
                if depth < len(tree.levels)
            ]
            keys = [new_node[tree.edges[level] >> 32] << 32 | item[level] for tree, new_node, item, level in deep]
            edges, rank = np.unique(np.concatenate(keys), return_inverse=True)
            ranks = np.split(rank, np.cumsum([len(each) for each in keys]))
            for (_, new_node, _, level), own_rank in zip(deep, ranks, strict=False):
                new_node[1:][level] = count + 1 + own_rank
            levels.append(edges)
            count += len(edges)
        return cls(np.concatenate(levels), list(code_of)), [new_node[1:] - 1 for new_node in new_nodes]

    def __len__(self) -> int:
        return len(self.edges)

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes of each length."""
        ends = [0]
        while ends[-1] < len(self):
            ends.append(int(np.searchsorted(self.edges, ends[-1] + 1 << 32)))
        return [slice(begin, end) for begin, end in pairwise(ends)]

    @cached_property
    def code_of(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.names)}

    def pruned(self, wanted: Flags) -> tuple[Tree, Ints]:
        """The tree of the wanted nodes and their prefixes, and the node here of each node there."""
        stays = np.append(False, wanted)
        for level in reversed(self.levels[1:]):
            stays[self.edges[level][stays[1:][level]] >> 32] = True
        nodes = np.flatnonzero(stays[1:])
        edges = self.edges[nodes]
        items = edges & ITEM_MASK
        is_used = np.bincount(items >> KIND_BITS, minlength=len(self.names)) > 0
        parents = np.searchsorted(nodes, edges >> 32)
        names = [self.names[code] for code in np.flatnonzero(is_used).tolist()]
        return replace(self, edges=parents << 32 | recoded(items, np.cumsum(is_used) - 1), names=names), nodes

    def patterns(self, nodes: Ints) -> Patterns:
        lengths = np.searchsorted([level.stop for level in self.levels], nodes, "right") + 1
        offsets = offsets_of(lengths)
        items = np.empty(offsets[-1], np.int32)
        at = offsets[1:] - 1
        while len(nodes):
            edges = self.edges[nodes]
            items[at] = edges & ITEM_MASK
            has_prefix = edges > ITEM_MASK
            nodes, at = (edges[has_prefix] >> 32) - 1, at[has_prefix] - 1
        return Patterns(offsets, items)

    def find(self, other: Tree) -> Ints:
        """The node here of each of the other tree's nodes, or -1."""
        items = recoded(other.edges & ITEM_MASK, codes_of(other.names, self.code_of))
        found = np.append(0, np.full(len(other), -1))
        for level in other.levels[: len(self.levels)]:
            # A parent or an event that is missing makes the key negative, which no edge is.
            keys = found[other.edges[level] >> 32] << 32 | items[level]
            nodes = np.minimum(np.searchsorted(self.edges, keys), len(self) - 1)
            found[1:][level] = np.where(self.edges[nodes] == keys, nodes + 1, -1)
        return np.maximum(found[1:] - 1, -1)
