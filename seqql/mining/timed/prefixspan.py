"""PrefixSpan over a timed automaton: a pattern's projection is all its partial matches, not only the first.

It pushes in the shape, gaps, spreads, the span's upper bound and `NO`. It counts objects, windows and minimal windows
itself. For the other methods, and wherever it leaves a limit out, it prunes on a bound and the recognizer counts.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from seqql.data.assembly import owners
from seqql.kernel import Flags, Ints, helper, in_place_kernel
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
    sort_numbers,
)
from seqql.mining.post_filter import PostFilter
from seqql.mining.reach import reach_of
from seqql.mining.relaxation import left_out_of_growth
from seqql.mining.search import UNBOUNDED, Found, Goal
from seqql.mining.timed.bounds import bounds_of, first_covered, last_reachable
from seqql.mining.timed.endings import Endings, endings_of, most_with_one_ending
from seqql.mining.timed.matches import FLAT_COLUMNS, LAST, SPREAD_COLUMNS, START, STATE, Ground, Shape, support_of, tidy
from seqql.mining.timed.sweep import BOUND, CURSOR, LAST_UNIT, MATCHES, Node, Tallies, clear, sweep
from seqql.mining.uniform import limits_of
from seqql.mining.viability import soonest_ends
from seqql.recognizer.problem import (
    ANCHOR,
    AT_LEAST,
    BASE,
    DISTINCT,
    GUARD,
    IGNORED,
    KIND,
    MINIMAL_WINDOWS,
    OBJECTS,
    OUTSIDER,
    PREVIOUS,
    TEST,
    WHOLE,
    WINDOWS,
    Problem,
)
from seqql.results.patterns.containment import Hierarchy
from seqql.results.patterns.store import KIND_BITS, SAME
from seqql.runtime import Run

POINTS_SO_FAR = pending.OWN_1  # the matches of a pending pattern and of its prefixes: no fewer than its points


class Outlook(NamedTuple):
    """What is known of a pattern beside its matches."""

    hierarchy: Hierarchy
    endings: Endings
    bound_is_support: bool  # every match is complete, and its object is a member


class Scratch(NamedTuple):
    tallies: Tallies
    seen: Ints  # a stamp for each step or event
    by_event: Ints  # a row of stamps, and a row of counts


def search(problem: Problem, goal: Goal, run: Run) -> Found:
    is_exact, has_outsiders = not left_out_of_growth(problem), OUTSIDER in problem.role
    ground, reach = _ground(problem, goal, is_exact), reach_of(problem, run)
    is_patient = _patient_states(problem) & ground.counts_itself
    step_back = onward = np.zeros(0, np.int32)
    if not is_exact or goal.keeps_sites or (problem.has_spread and problem.counting.method == MINIMAL_WINDOWS):
        limits = limits_of(problem, run)
        step_back, onward = limits.step_back(), limits.onward(min(goal.max_size, goal.max_length))
    soonest_end = soonest_ends(problem, reach, run)
    shape = Shape(problem.automaton, problem.terms, reach, soonest_end, is_patient, step_back, onward)
    all_complete = bool(problem.automaton.accepting[1:].all()) and not len(ground.may_end)
    outlook = Outlook(
        problem.hierarchy,
        endings_of(problem),
        bound_is_support=problem.counting.method in (OBJECTS, WINDOWS) and all_complete and not has_outsiders,
    )
    first_steps = problem.sequences.object_start[:-1][problem.role != IGNORED]
    frame = np.repeat(first_steps[::-1], ground.columns)
    frame[STATE :: ground.columns] = 0
    root = np.zeros(pending.PENDING_COLUMNS, np.int64)
    root[[pending.SUPPORT, pending.END]] = UNBOUNDED, len(frame)

    def new_kernel() -> Advance:
        items, steps = problem.event_count << KIND_BITS, len(problem.step_object)
        tallies = Tallies(
            tally=np.zeros((items, 4), np.int64),
            items=np.empty(items + 1, np.int64),
            cover=np.zeros((len(problem.automaton.moves), 5), np.int64),
        )
        seen = np.zeros(max(problem.event_count, steps * (problem.counting.method == MINIMAL_WINDOWS)), np.int64)
        scratch = Scratch(tallies, seen, by_event=np.zeros((2, problem.event_count), np.int64))
        return partial(_advance, goal, ground, shape, outlook, scratch)

    post_filter = None if is_exact else PostFilter(problem, goal, run, has_outsiders)
    return depth_first(new_kernel, root, frame, Walk(problem, goal, run, post_filter))


def _ground(problem: Problem, goal: Goal, is_exact: bool) -> Ground:
    step_start, event = problem.sequences.step_start, problem.sequences.event
    timing, method = problem.timing, problem.counting.method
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
    has_upper_span = ((timing.rules[:, BASE] == WHOLE) & (timing.rules[:, TEST] != AT_LEAST)).any()
    return Ground(
        step_start=step_start,
        point_step=point_step,
        event=event,
        original_point=kept,
        step_object=problem.step_object,
        role=problem.role,
        window_time=timing.clocks[problem.counting.clock],
        may_start=may_start,
        may_end=may_end,
        counting=problem.counting,
        columns=SPREAD_COLUMNS if problem.has_spread else FLAT_COLUMNS,
        has_sets=goal.max_width > 1 and problem.has_sets,
        keeps_start=method == MINIMAL_WINDOWS or bool(has_upper_span),
        counts_itself=method in (OBJECTS, WINDOWS) or (method == MINIMAL_WINDOWS and is_exact),
    )


def _patient_states(problem: Problem) -> Flags:
    """The states from which no move has a deadline of its own, and in which any step may end an occurrence."""
    automaton, rules = problem.automaton, problem.timing.rules
    is_deadline = np.isin(rules[:, BASE], (PREVIOUS, ANCHOR)) & (rules[:, TEST] != AT_LEAST)
    hurried_moves = (automaton.guards & is_deadline).any(axis=1)[automaton.moves[:, GUARD]]
    is_patient = ~automaton.accepting if len(problem.timing.may_end) else np.ones_like(automaton.accepting)
    is_patient[owners(automaton.first_move)[hurried_moves & (automaton.moves[:, KIND] != SAME)]] = False
    return is_patient & (not problem.has_spread)


@in_place_kernel
def _advance(goal: Goal, ground: Ground, shape: Shape, outlook: Outlook, scratch: Scratch, frontier: Frontier) -> None:
    stack, registers, path, tallies = frontier.stack, frontier.registers, frontier.path, scratch.tallies
    popped = 0
    while may_go_on(frontier, popped):
        popped += 1
        top = registers[pending.STACKED] - 1
        length, begin, points_so_far = stack[top, pending.LENGTH], stack[top, pending.BEGIN], stack[top, POINTS_SO_FAR]
        is_shared = length == registers[pending.SHARED_LENGTH]
        matches = frontier.shared if is_shared else frontier.arena
        frame = 0 if is_shared else stack[top, pending.FRAME_END]
        end = stack[top, pending.END] = tidy(matches, begin, stack[top, pending.END], ground.columns)
        enter(frontier, length, stack[top, pending.ITEM])
        node = Node(matches, begin, end, length, ground.has_sets and path[length, pending.LAST_WIDTH] < goal.max_width)
        most, bound = _bounds(ground, shape, outlook, scratch, frontier, node, stack[top, pending.SUPPORT])

        extensions = size = 0
        if length < goal.max_length and bound >= needed_support(goal, length + 1):
            tallied = sweep(ground, shape, tallies, frontier, node, False)
            for item in tallies.items[:tallied]:
                is_frequent = tallies.tally[item, BOUND] >= needed_support(goal, length + 1)
                if is_frequent and may_extend(path, goal, outlook.hierarchy, length, item):
                    tallies.items[extensions] = item
                    extensions += 1
                    size += tallies.tally[item, MATCHES] * ground.columns
                else:
                    clear(tallies.tally, item)
            if not has_room(frontier, frame + size, extensions):
                for item in tallies.items[:extensions]:
                    clear(tallies.tally, item)
                return
            path[length + 1, pending.CANDIDATES] += tallied
            path[length + 1, pending.FREQUENT] += extensions

        registers[pending.STACKED] = top
        if length and most >= needed_support(goal, length):
            support, other_support = most, 0
            if not outlook.bound_is_support:
                support, other_support = support_of(ground, shape.automaton.accepting, matches, begin, end, True)
            if not ground.counts_itself:
                support = min(most, points_so_far) if support + other_support else 0
            if record(frontier, goal, length, support, other_support):
                _add_sites(ground, shape, frontier, node)
        if extensions:
            _push_extensions(ground, shape, tallies, frontier, node, extensions, frame, bound, points_so_far)


@helper
def _bounds(
    ground: Ground, shape: Shape, outlook: Outlook, scratch: Scratch, frontier: Frontier, node: Node, known: int
) -> tuple[int, int]:
    """Bounds on the pattern's own support, and on that of all that follows from it."""
    matches, begin, end, length, _ = node
    stamp = frontier.registers[pending.STAMP] = frontier.registers[pending.STAMP] + 1
    own = extended = known
    if length and ground.counting.method != OBJECTS:
        own, extended = bounds_of(ground, shape, frontier.path, length, matches, begin, end, scratch.seen, stamp)
    elif length and len(outlook.endings.start):
        own = extended = most_with_one_ending(outlook.endings, ground, matches, begin, end, scratch.by_event, stamp)
    return min(known, own), min(known, extended)


@helper
def _push_extensions(
    ground: Ground,
    shape: Shape,
    tallies: Tallies,
    frontier: Frontier,
    node: Node,
    extensions: int,
    frame: int,
    bound: int,
    points_so_far: int,
) -> None:
    """Write the matches of the items that are still tallied, from `frame` on."""
    tally, items, free = tallies.tally, tallies.items[:extensions], frame
    sort_numbers(items, extensions)
    for item in items:
        tally[item, CURSOR], tally[item, LAST_UNIT] = free, 0
        free += tally[item, MATCHES] * ground.columns
    sweep(ground, shape, tallies, frontier, node, True)
    begin = free
    for at in range(extensions - 1, -1, -1):
        item = items[at]
        begin -= tally[item, MATCHES] * ground.columns
        row = push(frontier, node.length + 1, item, min(bound, tally[item, BOUND]), begin, tally[item, CURSOR], free)
        frontier.stack[row, POINTS_SO_FAR] = points_so_far + tally[item, MATCHES]
        clear(tally, item)


@helper
def _add_sites(ground: Ground, shape: Shape, frontier: Frontier, node: Node) -> None:
    """A match stands for those with an earlier start and, in a patient state, for those with a later end."""
    for at in range(node.end - ground.columns, node.begin - 1, -ground.columns):
        state, last = node.matches[at + STATE], node.matches[at + LAST] + 0
        if shape.automaton.accepting[state]:
            end = last_reachable(ground, shape, node.matches[at + START], last) if shape.is_patient[state] else last
            add_site(frontier, first_covered(ground, shape, frontier.path[node.length, pending.SIZE], last), end)
