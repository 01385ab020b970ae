"""How far the links of a graph let each node lie from one whose step is known."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints
from seqql.mining.reach import first_beyond, first_reaching, last_within, span_tables
from seqql.recognizer.problem import AT_LEAST, TEST, Problem, remembered


class LinkTables(NamedTuple):
    """By the step of one end of a link."""

    first_target: Ints
    last_target: Ints
    first_source: Ints


def node_ranges(problem: Problem, anchor: int, steps: Ints) -> tuple[Ints, Ints]:
    """By [node, step]: the first and last step of each node, in any occurrence with the anchor there."""
    low, high = (np.tile(table[steps], (len(problem.layout.apart), 1)) for table in span_tables(problem))
    low[anchor] = high[anchor] = steps
    arrows_at: dict[int, dict[tuple[int, int], list[int]]] = defaultdict(lambda: defaultdict(list))
    for source, target, rule in problem.layout.links.tolist():
        for end in (source, target):
            arrows_at[end][source, target].append(rule)
    pending, placed = [anchor], {anchor}
    for known in pending:
        for (source, target), rules in arrows_at[known].items():
            link = _tables(problem, tuple(rules))
            if known == source:
                low[target] = np.maximum(low[target], link.first_target[low[source]])
                high[target] = np.minimum(high[target], link.last_target[high[source]])
            else:
                low[source] = np.maximum(low[source], link.first_source[low[target]])
                high[source] = np.minimum(high[source], high[target])
            pending += {source, target} - placed
            placed |= {source, target}
    return low, high


def _tables(problem: Problem, rules: tuple[int, ...]) -> LinkTables:
    def build() -> LinkTables:
        lower = tuple(rule for rule in rules if problem.timing.rules[rule, TEST] == AT_LEAST)
        last = last_within(problem, tuple(rule for rule in rules if rule not in lower))
        return LinkTables(first_beyond(problem, lower), last, first_reaching(last))

    return remembered(problem.of_query, ("link", rules), build)
