"""Which parts of a problem a search over partial matches leaves to the recognizer."""

from __future__ import annotations

from seqql.mining.untimed.shape_table import shape_table
from seqql.recognizer.problem import (
    AT_LEAST,
    BASE,
    DISTINCT,
    HOLES,
    LATER,
    NO_HOLES,
    NONE_BETWEEN,
    OBJECTS,
    OVERLAPPING,
    TEST,
    WHOLE,
    Problem,
)

# What a search can leave out whole. `EXPLAIN` shows the rest of the query as pushed down.
SHAPE = "the shape"
LOWER_SPAN = "the lower bound on span"
AGGREGATES = "aggregate limits"
ENDS = "where an occurrence may start and end"
ENDS_OF_SPREADS = "NO and STRICT beside a spread"
ALL_BUT_WINDOW = "the timing limits other than the window"


def left_out_of_growth(problem: Problem) -> list[str]:
    """In words for `EXPLAIN`. If there are none, the search's supports are exact."""
    rules, timing = problem.timing.rules, problem.timing
    forbids = (rules[:, TEST] == NONE_BETWEEN).any() or len(timing.may_start) or len(timing.may_end)
    parts = {
        LOWER_SPAN: ((rules[:, BASE] == WHOLE) & (rules[:, TEST] == AT_LEAST)).any(),
        "the holes of granularities": (rules[:, HOLES] != NO_HOLES).any(),
        ENDS_OF_SPREADS: problem.has_spread and forbids,
        AGGREGATES: len(problem.row_tests.row_start),
        "the count itself (the search prunes on a bound)": problem.counting.method in (DISTINCT, OVERLAPPING),
    }
    return [part for part, is_left_out in parts.items() if is_left_out]


def is_untimed(problem: Problem) -> bool:
    """Whether the first match of a pattern in each object says as much as growth can learn from all its matches."""
    timing = problem.timing
    has_limits = len(timing.rules) > LATER + 1 or len(timing.may_start) or len(timing.may_end)
    return problem.counting.method == OBJECTS and not has_limits and shape_table(problem) is not None
