"""`LIMIT` by support with no threshold: find the threshold, at a cost near that of one search at the right one.

The threshold starts high and falls. A search that finds far too many patterns is given up, which raises it again.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

from seqql.execution.table import Table
from seqql.mining.search import Crowded, Goal

SPARE = 1.15  # aim for a few more rows than the limit, so that one more search is enough
LEAST_CAPACITY = 200
Attempt: TypeAlias = Callable[[Goal], tuple[Table, int]]  # the rows, and how many patterns were held to find them


def top_k(attempt: Attempt, goal: Goal, limit: int, highest: int, longest: int | None) -> Table:
    """At least `limit` of the best rows, or all there are. `longest` bounds the length, if shorter ties rank first."""
    capacity, untried = max(LEAST_CAPACITY, 4 * limit), goal.min_support - 1
    too_high, too_low = max(highest, goal.min_support) + 1, untried
    threshold, history = max(goal.min_support, highest // 2), []
    while True:
        try:
            if threshold > too_low:
                table, held = attempt(goal._replace(min_support=threshold, capacity=min(capacity, goal.capacity)))
            else:  # the crowd ties on this one support
                table, held = _shortest_ties(attempt, goal._replace(min_support=threshold), limit, longest)
        except Crowded:
            if threshold == too_low:
                raise
            too_low = threshold
        else:
            if len(table) >= limit or threshold == goal.min_support:
                return table
            too_high = threshold
            history.append((threshold, len(table)))
            if threshold == too_low or 2 * held > capacity:  # most of what the search finds is filtered out
                too_low, capacity = untried, max(4 * capacity, 8 * held)
        threshold = max(goal.min_support, _lower(history, limit)) if too_low == untried else (too_low + too_high) // 2


def _lower(history: list[tuple[int, int]], limit: int) -> int:
    """The number of rows is close to a power of the threshold."""
    threshold, rows = history[-1]
    factor = 0.5
    if rows and len(history) > 1 and 0 < history[-2][1] < rows:
        power = math.log(rows / history[-2][1]) / math.log(history[-2][0] / threshold)
        factor = max(factor, (rows / (limit * SPARE)) ** (1 / max(power, 1)))
    return min(threshold - 1, int(threshold * factor))


def _shortest_ties(attempt: Attempt, goal: Goal, limit: int, longest: int | None) -> tuple[Table, int]:
    length = 1
    while longest is not None and length < longest:
        table, held = attempt(goal._replace(tie_length=length))
        if len(table) >= limit:
            return table, held
        length += 1 + length // 4
    return attempt(goal)
