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
    first_step, last_step = shape.reach.table[SPAN_BEGIN, last], last_reachable(ground, shape, start, last)
    return at + 1 if ground.keeps_start else member + 1, ground.step_start[last_step + 1] - ground.step_start[
        first_step
    ]


@helper
def last_reachable(ground: Ground, shape: Shape, start: int, last: int) -> int:
    return shape.reach.table[SPAN_END, uint32(start if ground.keeps_start else last)]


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
    covered, later, objects = _points_nearby(ground, shape, matches, begin, end, seen, stamp)
    if method == DISTINCT:
        return covered // length, covered // length
    # A minimal window is known by its first point, and an overlapping occurrence by any new one. The first
    # occurrence in an object uses up a point for each item.
    own = covered - objects * (length - 1)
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
def _points_nearby(
    ground: Ground, shape: Shape, matches: Ints, begin: int, end: int, event_stamp: Ints, stamp: int
) -> tuple[int, int, int]:
    """Bounds on the points that the members' occurrences cover and that an extension can add, and those members.

    The pattern's events bear the stamp.
    """
    covered = covered_to = later = later_to = objects = 0
    member = -1
    for at in range(end - ground.columns, begin - 1, -ground.columns):
        last = matches[at + LAST]
        if ground.role[ground.step_object[last]] == OUTSIDER:
            continue
        objects, member = objects + (ground.step_object[last] != member), ground.step_object[last]
        earliest = ground.step_start[shape.reach.table[SPAN_BEGIN, last]]
        first_point, covered_to = max(covered_to, earliest), ground.step_start[last + 1]
        covered += covered_to - first_point
        if covered_to - first_point <= WORTH_READING:
            for point in range(first_point, covered_to):
                covered -= event_stamp[ground.event[point]] != stamp
        first_point = max(later_to, ground.step_start[last] if ground.columns == FLAT_COLUMNS else earliest)
        later_to = max(later_to, ground.step_start[last_reachable(ground, shape, matches[at + START], last) + 1])
        later += max(0, later_to - first_point)
    return covered, later, objects
