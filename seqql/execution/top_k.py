"""`LIMIT` by support with no threshold: find the threshold, at a cost near that of one search at the right one.

The threshold starts high and falls. A search that finds far too many patterns is given up, which raises it again.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from seqql.execution.table import Table
from seqql.mining.search import Crowded, Goal

SPARE = 1.15  # aim for a few more rows than the limit, so that one more search is enough
LEAST_CAPACITY = 20_000


def top_k(rows_at: Callable[[Goal], Table], goal: Goal, limit: int, highest: int, longest: int | None) -> Table:
    """At least `limit` of the best rows, or all there are. `longest` bounds the length, if shorter ties rank first."""
    capacity = min(goal.capacity, max(LEAST_CAPACITY, 8 * limit))
    too_high, too_low = max(highest, goal.min_support) + 1, goal.min_support - 1
    threshold, history = max(goal.min_support, highest // 2), []
    while True:
        try:
            table = rows_at(goal._replace(min_support=threshold, capacity=capacity))
        except Crowded:
            too_low = threshold
        else:
            if len(table) >= limit or threshold == goal.min_support:
                return table
            too_high = threshold
            history.append((threshold, len(table)))
        if too_low < goal.min_support:
            threshold = max(goal.min_support, _lower(history, limit))
        elif too_high - too_low > 1:
            threshold = (too_low + too_high) // 2
        else:  # the crowd ties on one support, or the search must hold more than the rows that it gives
            table = _shortest_ties(rows_at, goal._replace(min_support=too_low), limit, longest)
            if len(table) >= limit or too_low == goal.min_support:
                return table
            history.append((too_low, len(table)))
            too_high, too_low, capacity = too_low, goal.min_support - 1, min(goal.capacity, capacity * 8)
            threshold = max(goal.min_support, _lower(history, limit))


def _lower(history: list[tuple[int, int]], limit: int) -> int:
    """The number of rows is close to a power of the threshold."""
    threshold, rows = history[-1]
    factor = 0.5
    if rows and len(history) > 1 and 0 < history[-2][1] < rows:
        power = math.log(rows / history[-2][1]) / math.log(history[-2][0] / threshold)
        factor = max(factor, (rows / (limit * SPARE)) ** (1 / max(power, 1)))
    return min(threshold - 1, int(threshold * factor))


def _shortest_ties(rows_at: Callable[[Goal], Table], goal: Goal, limit: int, longest: int | None) -> Table:
    length = 1
    while longest is not None and length < longest:
        table = rows_at(goal._replace(tie_length=length))
        if len(table) >= limit:
            return table
        length += 1 + length // 4
    return rows_at(goal)
