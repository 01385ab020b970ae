"""Which patterns contain which: `CONTAINS`, `CLOSED` and `MAXIMAL`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from seqql.kernel import Flags, Ints, helper, kernel
from seqql.results.patterns.store import KIND_BITS, KIND_MASK, NEXT, SAME, Patterns, offsets_of, ranges
from seqql.runtime import Run


class Hierarchy(NamedTuple):
    """The ancestors of event e are `ancestors[start[e]:start[e + 1]]`, rising. Without any, `start` may be empty."""

    start: Ints
    ancestors: Ints

    def lineage(self, events: Ints) -> tuple[Ints, Ints]:
        """Each of the events and each of its ancestors, with the index of the event that it came from."""
        origin = np.arange(len(events))
        if not len(self.ancestors):
            return events, origin
        counts = np.diff(self.start)[events]
        above = self.ancestors[ranges(self.start[events], counts)]
        return np.concatenate([events, above]), np.concatenate([origin, np.repeat(origin, counts)])


NO_HIERARCHY = Hierarchy(np.zeros(0, np.int64), np.zeros(0, np.int32))


@helper
def related(hierarchy: Hierarchy, one: int, other: int) -> bool:
    """Whether either event is an ancestor of the other."""
    found = False
    if len(hierarchy.ancestors):
        for at in range(hierarchy.start[one], hierarchy.start[one + 1]):
            found |= hierarchy.ancestors[at] == other
        for at in range(hierarchy.start[other], hierarchy.start[other + 1]):
            found |= hierarchy.ancestors[at] == one
    return found


def with_ancestors(patterns: Patterns, hierarchy: Hierarchy) -> Patterns:
    """Each element, with the ancestors of its events added."""
    if not len(hierarchy.ancestors):
        return patterns
    events, origin = hierarchy.lineage(patterns.events)
    keys = np.unique((np.cumsum(patterns.starts_element) - 1)[origin] << 32 | events)
    element = keys >> 32
    items = (keys & 0xFFFFFFFF) << KIND_BITS | (np.diff(element, prepend=-1) != 0)
    return Patterns(np.searchsorted(element, patterns.first_element), items.astype(np.int32))


def generalized_multisets(patterns: Patterns, hierarchy: Hierarchy) -> tuple[Patterns, Ints]:
    """Every way to replace the events of parallel episodes by ancestors, and the episode that each came from."""
    if not len(hierarchy.ancestors):
        return patterns, np.arange(len(patterns))
    lineages = {
        event: (hierarchy.lineage(np.array([event]))[0] << KIND_BITS | NEXT).tolist()
        for event in np.unique(patterns.events).tolist()
    }
    episodes = np.split(patterns.events, patterns.offsets[1:])[:-1]
    ways = [{tuple(sorted(way)) for way in product(*(lineages[event] for event in episode))} for episode in episodes]
    counts = np.array([len(each) for each in ways], np.int64)
    return Patterns.of(way for each in ways for way in each), np.repeat(np.arange(len(ways)), counts)


def containing(patterns: Patterns, elements: Sequence[Sequence[int]]) -> Flags:
    """Which patterns contain the one whose elements have these events."""
    events = patterns.events
    next_element = patterns.first_element[:-1]
    for element in elements:
        hits = np.add.reduceat(np.isin(events, element), patterns.element_offsets[:-1], dtype=np.int64)
        holders = np.append(np.flatnonzero(hits == len(set(element))), len(hits))
        next_element = holders[np.searchsorted(holders[:-1], next_element)] + 1
    return next_element <= patterns.first_element[1:]


def prefixed(heads: Patterns, patterns: Patterns) -> Patterns:
    """Each pattern after its head."""
    both = Patterns.concatenate([heads, patterns])
    interleaved = both.take(np.arange(len(both)).reshape(2, -1).T.ravel())
    return Patterns(offsets_of(heads.lengths + patterns.lengths), interleaved.items)


def contained(patterns: Patterns, containers: Patterns, owner: Ints, run: Run) -> Flags:
    """Which patterns lie within a container that another pattern owns."""
    trie = patterns.trie()
    first_child = np.searchsorted(trie.edges >> 32, np.arange(len(trie.edges) + 2))
    inside_another = np.zeros(len(trie.edges) + 1, np.bool_)
    # A container that lies in another adds nothing, so the longest go first.
    order = np.argsort(-containers.lengths)
    threads = run.settings.threads

    def mark(share: int) -> None:
        mine = np.ascontiguousarray(order[share::threads])
        _mark_contained(
            trie.edges,
            first_child,
            containers.offsets,
            containers.items,
            trie.node[owner],
            mine,
            inside_another,
            run.stop,
        )

    run.map(mark, range(threads), "comparing patterns")
    return inside_another[trie.node]


@kernel
def _mark_contained(
    edges: Ints, first_child: Ints, offsets: Ints, items: Ints, own_node: Ints, order: Ints, marked: Flags, stop: Ints
) -> None:
    """Walk the part of the trie that each container holds, matching each node as early in the container as it can."""
    reached_from = np.zeros(len(marked), np.int64)
    stack = np.empty((len(marked), 2), np.int64)
    for container in order:
        if marked[own_node[container]] or stop[0]:
            continue
        begin, end = offsets[container], offsets[container + 1]
        stack[0, 0], stack[0, 1], height = 0, begin, 1
        while height:
            height -= 1
            node, after = stack[height, 0], stack[height, 1]
            if node != own_node[container]:
                marked[node] = True
            if first_child[node] == first_child[node + 1]:
                continue
            element_begin = -1
            for at in range(after, end):
                if items[at] & KIND_MASK != SAME:
                    element_begin = at
                for kind in range(SAME, NEXT + 1):
                    if kind == SAME:
                        fits = element_begin < 0 or _holds_last_element(edges, node, items, element_begin, at)
                    else:
                        fits = element_begin >= 0
                    child = _child(edges, first_child, node, items[at] & ~KIND_MASK | kind) if fits else 0
                    if child and reached_from[child] != container + 1:
                        reached_from[child] = container + 1
                        stack[height, 0], stack[height, 1] = child, at + 1
                        height += 1


@helper
def _child(edges: Ints, first_child: Ints, node: int, item: int) -> int:
    edge = node << 32 | item
    low, high = first_child[node], first_child[node + 1]
    while low < high:
        middle = (low + high) >> 1
        if edges[middle] == edge:
            return middle + 1
        if edges[middle] < edge:
            low = middle + 1
        else:
            high = middle
    return 0


@helper
def _holds_last_element(edges: Ints, node: int, items: Ints, begin: int, end: int) -> bool:
    """Whether `items[begin:end]` has all the events of the last element of the node's pattern."""
    while node and end > begin:
        end -= 1
        item = edges[node - 1] & 0xFFFFFFFF
        if items[end] >> KIND_BITS == item >> KIND_BITS:
            if item & KIND_MASK != SAME:
                return True
            node = edges[node - 1] >> 32
    return False
