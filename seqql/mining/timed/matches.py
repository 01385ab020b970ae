"""The partial matches of a pattern under a timed automaton, and what they say of its support.

A match is where one occurrence of the pattern stands. Of the matches that differ only in START and ANCHOR, later is
never worse, so the others go. A pattern's matches are kept with LAST falling.
"""

from __future__ import annotations

from typing import NamedTuple

from seqql.kernel import Flags, Ints, helper
from seqql.mining.reach import Reach
from seqql.recognizer.problem import (
    LONG_AGO,
    MINIMAL_WINDOWS,
    OUTSIDER,
    WINDOWS,
    Automaton,
    Counting,
    Terms,
    windows_between,
)

# FIRST and LAST are the steps of its last element, whose further points lie from FLOOR to CEILING. Without spreads,
# those all equal LAST and are not stored.
LAST, STATE, START, ANCHOR_STEP, FIRST, FLOOR_STEP, CEILING_STEP = range(7)
FLAT_COLUMNS, SPREAD_COLUMNS = 4, 7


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
    has_sets: bool  # an element can have several points
    keeps_start: bool
    counts_itself: bool  # `support_of` gives the support or, where a limit is left out, a bound on it


class Shape(NamedTuple):
    """The automaton, and what is known beforehand of where its moves lead."""

    automaton: Automaton
    terms: Terms
    reach: Reach
    soonest_end: Ints  # [step, state], or empty
    is_patient: Flags  # by state: a match can make every move that a later one with its start can
    step_back: Ints  # these two are those of `Limits`, or empty if the search needs neither
    onward: Ints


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
