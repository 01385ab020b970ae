"""PrefixSpan over a timed automaton: a pattern's projection is all its partial matches, not only the first.

It pushes in the shape, gaps, spreads, the span's upper bound and `NO`. It counts objects, windows and minimal windows
itself. For the other methods, and wherever it leaves a limit out, it prunes on a bound and the recognizer counts.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints, helper, in_place_kernel
from seqql.mining import frontier as pending
from seqql.mining.depth_first import Advance, depth_first
from seqql.mining.endings import Endings, endings_of, most_with_one_ending
from seqql.mining.frontier import Frontier, add_site, enter, has_room, may_extend, may_go_on, needed_support, push, record
from seqql.mining.matches import (
    ANCHOR_STEP,
    CEILING_STEP,
    FIRST,
    FLAT_COLUMNS,
    FLOOR_STEP,
    LAST,
    SPREAD_COLUMNS,
    START,
    STATE,
    Ground,
    counts_itself,
    distinct_starts,
    points_nearby,
    support_of,
    tidy,
)
from seqql.mining.post_filter import PostFilter
from seqql.mining.reach import CEILING, EARLIEST, FLOOR, HORIZON, LATEST, SPAN_BEGIN, SPAN_END, Reach, reach_of
from seqql.mining.relaxation import left_out_of_growth
from seqql.mining.search import UNBOUNDED, Found, Goal
from seqql.mining.uniform import limits_of
from seqql.mining.viability import soonest_ends
from seqql.recognizer.problem import (
    ANY_TERM,
    BASE,
    DISTINCT,
    GUARD,
    IGNORED,
    KIND,
    MINIMAL_WINDOWS,
    OBJECTS,
    OUTSIDER,
    TARGET,
    TERM,
    WHOLE,
    WINDOWS,
    Automaton,
    Problem,
    Terms,
    fits,
    permits,
)
from seqql.results.patterns.containment import Hierarchy
from seqql.results.patterns.store import KIND_BITS, SAME
from seqql.runtime import Run

POINTS_SO_FAR = pending.OWN_1  # the matches of a pending pattern and of its prefixes: no fewer than its points
STAMP, FROM, TO, COVER_START, COVER_ANCHOR = range(5)  # the range that a move has just covered, and from which match
MATCHES, OBJECT_COUNT, LAST_OBJECT, CURSOR = range(4)  # the columns of a tally


class Scratch(NamedTuple):
    tally: Ints  # [item, column]
    items: Ints  # those with a tally
    cover: Ints  # [move, column]
    step_stamp: Ints
    by_event: Ints  # a row of stamps, and a row of counts


class Shape(NamedTuple):
    automaton: Automaton
    terms: Terms
    reach: Reach
    soonest_end: Ints
    endings: Endings
    step_back: Ints  # the first step of the element before one that ends here, or of that element itself


def search(problem: Problem, goal: Goal, run: Run) -> Found:
    reach = reach_of(problem, run)
    ground = _ground(problem, goal)
    step_back = reach.table[0, :0] if ground.is_exact else limits_of(problem, run).step_back()
    soonest_end = soonest_ends(problem, reach, run)
    shape = Shape(problem.automaton, problem.terms, reach, soonest_end, endings_of(problem), step_back)
    first_steps = problem.sequences.object_start[:-1][problem.role != IGNORED]
    frame = np.repeat(first_steps[::-1], ground.columns)
    frame[STATE :: ground.columns] = 0
    root = np.zeros(pending.PENDING_COLUMNS, np.int64)
    root[[pending.SUPPORT, pending.END]] = UNBOUNDED, len(frame)

    def new_kernel() -> Advance:
        items = problem.event_count << KIND_BITS
        scratch = Scratch(
            tally=np.zeros((items, 4), np.int64),
            items=np.empty(items + 1, np.int64),
            cover=np.zeros((len(problem.automaton.moves), 5), np.int64),
            step_stamp=np.zeros(len(problem.step_object) * (problem.counting.method == MINIMAL_WINDOWS), np.int64),
            by_event=np.zeros((2, problem.event_count), np.int64),
        )
        return partial(_advance, goal, problem.hierarchy, ground, shape, scratch)

    post_filter = None if ground.is_exact else PostFilter(problem, goal, run, OUTSIDER in problem.role)
    return depth_first(new_kernel, root, frame, goal, problem.longest_object, run, post_filter)


def _ground(problem: Problem, goal: Goal) -> Ground:
    step_start, event, timing, method = (
        problem.sequences.step_start,
        problem.sequences.event,
        problem.timing,
        problem.counting.method,
    )
    usable = np.ones(len(event), np.bool_) if problem.usable is None else problem.usable
    if method in (OBJECTS, DISTINCT):
        usable = usable & (np.bincount(event, minlength=problem.event_count) >= goal.min_support)[event]
    point_step, kept = problem.point_step, np.zeros(0, np.int64)
    if not usable.all():
        kept = np.flatnonzero(usable)
        step_start = np.append(0, np.cumsum(usable)).astype(np.int32)[step_start]
        point_step, event = point_step[kept], event[kept]
    # With a spread, an element's first and last steps are not known until it is complete.
    may_start, may_end = (mask[: 0 if problem.has_spread else None] for mask in (timing.may_start, timing.may_end))
    return Ground(
        *(step_start, point_step, event, kept, problem.step_object, problem.role),
        *(timing.clocks[problem.counting.clock], may_start, may_end, problem.counting),
        columns=SPREAD_COLUMNS if problem.has_spread else FLAT_COLUMNS,
        keeps_start=method == MINIMAL_WINDOWS or bool((timing.rules[:, BASE] == WHOLE).any()),
        is_exact=not left_out_of_growth(problem),
    )


@in_place_kernel
def _advance(
    goal: Goal, hierarchy: Hierarchy, ground: Ground, shape: Shape, scratch: Scratch, frontier: Frontier
) -> None:
    stack, registers, path, tally = frontier.stack, frontier.registers, frontier.path, scratch.tally
    method, accepting = ground.counting.method, shape.automaton.accepting
    popped = 0
    while may_go_on(frontier, popped):
        popped += 1
        top = registers[pending.STACKED] - 1
        length, item, bound = stack[top, pending.LENGTH], stack[top, pending.ITEM], stack[top, pending.SUPPORT]
        is_shared = length == registers[pending.SHARED_LENGTH]
        source = frontier.shared if is_shared else frontier.arena
        free = 0 if is_shared else stack[top, pending.FRAME_END]
        begin = stack[top, pending.BEGIN]
        end = stack[top, pending.END] = tidy(source, begin, stack[top, pending.END], ground.columns)
        points_so_far = stack[top, POINTS_SO_FAR]
        enter(frontier, length, item)
        most = bound
        if length and (method != OBJECTS or len(shape.endings.start)):
            registers[pending.STAMP] += 1
            stamp = registers[pending.STAMP]
            own, extended = _bounds(ground, shape, scratch, path, length, source, begin, end, stamp)
            bound = min(bound, extended)
            most = min(bound, own)
        needed = needed_support(goal, length + 1)

        extensions = tallied = size = 0
        if length < goal.max_length and bound >= needed:
            tallied = _sweep(ground, shape, scratch, frontier, goal, source, begin, end, length, item, False)
            for at in range(tallied):
                new = scratch.items[at]
                if _bound_of(ground, tally, new, bound) >= needed and may_extend(path, goal, hierarchy, length, new):
                    scratch.items[extensions] = new
                    extensions += 1
                    size += tally[new, MATCHES] * ground.columns
                else:
                    _clear(tally, new)
            if not has_room(frontier, free + size, extensions):
                for at in range(extensions):
                    _clear(tally, scratch.items[at])
                return
            path[length + 1, pending.CANDIDATES] += tallied
            path[length + 1, pending.FREQUENT] += extensions

        registers[pending.STACKED] = top
        if length and most >= needed_support(goal, length):
            support, other_support = support_of(ground, accepting, source, begin, end, True)
            if not counts_itself(ground):
                support = min(most, points_so_far) if support + other_support else 0
            if record(frontier, goal, length, support, other_support):
                _add_sites(ground, shape, frontier, path[length, pending.SIZE], source, begin, end)
        if extensions:
            pending.sort_numbers(scratch.items, extensions)
            frame_end = free + size
            for at in range(extensions - 1, -1, -1):
                new = scratch.items[at]
                tally[new, CURSOR] = free
                free += tally[new, MATCHES] * ground.columns
                row = push(
                    frontier, length + 1, new, _bound_of(ground, tally, new, bound), tally[new, CURSOR], free, frame_end
                )
                stack[row, POINTS_SO_FAR] = points_so_far + tally[new, MATCHES]
            _sweep(ground, shape, scratch, frontier, goal, source, begin, end, length, item, True)
            for at in range(extensions):
                _clear(tally, scratch.items[at])


@helper
def _bounds(
    ground: Ground,
    shape: Shape,
    scratch: Scratch,
    path: Ints,
    length: int,
    source: Ints,
    begin: int,
    end: int,
    stamp: int,
) -> tuple[int, int]:
    """What the matches say of the pattern's own support, and of that of all that follows from it."""
    method = ground.counting.method
    start_may_move = ground.columns != FLAT_COLUMNS and path[length, pending.SIZE] == 1
    if method == OBJECTS:
        bound = most_with_one_ending(shape.endings, ground, source, begin, end, scratch.by_event, stamp)
        return bound, bound
    if method == WINDOWS:
        bound = support_of(ground, shape.automaton.accepting, source, begin, end, False)[0]
        return bound, bound
    if counts_itself(ground) and not start_may_move:
        bound = distinct_starts(ground, source, begin, end, scratch.step_stamp, stamp)
        return bound, bound
    for prefix in range(1, length + 1):
        scratch.by_event[0, path[prefix, pending.LAST_ITEM] >> KIND_BITS] = stamp
    covered, later = points_nearby(ground, shape.reach.table, source, begin, end, scratch.by_event[0], stamp)
    if method == DISTINCT:
        return covered // length, covered // length
    # A minimal window is known by its first point, and an overlapping occurrence by any new one.
    return covered, covered + later * (start_may_move or method != MINIMAL_WINDOWS)


@helper
def _add_sites(ground: Ground, shape: Shape, frontier: Frontier, size: int, source: Ints, begin: int, end: int) -> None:
    """A match keeps only its latest start, so its site reaches back as far as the limits allow."""
    for at in range(end - ground.columns, begin - 1, -ground.columns):
        if shape.automaton.accepting[source[at + STATE]]:
            first = last = source[at + LAST] + 0
            for _ in range(size - (ground.columns == FLAT_COLUMNS)):
                first = shape.step_back[first]
            add_site(frontier, max(first, shape.reach.table[SPAN_BEGIN, last]), last)


@helper
def _bound_of(ground: Ground, tally: Ints, item: int, parent_bound: int) -> int:
    """What the tally alone says of the support of an extension, and of all that follows from it."""
    if ground.counting.method == OBJECTS or tally[item, OBJECT_COUNT] == 0:
        return tally[item, OBJECT_COUNT]
    return min(parent_bound, tally[item, MATCHES]) if ground.counting.method == DISTINCT else parent_bound


@helper
def _clear(tally: Ints, item: int) -> None:
    tally[item, MATCHES] = tally[item, OBJECT_COUNT] = tally[item, LAST_OBJECT] = 0


@helper
def _sweep(
    ground: Ground,
    shape: Shape,
    scratch: Scratch,
    frontier: Frontier,
    goal: Goal,
    source: Ints,
    begin: int,
    end: int,
    length: int,
    item: int,
    writes: bool,
) -> int:
    """Take every move from every match. Tally the new matches by item, or write those of the items still tallied."""
    automaton, table, rows = shape.automaton, shape.reach.table, shape.reach.row
    moves, tally, cover, arena = automaton.moves, scratch.tally, scratch.cover, frontier.arena
    is_flat, tallied = ground.columns == FLAT_COLUMNS, 0
    may_widen = frontier.path[length, pending.LAST_WIDTH] < goal.max_width
    stamp = frontier.registers[pending.STAMP] = frontier.registers[pending.STAMP] + 1
    for at in range(begin, end, ground.columns):
        last, state, start = source[at + LAST], source[at + STATE], source[at + START]
        first = last if is_flat else source[at + FIRST]
        member = ground.step_object[last] + 1
        is_member = ground.role[member - 1] != OUTSIDER
        for move in range(automaton.first_move[state], automaton.first_move[state + 1]):
            kind, term, target, guard = moves[move, KIND], moves[move, TERM], moves[move, TARGET], moves[move, GUARD]
            anchor = source[at + ANCHOR_STEP] if automaton.holds_anchor[state] else first
            least_event = 0
            if kind == SAME:
                if not may_widen:
                    continue
                floor, ceiling = (last, last) if is_flat else (source[at + FLOOR_STEP], source[at + CEILING_STEP])
                top, least_event = ceiling, (item >> KIND_BITS) + 1
            else:
                floor = table[rows[guard, EARLIEST], last]
                ceiling = min(table[rows[guard, LATEST], first], table[rows[guard, HORIZON], anchor])
                if length and ground.keeps_start:
                    ceiling = min(ceiling, table[SPAN_END, start])
                top = ceiling
            if floor > ceiling:
                continue
            if not automaton.holds_anchor[target]:
                anchor = 0
            if kind != SAME and length:
                # A later match has given this move the steps from FROM on, with a start and an anchor no worse.
                is_no_better = start <= cover[move, COVER_START] and anchor <= cover[move, COVER_ANCHOR]
                if cover[move, STAMP] == stamp and is_no_better and ceiling <= cover[move, TO]:
                    top = min(top, cover[move, FROM] - 1)
                cover[move, STAMP], cover[move, TO] = stamp, ceiling
                cover[move, COVER_START], cover[move, COVER_ANCHOR] = start, anchor
                cover[move, FROM] = floor if is_flat else max(floor, table[rows[guard, CEILING], floor - 1] + 1)
            for point in range(ground.step_start[top + 1] - 1, ground.step_start[floor] - 1, -1):
                event = ground.event[point]
                new = event << KIND_BITS | kind
                if event < least_event or (writes and tally[new, MATCHES] == 0):
                    continue
                if term != ANY_TERM:
                    original = ground.original_point[point] if len(ground.original_point) else point
                    if not fits(shape.terms, term, event, original):
                        continue
                step = ground.point_step[point]
                if length == 0 and not permits(ground.may_start, step):
                    continue
                new_start = 0 if not ground.keeps_start else min(start, step) if length else step
                if len(shape.soonest_end):
                    deadline = table[SPAN_END, new_start if ground.keeps_start else step]
                    if shape.soonest_end[step, target] > deadline:
                        continue
                if not writes:
                    scratch.items[tallied] = new
                    tallied += tally[new, MATCHES] == 0
                    tally[new, MATCHES] += 1
                    tally[new, OBJECT_COUNT] += is_member & (tally[new, LAST_OBJECT] != member)
                    tally[new, LAST_OBJECT] = member
                    continue
                to = tally[new, CURSOR]
                tally[new, CURSOR] = to + ground.columns
                arena[to + LAST] = max(last, step) if kind == SAME else step
                arena[to + STATE], arena[to + START], arena[to + ANCHOR_STEP] = target, new_start, anchor
                if not is_flat:
                    arena[to + FIRST] = min(first, step) if kind == SAME else step
                    arena[to + FLOOR_STEP] = max(floor, table[rows[guard, FLOOR], step])
                    arena[to + CEILING_STEP] = min(ceiling, table[rows[guard, CEILING], step])
    return tallied
