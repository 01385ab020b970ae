"""What the matches of a pattern say of the support of all that can follow from it."""

from __future__ import annotations

from seqql.kernel import Ints, helper, uint32
from seqql.mining.frontier import LAST_ITEM, SIZE
from seqql.mining.reach import SPAN_BEGIN, SPAN_END
from seqql.mining.search import UNBOUNDED
from seqql.mining.timed.matches import FLAT_COLUMNS, LAST, START, Ground, Shape, support_of
from seqql.recognizer.problem import (
    DISTINCT,
    LONG_AGO,
    MINIMAL_WINDOWS,
    OBJECTS,
    OUTSIDER,
    WINDOWS,
    windows_between,
)
from seqql.results.patterns.store import KIND_BITS

EACH_POINT = -1
WORTH_READING = 256  # points for one match; a longer stretch is counted whole, which is still a bound


@helper
def credit_of(ground: Ground, shape: Shape, path: Ints, length: int, matches: Ints, at: int) -> tuple[int, int]:
    """A unit and its worth. Nothing that follows from an extension has more support than the units that lead to it."""
    method, last, start = ground.counting.method, matches[at + LAST], matches[at + START]
    member = ground.step_object[uint32(last)]
    if ground.role[uint32(member)] == OUTSIDER:
        return member + 1 if method == OBJECTS else 0, 0
    if method == OBJECTS:
        return member + 1, 1
    if method == DISTINCT:
        return EACH_POINT, 1
    if length == 0:
        return member + 1, UNBOUNDED
    if method == WINDOWS:
        return at + 1, windows_between(ground.counting, LONG_AGO, ground.window_time[start], ground.window_time[last])
    if ground.counts_itself and _start_is_fixed(ground, path, length):
        return start + 1, 1
    first_step = first_covered(ground, shape, path[length, SIZE], last)
    return at + 1, ground.step_start[last_covered(ground, shape, start, last) + 1] - ground.step_start[first_step]


@helper
def last_reachable(ground: Ground, shape: Shape, start: int, last: int) -> int:
    return shape.reach.table[SPAN_END, uint32(start if ground.keeps_start else last)]


@helper
def first_covered(ground: Ground, shape: Shape, size: int, last: int) -> int:
    """The first step of any occurrence of this many elements that ends at this step."""
    first = last + 0
    for _ in range(size - (ground.columns == FLAT_COLUMNS)):
        first = shape.step_back[first] + 0
    return max(first, shape.reach.table[SPAN_BEGIN, last])


@helper
def last_covered(ground: Ground, shape: Shape, start: int, last: int) -> int:
    """The last step of any occurrence that goes on from this match."""
    return min(shape.onward[last], last_reachable(ground, shape, start, last))


@helper
def bounds_of(
    ground: Ground, shape: Shape, path: Ints, length: int, matches: Ints, begin: int, end: int, seen: Ints, stamp: int
) -> tuple[int, int]:
    """Bounds on the pattern's own support and on that of its extensions, by a method other than OBJECTS.

    `seen` has a stamp for each step or event.
    """
    method, start_is_fixed = ground.counting.method, _start_is_fixed(ground, path, length)
    if method == WINDOWS:
        bound = support_of(ground, shape.automaton.accepting, matches, begin, end, False)[0]
        return bound, bound
    if ground.counts_itself and start_is_fixed:
        bound = _distinct_starts(ground, matches, begin, end, seen, stamp)
        return bound, bound
    for prefix in range(1, length + 1):
        seen[path[prefix, LAST_ITEM] >> KIND_BITS] = stamp
    own, later = _by_points_nearby(ground, shape, path[length, SIZE], length, matches, begin, end, seen, stamp)
    if method == DISTINCT:
        return own, own
    return own, own + later * (method != MINIMAL_WINDOWS or not start_is_fixed)


@helper
def _start_is_fixed(ground: Ground, path: Ints, length: int) -> bool:
    """With a spread, a further event of the first element may come before the others."""
    return ground.columns == FLAT_COLUMNS or path[length, SIZE] > 1


@helper
def _distinct_starts(ground: Ground, matches: Ints, begin: int, end: int, step_stamp: Ints, stamp: int) -> int:
    count = 0
    for at in range(begin, end, ground.columns):
        start = matches[at + START]
        count += step_stamp[start] != stamp and ground.role[ground.step_object[start]] != OUTSIDER
        step_stamp[start] = stamp
    return count


@helper
def _by_points_nearby(
    ground: Ground, shape: Shape, size: int, length: int, matches: Ints, begin: int, end: int, seen: Ints, stamp: int
) -> tuple[int, int]:
    """A bound on the members' counted occurrences, and one on the points that an extension can add to them.

    The pattern's events bear the stamp. No occurrence reaches from one stretch of covered points into another.
    """
    most = covered = covered_to = stretch_matches = later = later_to = 0
    for at in range(end - ground.columns, begin - 1, -ground.columns):
        last = matches[at + LAST]
        if ground.role[ground.step_object[last]] == OUTSIDER:
            continue
        earliest = ground.step_start[first_covered(ground, shape, size, last)]
        if earliest >= covered_to:
            most, covered, stretch_matches = most + _most_in(ground, length, covered, stretch_matches), 0, 0
        first_point, covered_to = max(covered_to, earliest), ground.step_start[last + 1]
        covered, stretch_matches = covered + covered_to - first_point, stretch_matches + 1
        if covered_to - first_point <= WORTH_READING:
            for point in range(first_point, covered_to):
                covered -= seen[ground.event[point]] != stamp
        first_point = max(later_to, ground.step_start[last] if ground.columns == FLAT_COLUMNS else earliest)
        later_to = max(later_to, ground.step_start[last_covered(ground, shape, matches[at + START], last) + 1])
        later += max(0, later_to - first_point)
    return most + _most_in(ground, length, covered, stretch_matches), later


@helper
def _most_in(ground: Ground, length: int, points: int, matches: int) -> int:
    """After the first, a minimal window has a first point of its own, and an overlapping occurrence a new one."""
    if ground.counting.method != DISTINCT:
        return max(0, points - length + 1)
    return min(points // length, matches) if ground.columns == FLAT_COLUMNS else points // length
