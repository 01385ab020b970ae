"""The partial matches of a pattern under a timed automaton, and what they say of its support.

A match is where one occurrence of the pattern stands. Of the matches that differ only in START and ANCHOR, later is
never worse, so the others go. A pattern's matches are kept with LAST falling.
"""

from __future__ import annotations

from typing import NamedTuple

from seqql.kernel import Flags, Ints, helper
from seqql.mining.reach import SPAN_BEGIN, SPAN_END
from seqql.recognizer.problem import (
    MINIMAL_WINDOWS,
    OBJECTS,
    OUTSIDER,
    WINDOWS,
    Counting,
    windows_between,
)

# FIRST and LAST are the steps of its last element, whose further points lie from FLOOR to CEILING. Without spreads,
# those all equal LAST and are not stored.
LAST, STATE, START, ANCHOR_STEP, FIRST, FLOOR_STEP, CEILING_STEP = range(7)
FLAT_COLUMNS, SPREAD_COLUMNS = 4, 7
LONG_AGO = -(2**62)
WORTH_READING = 256  # points for one match; a longer stretch is counted whole, which is still a bound


class Ground(NamedTuple):
    """The usable points of the log, and how their matches are counted."""

    step_start: Ints
    point_step: Ints
    event: Ints
    original_point: Ints  # as terms know it; empty if no point was left out
    step_object: Ints
    role: Ints
    window_time: Ints
    may_start: Flags  # empty where the search leaves the limit to the recognizer
    may_end: Flags
    counting: Counting
    columns: int
    keeps_start: bool
    is_exact: bool


@helper
def tidy(matches: Ints, begin: int, end: int, columns: int) -> int:
    """Sort the matches and drop those that another one beats. Returns their new end."""
    is_sorted = True
    for at in range(begin + columns, end, columns):
        is_sorted &= matches[at - columns + LAST] > matches[at + LAST]
    if is_sorted:
        return end
    # Objects are in order already, so a few short strides do; a long object needs them all.
    stride = 1
    disorder = 0
    for at in range(begin + columns, end, columns):
        disorder = max(disorder, matches[at + LAST] - matches[at - columns + LAST])
    while stride * 4 < min(disorder, (end - begin) // columns):
        stride = stride * 3 + 1
    while stride:
        shift = stride * columns
        for unsorted in range(begin + shift, end, columns):
            at = unsorted
            while at - shift >= begin and _goes_before(matches, at, at - shift, columns):
                for column in range(columns):
                    matches[at + column], matches[at - shift + column] = (
                        matches[at - shift + column],
                        matches[at + column],
                    )
                at -= shift
        stride //= 3
    kept = begin
    for at in range(begin + columns, end, columns):
        if not _is_beaten(matches, at, kept, columns):
            kept += columns
            for column in range(columns):
                matches[kept + column] = matches[at + column]
    return kept + columns


@helper
def _goes_before(matches: Ints, one: int, other: int, columns: int) -> bool:
    """LAST, STATE, the columns of the spread, then START and ANCHOR: all falling."""
    for rank in range(columns):
        column = rank if rank < START else (rank + 2 if rank + 2 < columns else rank + FLAT_COLUMNS - columns)
        if matches[one + column] != matches[other + column]:
            return matches[one + column] > matches[other + column]
    return False


@helper
def _is_beaten(matches: Ints, one: int, rival: int, columns: int) -> bool:
    beaten = True
    for column in range(columns):
        ours, theirs = matches[one + column], matches[rival + column]
        beaten &= ours <= theirs if START <= column <= ANCHOR_STEP else ours == theirs
    return beaten


@helper
def support_of(
    ground: Ground, accepting: Flags, matches: Ints, begin: int, end: int, complete: bool
) -> tuple[int, int]:
    """Count objects, windows or minimal windows, among members and outsiders: of all matches, or the complete ones."""
    support = other_support = 0
    method, current, latest_start, previous_last = ground.counting.method, -1, LONG_AGO, -1
    for at in range(end - ground.columns, begin - 1, -ground.columns):
        last, start = matches[at + LAST], matches[at + START]
        if complete and not (accepting[matches[at + STATE]] and (len(ground.may_end) == 0 or ground.may_end[last])):
            continue
        gain = ground.step_object[last] != current
        if gain:
            current, latest_start = ground.step_object[last], LONG_AGO
        count = 0 + gain
        if method == WINDOWS:
            count = windows_between(ground.counting, latest_start, ground.window_time[start], ground.window_time[last])
            latest_start = max(latest_start, ground.window_time[start])
        elif method == MINIMAL_WINDOWS:
            count = 0 + (start > latest_start and last != previous_last)
            if start > latest_start:
                latest_start, previous_last = start, last
        if ground.role[current] == OUTSIDER:
            other_support += count
        else:
            support += count
    return support, other_support


@helper
def distinct_starts(ground: Ground, matches: Ints, begin: int, end: int, step_stamp: Ints, stamp: int) -> int:
    count = 0
    for at in range(begin, end, ground.columns):
        start = matches[at + START]
        count += step_stamp[start] != stamp and ground.role[ground.step_object[start]] != OUTSIDER
        step_stamp[start] = stamp
    return count


@helper
def points_nearby(
    ground: Ground, reach: Ints, matches: Ints, begin: int, end: int, event_stamp: Ints, stamp: int
) -> tuple[int, int]:
    """Bounds on the points that the members' occurrences cover, and on those that an extension can add to them.

    The pattern's events bear the stamp.
    """
    covered = covered_to = later = later_to = 0
    for at in range(end - ground.columns, begin - 1, -ground.columns):
        last = matches[at + LAST]
        if ground.role[ground.step_object[last]] == OUTSIDER:
            continue
        earliest = ground.step_start[reach[SPAN_BEGIN, last]]
        first_point, covered_to = max(covered_to, earliest), ground.step_start[last + 1]
        covered += covered_to - first_point
        if covered_to - first_point <= WORTH_READING:
            for point in range(first_point, covered_to):
                covered -= event_stamp[ground.event[point]] != stamp
        first_point = max(later_to, ground.step_start[last] if ground.columns == FLAT_COLUMNS else earliest)
        farthest = reach[SPAN_END, matches[at + START] if ground.keeps_start else last]
        later_to = max(later_to, ground.step_start[farthest + 1])
        later += max(0, later_to - first_point)
    return covered, later


@helper
def counts_itself(ground: Ground) -> bool:
    """Whether `support_of` gives the support, or at least a bound on it."""
    method = ground.counting.method
    return method in (OBJECTS, WINDOWS) or (method == MINIMAL_WINDOWS and ground.is_exact)
