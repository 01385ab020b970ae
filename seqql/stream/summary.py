"""Counts of the patterns that matter among some objects, and a bound on what they leave out.

A kept pattern's true support is from `count` to `count + error`. Any other pattern's is at most `slack`. No error
exceeds the slack, and the slack never exceeds ERROR times the objects. Both sides of that add up, so it holds for
any set of summaries.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from seqql.kernel import Ints
from seqql.results.patterns.store import Patterns
from seqql.stream.names import text_bytes
from seqql.stream.tree import Tree


def allowed_slack(error: Fraction, objects: int, merges: int = 0) -> int:
    """3/4 of the error at first, then 4/5, 5/6, ...: had a batch spent it all, no merge could drop a pattern."""
    return math.floor(error * objects * (merges + 3) / (merges + 4))


@dataclass(frozen=True)
class Summary:
    """The arrays are by node. A node that is only a prefix has the count 0, and the slack as its error."""

    tree: Tree
    count: Ints
    error: Ints
    objects: int
    slack: int
    merges: int = 0

    @classmethod
    def of(cls, patterns: Patterns, support: Ints, names: list[str], objects: int, slack: int) -> Summary:
        """From all the patterns with a support above the slack."""
        tree, nodes = Tree.of(patterns, names)
        count = np.zeros(len(tree), np.int64)
        count[nodes] = support
        return cls(tree, count, np.where(count > 0, 0, slack), objects, slack)._above(slack)

    @classmethod
    def merged(cls, parts: Sequence[Summary], error: Fraction) -> Summary:
        if len(parts) == 1:
            return parts[0]
        tree, nodes = Tree.union([part.tree for part in parts])
        objects, slack = sum(part.objects for part in parts), sum(part.slack for part in parts)
        count, errors = np.zeros(len(tree), np.int64), np.full(len(tree), slack)
        for part, node in zip(parts, nodes, strict=True):
            count[node] += part.count
            errors[node] += part.error.astype(np.int64) - part.slack
        merges = 1 + max(part.merges for part in parts)
        return cls(tree, count, errors, objects, slack, merges)._above(allowed_slack(error, objects, merges))

    @property
    def patterns(self) -> int:
        return int(np.count_nonzero(self.count))

    @property
    def bytes(self) -> int:
        return self.tree.edges.nbytes + self.count.nbytes + self.error.nbytes + text_bytes(self.tree.names)

    def most(self) -> Ints:
        return np.add(self.count, self.error, dtype=np.int64)

    def bounds(self, tree: Tree) -> tuple[Ints, Ints]:
        """The count and the error of each of a tree's nodes."""
        nodes = self.tree.find(tree)
        is_kept = nodes >= 0
        count, error = np.zeros(len(tree), np.int64), np.full(len(tree), self.slack)
        count[is_kept], error[is_kept] = self.count[nodes[is_kept]], self.error[nodes[is_kept]]
        return count, error

    def _above(self, allowed: int) -> Summary:
        """Without the patterns whose support cannot pass `allowed`."""
        most = self.most()
        is_wanted = most > allowed
        slack = int(most.max(initial=self.slack, where=~is_wanted))
        tree, nodes = self.tree.pruned(is_wanted)
        count = np.where(is_wanted[nodes], self.count[nodes], 0)
        error = np.where(is_wanted[nodes], self.error[nodes], slack)
        return replace(self, tree=tree, count=_narrow(count), error=_narrow(error), slack=slack)


def _narrow(numbers: Ints) -> Ints:
    return numbers.astype(np.min_scalar_type(-1 - int(numbers.max(initial=0))))
