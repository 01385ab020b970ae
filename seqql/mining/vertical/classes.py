"""A depth-first walk over equivalence classes: the patterns that differ only in their last item, with their id-lists.

A class is one frame: its members' last items, where each one's id-list begins, and the lists, ends before starts.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints, helper, in_place_kernel, int64
from seqql.mining import frontier as pending
from seqql.mining.depth_first import Advance, Walk, depth_first
from seqql.mining.frontier import (
    Frontier,
    add_site,
    enter,
    has_room,
    may_extend,
    may_go_on,
    needed_support,
    push,
    record,
)
from seqql.mining.post_filter import PostFilter
from seqql.mining.search import UNBOUNDED, Crowded, Found, Goal
from seqql.mining.uniform import Limits, countable, has_splits, narrowed, with_splits
from seqql.mining.vertical.idlists import (
    IdList,
    Measure,
    end_of,
    join_beside,
    join_later,
    join_unordered,
    points_around,
    room_for_windows,
    start_of,
    support_of,
)
from seqql.mining.vertical.pairs import Pairs, pairs_of
from seqql.mining.vertical.rarest_first import RarestFirst
from seqql.recognizer.cursors import skip_to
from seqql.recognizer.postings import Postings, postings_of
from seqql.recognizer.problem import DISTINCT, MINIMAL_WINDOWS, OVERLAPPING, WINDOWS, Problem
from seqql.results.patterns.containment import Hierarchy
from seqql.results.patterns.store import KIND_BITS, KIND_MASK, NEXT, SAME
from seqql.runtime import Run

ITEMS, MEMBERS, LIST_OFFSETS = pending.OWN_1, pending.OWN_2, pending.OWN_3  # of a pending pattern's class


class Growth(NamedTuple):
    """How a class is made from a member of the one before."""

    skips_are_frequent: bool  # P -> y is at least as frequent as P -> x -> y, so y must be in the class of x
    joins_siblings: bool  # a sibling's list has every step that its event can take; if not, the event's own is used
    is_exact: bool
    only_minimal: bool = False
    is_parallel: bool = False


class Vertical(NamedTuple):
    step_start: Ints
    postings: Postings
    singles: Ints  # the items that may start a pattern
    pairs: Pairs
    limits: Limits
    measure: Measure
    hierarchy: Hierarchy


class Scratch(NamedTuple):
    joined: Ints
    candidates: Ints  # rows of (item, its sibling's index or -1)
    supports: Ints
    cursors: Ints  # by item of the path


def walk_classes(problem: Problem, goal: Goal, limits: Limits, growth: Growth, run: Run) -> Found:
    members = countable(problem)
    goal = narrowed(members, goal)
    post_filter = None if growth.is_exact or has_splits(problem.automaton) else PostFilter(problem, goal, run, False)
    if not growth.is_parallel:
        return with_splits(problem, _walk(members, goal, limits, growth, run, post_filter))
    ranked = RarestFirst(members)
    if post_filter:
        post_filter.restored = ranked.restored
    found = _walk(ranked.problem, goal, limits, growth, run, post_filter)
    episodes = ranked.restored(found.patterns)
    return replace(found, patterns=episodes).take(episodes.dictionary_order())


def _walk(
    problem: Problem, goal: Goal, limits: Limits, growth: Growth, run: Run, post_filter: PostFilter | None
) -> Found:
    postings, counting = postings_of(problem), problem.counting
    points = np.diff(postings.start)
    # Each point ends at most one minimal window of a plain serial episode, and is in few windows.
    most_per_point = max(counting.window, 0) // counting.stride + 1 if counting.method == WINDOWS else 1
    needed = -(-goal.min_support // most_per_point)
    if counting.method == OVERLAPPING or (
        counting.method == MINIMAL_WINDOWS and (growth.is_parallel or not growth.is_exact)
    ):
        needed = 1
    events = np.flatnonzero(points >= needed)
    pairs = pairs_of(problem, limits, events[: None if goal.max_length > 1 else 0], needed, goal.max_width > 1, run)
    measure = Measure(counting, problem.step_object, problem.timing.clocks[counting.clock])
    singles = (events << KIND_BITS | NEXT).astype(np.int32)
    vertical = Vertical(problem.sequences.step_start, postings, singles, pairs, limits, measure, problem.hierarchy)
    longest_list = len(problem.step_object) if growth.is_parallel else int(points.max(initial=0))
    most = max(len(singles), int(np.diff(pairs.start).max(initial=0)))

    def new_kernel() -> Advance:
        scratch = Scratch(
            joined=np.empty(2 * longest_list, np.int32),
            candidates=np.empty((most, 2), np.int64),
            supports=np.empty(most, np.int64),
            cursors=np.empty(goal.max_length + 1, np.int64),
        )
        return partial(_advance, goal, growth, vertical, scratch)

    root = np.zeros(pending.PENDING_COLUMNS, np.int64)
    try:
        found = depth_first(new_kernel, root, np.zeros(0, np.int32), Walk(problem, goal, run, post_filter))
    except Crowded:
        raise Crowded from None  # what it found first need not come first
    return replace(found, other_support=None)


@in_place_kernel
def _advance(goal: Goal, growth: Growth, vertical: Vertical, scratch: Scratch, frontier: Frontier) -> None:
    stack, registers, arena, path = frontier.stack, frontier.registers, frontier.arena, frontier.path
    joined = IdList(scratch.joined, 0, len(scratch.joined) // 2, 0)
    popped, limits = 0, vertical.limits
    while may_go_on(frontier, popped):
        popped += 1
        top = registers[pending.STACKED] - 1
        length, support = stack[top, pending.LENGTH], stack[top, pending.SUPPORT]
        is_shared = length == registers[pending.SHARED_LENGTH]
        source, frame = frontier.shared if is_shared else arena, 0 if is_shared else stack[top, pending.FRAME_END]
        enter(frontier, length, stack[top, pending.ITEM])
        candidates = _list_candidates(goal, growth, vertical, source, stack[top], path, scratch.candidates)

        members, list_offsets, free = 0, frame + candidates, frame + 2 * candidates + 1
        for candidate in range(candidates):
            item, sibling = scratch.candidates[candidate, 0], scratch.candidates[candidate, 1]
            entries = _join(growth, vertical, source, stack[top], path, item, sibling, joined)
            path[length + 1, pending.LAST_ITEM] = item
            new_support, bound = _support_and_bound(goal, growth, vertical, scratch, path, length + 1, joined, entries)
            if frontier.stop[0]:
                return
            if bound >= needed_support(goal, length + 1):
                if not has_room(frontier, free + 2 * entries, members + 1):
                    return
                for entry in range(entries):
                    arena[free + entry], arena[free + entries + entry] = end_of(joined, entry), start_of(joined, entry)
                arena[frame + members], scratch.supports[members] = item, new_support
                arena[list_offsets + members], arena[list_offsets + members + 1] = free, free + 2 * entries
                members, free = members + 1, free + 2 * entries
        path[length + 1, pending.CANDIDATES] += candidates
        path[length + 1, pending.FREQUENT] += members

        registers[pending.STACKED] = top
        if record(frontier, goal, length, support, 0):
            own = _list_at(source, stack[top, pending.BEGIN], stack[top, pending.END])
            for entry in range(own.entries):
                add_site(frontier, limits.span_begin[end_of(own, entry)], limits.span_end[start_of(own, entry)])
        for new in range(members - 1, -1, -1):
            begin, end = arena[list_offsets + new], arena[list_offsets + new + 1]
            row = push(frontier, length + 1, arena[frame + new], scratch.supports[new], begin, end, free)
            stack[row, ITEMS], stack[row, MEMBERS], stack[row, LIST_OFFSETS] = frame, members, list_offsets


@helper
def _list_candidates(
    goal: Goal, growth: Growth, vertical: Vertical, source: Ints, pattern: Ints, path: Ints, candidates: Ints
) -> int:
    """The items that make a frequent pair with the pattern's last event and, where they must, a sibling of it."""
    length, last_item, count = pattern[pending.LENGTH], pattern[pending.ITEM], 0
    if length == goal.max_length:
        return 0
    first_sibling, siblings_end, pairs = pattern[ITEMS], pattern[ITEMS] + pattern[MEMBERS], vertical.pairs
    items, begin, end = vertical.singles, 0, len(vertical.singles)
    if length:
        items, begin, end = pairs.item, pairs.start[last_item >> KIND_BITS], pairs.start[(last_item >> KIND_BITS) + 1]
    nearby = first_sibling
    for item in items[begin:end]:
        joins, sibling = item & KIND_MASK == SAME, -1
        if length and (joins or growth.skips_are_frequent or length == 1):
            nearby = skip_to(source, nearby, siblings_end, item & ~KIND_MASK)
            wanted = item | last_item & KIND_MASK if joins else item
            sibling = nearby + (nearby < siblings_end and source[nearby] < wanted)
            if sibling == siblings_end or source[sibling] != wanted:
                continue
            sibling -= first_sibling
        if may_extend(path, goal, vertical.hierarchy, length, item):
            candidates[count, 0], candidates[count, 1] = item, sibling
            count += 1
    return count


@helper
def _join(
    growth: Growth, vertical: Vertical, source: Ints, pattern: Ints, path: Ints, item: int, sibling: int, joined: IdList
) -> int:
    length, postings, limits = pattern[pending.LENGTH], vertical.postings, vertical.limits
    repeats = 0  # a parallel episode that has the event already joins the windows that hold it once more
    while growth.is_parallel and repeats < length and path[length - repeats, pending.LAST_ITEM] == item:
        repeats += 1
    begin, end = postings.start[item >> KIND_BITS], postings.start[(item >> KIND_BITS) + 1]
    partner = IdList(postings.step, begin + repeats, begin, end - begin - repeats)
    if growth.joins_siblings and sibling >= 0 and not repeats:
        offset = pattern[LIST_OFFSETS] + sibling
        partner = _list_at(source, int64(source[offset]), int64(source[offset + 1]))
    own = _list_at(source, pattern[pending.BEGIN], pattern[pending.END]) if length else partner
    if growth.is_parallel or length == 0:
        return join_unordered(own, partner, limits, joined)
    if item & KIND_MASK == SAME:
        return join_beside(own, partner, limits, joined)
    return join_later(own, partner, limits, growth.only_minimal, joined)


@helper
def _list_at(frame: Ints, begin: int, end: int) -> IdList:
    return IdList(frame, begin, (begin + end) // 2, (end - begin) // 2)


@helper
def _support_and_bound(
    goal: Goal, growth: Growth, vertical: Vertical, scratch: Scratch, path: Ints, length: int, ids: IdList, entries: int
) -> tuple[int, int]:
    """The bound holds for the pattern and for all that contain it. It stands in for a support that is not exact."""
    method = vertical.measure.counting.method
    if method in (DISTINCT, OVERLAPPING):
        items = path[1 : length + 1, pending.LAST_ITEM]
        return points_around(
            ids, entries, vertical.limits, vertical.step_start, vertical.postings, items, method, scratch.cursors
        )
    if method != MINIMAL_WINDOWS or (growth.is_exact and not growth.is_parallel):
        support = support_of(ids, entries, vertical.measure)
        return support, support
    # Of the minimal windows around one occurrence, each but one starts with a different one of the added items.
    room = room_for_windows(
        ids, entries, vertical.limits, goal.max_length - length + 1 if growth.is_exact else UNBOUNDED
    )
    return entries if growth.is_exact else room, room
