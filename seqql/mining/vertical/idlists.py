"""Id-lists: their temporal joins, and what they say of a pattern's support.

An id-list has an entry for each step at which an occurrence ends, with the latest step at which one of those starts.
Ends rise and starts never fall, so the first entry with each start is a minimal occurrence. Steps are numbered
across all objects, and no limit reaches past an object's end, so a join need not know where objects end.
"""

from __future__ import annotations

from typing import NamedTuple

from seqql.kernel import Ints, helper
from seqql.mining.uniform import Limits
from seqql.recognizer.cursors import skip_to
from seqql.recognizer.postings import Postings
from seqql.recognizer.problem import DISTINCT, LONG_AGO, OBJECTS, WINDOWS, Counting, windows_between
from seqql.results.patterns.store import KIND_BITS


class IdList(NamedTuple):
    """Entry i ends at step `steps[ends + i]` and starts at `steps[starts + i]`."""

    steps: Ints
    ends: int
    starts: int
    entries: int


class Measure(NamedTuple):
    counting: Counting
    step_object: Ints
    window_time: Ints


@helper
def end_of(ids: IdList, entry: int) -> int:
    return ids.steps[ids.ends + entry]


@helper
def start_of(ids: IdList, entry: int) -> int:
    return ids.steps[ids.starts + entry]


@helper
def _ending_from(ids: IdList, entry: int, step: int) -> int:
    """The first entry from this one on that ends at the step or later."""
    return skip_to(ids.steps, ids.ends + entry, ids.ends + ids.entries, step) - ids.ends


@helper
def _append(joined: IdList, entries: int, start: int, end: int) -> int:
    joined.steps[joined.ends + entries], joined.steps[joined.starts + entries] = end, start
    return entries + 1


@helper
def join_later(prefix: IdList, partner: IdList, limits: Limits, only_minimal: bool, joined: IdList) -> int:
    """The prefix, and then an element where the partner ends. Like each join, it returns the entries written."""
    entries = other = entry = 0
    while entry < prefix.entries:
        other = _ending_from(partner, other, limits.earliest[end_of(prefix, entry)])
        if other == partner.entries:
            break
        end = end_of(partner, other)
        while entry + 1 < prefix.entries and limits.earliest[end_of(prefix, entry + 1)] <= end:
            entry += 1
        start = start_of(prefix, entry)
        is_near = end <= min(limits.latest[end_of(prefix, entry)], limits.span_end[start])
        if is_near:
            entries = _append(joined, entries, start, end)
        other += is_near
        entry += only_minimal or not is_near
    return entries


@helper
def join_beside(prefix: IdList, partner: IdList, limits: Limits, joined: IdList) -> int:
    """The prefix, where the partner ends within the spread of its last element. An element is at its first event."""
    entries = other = 0
    for entry in range(prefix.entries):
        end = end_of(prefix, entry)
        other = _ending_from(partner, other, limits.floor[end])
        if other < partner.entries and end_of(partner, other) <= limits.ceiling[end]:
            entries = _append(joined, entries, start_of(prefix, entry), end)
    return entries


@helper
def join_unordered(one: IdList, another: IdList, limits: Limits, joined: IdList) -> int:
    """The minimal windows that hold a minimal occurrence from each list."""
    entries = entry = other = 0
    while entry < one.entries and other < another.entries:
        end = max(end_of(one, entry), end_of(another, other))
        entry, other = _ending_from(one, entry + 1, end + 1) - 1, _ending_from(another, other + 1, end + 1) - 1
        start = min(start_of(one, entry), start_of(another, other))
        if end <= limits.span_end[start]:
            entries = _append(joined, entries, start, end)
        entry += start_of(one, entry) == start
        other += start_of(another, other) == start
    return entries


@helper
def support_of(ids: IdList, entries: int, measure: Measure) -> int:
    method, time = measure.counting.method, measure.window_time
    support, previous_start, previous_object = 0, -1, -1
    for entry in range(entries):
        start = start_of(ids, entry)
        member = measure.step_object[start]
        if method == OBJECTS:
            support += member != previous_object
        elif method == WINDOWS:
            after = time[previous_start] if member == previous_object else LONG_AGO
            support += windows_between(measure.counting, after, time[start], time[end_of(ids, entry)])
        else:
            support += start != previous_start
        previous_start, previous_object = start, member
    return support


@helper
def room_for_windows(ids: IdList, entries: int, limits: Limits, most_each: int) -> int:
    """A bound on the minimal windows of anything whose occurrences each hold one of these.

    Give each such window to the first minimal occurrence in it. Those of one occurrence differ in start and in end.
    """
    room, previous_start = 0, -1
    for entry in range(entries):
        start, end = start_of(ids, entry), end_of(ids, entry)
        starts = start - max(previous_start, limits.span_begin[end] - 1)
        room += max(0, min(starts, limits.span_end[start] - end + 1, most_each))
        previous_start = start
    return room


@helper
def points_around(
    ids: IdList,
    entries: int,
    limits: Limits,
    step_start: Ints,
    postings: Postings,
    items: Ints,
    method: int,
    cursors: Ints,
) -> tuple[int, int]:
    """Bounds on the DISTINCT or OVERLAPPING occurrences of a parallel episode, and on those of all that contain it.

    Each occurrence lies within one stretch of steps that the span can join to these minimal windows.
    """
    for at in range(len(items)):
        cursors[at] = postings.start[items[at] >> KIND_BITS]
    own = extended = entry = 0
    while entry < entries:
        first, last = limits.span_begin[end_of(ids, entry)], limits.span_end[start_of(ids, entry)]
        while entry < entries and limits.span_begin[end_of(ids, entry)] <= last:
            last, entry = limits.span_end[start_of(ids, entry)], entry + 1
        points = disjoint = step_start[last + 1] - step_start[first]
        covered = copies = 0
        for at in range(len(items)):
            copies += 1
            if at + 1 == len(items) or items[at + 1] != items[at]:
                list_end = postings.start[(items[at] >> KIND_BITS) + 1]
                before = skip_to(postings.step, cursors[at], list_end, first)
                cursors[at] = skip_to(postings.step, before, list_end, last + 1)
                disjoint, covered = min(disjoint, (cursors[at] - before) // copies), covered + cursors[at] - before
                copies = 0
        own += disjoint if method == DISTINCT else covered - len(items) + 1
        extended += disjoint if method == DISTINCT else points - len(items) + 1
    return own, extended
