"""The candidates of one length as a tree, so that those with a common prefix share the work on it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints


class Tree(NamedTuple):
    """Node 0 is the root. Nodes are numbered by depth and then in order, so the last ones are the candidates."""

    item: Ints
    first_child: Ints  # inner node n has the children first_child[n]:first_child[n + 1]
    first_leaf: int


def tree_of(candidates: Ints) -> Tree:
    """From at least one row of items. The rows must be sorted and different."""
    starts_node = np.arange(len(candidates)) == 0
    items, first_children, parent_rows, nodes = [np.zeros(1, np.int32)], [], np.zeros(1, np.int64), 1
    for column in candidates.T:
        starts_node[1:] |= column[1:] != column[:-1]
        rows = np.flatnonzero(starts_node)
        items.append(column[rows])
        first_children.append(nodes + np.searchsorted(rows, parent_rows))
        parent_rows, nodes = rows, nodes + len(rows)
    return Tree(np.concatenate(items), np.concatenate([*first_children, [nodes]]), nodes - len(candidates))
