"""PrefixSpan without timing limits: it counts objects, and projects on the first match alone."""

from __future__ import annotations

from functools import partial

import numpy as np

from seqql.kernel import Flags, Ints, helper, in_place_kernel
from seqql.mining.depth_first import Advance, Walk, depth_first
from seqql.mining.frontier import (
    BEGIN,
    CANDIDATES,
    END,
    FRAME_END,
    FREQUENT,
    ITEM,
    LENGTH,
    OWN_1,
    OWN_2,
    OWN_3,
    PENDING_COLUMNS,
    SHAPE_STATE,
    SHARED_LENGTH,
    STACKED,
    SUPPORT,
    Frontier,
    enter,
    has_room,
    may_extend,
    may_go_on,
    needed_support,
    push,
    record,
)
from seqql.mining.search import CLOSED, EVERY, MAXIMAL, UNBOUNDED, Found, Goal
from seqql.mining.spelling import DEAD, START
from seqql.mining.untimed.absorption import is_absorbed
from seqql.mining.untimed.shape_table import ShapeTable, class_bit, shape_table, state_after
from seqql.mining.untimed.suffixes import (
    HEADER,
    MATCH,
    MOST_BITS,
    ROW,
    ROW_END,
    WEIGHT,
    Scratch,
    count_by_bits,
    count_extensions,
    has_bits,
    list_candidates,
    open_frame,
    outsiders,
    project,
)
from seqql.mining.untimed.whole_objects import is_every_object_frequent, whole_objects
from seqql.mining.viability import viable_points
from seqql.recognizer.problem import IGNORED, OUTSIDER, Problem
from seqql.results.patterns.containment import Hierarchy
from seqql.results.patterns.store import KIND_BITS, KIND_MASK, NEXT, SAME, SPLIT
from seqql.runtime import Run

SYMBOL, FIRST_SYMBOL, SYMBOLS = OWN_1, OWN_2, OWN_3  # a pending pattern's symbol, and its frame's list of them


def search(problem: Problem, goal: Goal, run: Run) -> Found:
    if is_every_object_frequent(problem, goal):
        return whole_objects(problem)
    frame, root, has_sets = _first_frame(problem, viable_points(problem, run))
    shape = shape_table(problem)
    assert shape, "the planner sends other shapes to the timed search"
    has_outsiders = bool((problem.role == OUTSIDER).any())

    def new_kernel() -> Advance:
        extensions, objects = 4 * problem.event_count + 2, len(problem.role)
        tally, seen = np.zeros((2, extensions), np.int64)
        entry, chosen, cursor = np.zeros((3, extensions), np.uint32)
        row_by_hash, by_match = np.empty(4 * objects + 4, np.uint32), np.empty((3, objects), np.uint32)
        joining = np.zeros(MOST_BITS, np.int64)
        scratch = Scratch(tally, seen, entry, chosen, cursor, row_by_hash, by_match[:2], by_match[2], joining)
        return partial(_advance, goal, problem.hierarchy, shape, has_sets, has_outsiders, scratch)

    # Merged rows do not say which objects they stand for.
    return depth_first(new_kernel, root, frame, Walk(problem, goal._replace(keeps_sites=False), run))


def _first_frame(problem: Problem, usable: Flags | None) -> tuple[Ints, Ints, bool]:
    """The data as the frame of the empty pattern, in which each event is a symbol."""
    object_start, step_start, _, event = problem.sequences
    if usable is not None:
        step_start, event = np.append(0, np.cumsum(usable))[step_start], event[usable]
    objects = np.flatnonzero(problem.role != IGNORED)
    point_start = step_start[object_start].astype(np.int64)
    first_match = problem.event_count
    first_row = first_match + MATCH * len(objects)
    first_entry = first_row + HEADER * len(objects) + 1
    frame = np.empty(first_entry + len(event), np.uint32)
    frame[:first_match] = np.arange(problem.event_count) << KIND_BITS | NEXT
    # Only here do the headers stand apart from the entries: nothing looks back from the empty pattern's matches.
    matches, headers = (
        frame[first_match:first_row].reshape(-1, MATCH),
        frame[first_row : first_entry - 1].reshape(-1, 2),
    )
    matches[:, 0], matches[:, ROW] = first_entry + point_start[objects], first_row + HEADER * np.arange(len(objects))
    headers[:, WEIGHT], headers[:, ROW_END] = (
        2 + (problem.role[objects] == OUTSIDER),
        first_entry + point_start[objects + 1],
    )
    has_sets = bool(np.diff(step_start).max(initial=0) > 1)  # among the usable points
    entries = frame[first_entry:]
    np.left_shift(event.view(np.uint32), 1, out=entries)
    frame[first_entry - 1] = 1
    if has_sets:
        frame[first_entry - 1 :][step_start] |= 1
    else:
        entries |= 1
    root = np.zeros(PENDING_COLUMNS, np.int64)
    root[[BEGIN, END, SYMBOL, SYMBOLS]] = first_match, first_row, -1, problem.event_count
    return frame, root, has_sets


@in_place_kernel
def _advance(
    goal: Goal,
    hierarchy: Hierarchy,
    shape: ShapeTable,
    has_sets: bool,
    has_outsiders: bool,
    scratch: Scratch,
    frontier: Frontier,
) -> None:
    stack, registers, arena, path = frontier.stack, frontier.registers, frontier.arena, frontier.path
    may_widen = has_sets and goal.max_width == UNBOUNDED and len(hierarchy.ancestors) == 0
    popped = 0
    while may_go_on(frontier, popped):
        popped += 1
        top = registers[STACKED] - 1
        length, item, support, symbol = stack[top, LENGTH], stack[top, ITEM], stack[top, SUPPORT], stack[top, SYMBOL]
        begin, end, first_symbol = stack[top, BEGIN], stack[top, END], stack[top, FIRST_SYMBOL]
        is_shared = length == registers[SHARED_LENGTH]
        source = frontier.shared if is_shared else arena
        frame = 0 if is_shared else stack[top, FRAME_END]
        enter(frontier, length, item)
        state = path[length, SHAPE_STATE] = state_after(shape, path[length - 1, SHAPE_STATE], item) if length else START
        may_prune = goal.condense != EVERY and length > 0
        if may_prune and is_absorbed(source, begin, end, item, symbol, may_widen, scratch.seen, registers):
            registers[STACKED] = top
            continue

        entries = extensions = matches = best = classes = 0
        if length < goal.max_length and shape.useful[state]:
            if length and has_bits(stack[top, SYMBOLS], has_sets):
                entries = count_by_bits(source, begin, end, stack[top, SYMBOLS], has_sets, scratch)
            else:
                entries = count_extensions(source, begin, end, symbol, has_sets, scratch, registers)
            candidates = list_candidates(source, begin, end, stack[top, SYMBOLS], entries, scratch)
            for at in range(candidates):
                extension = scratch.chosen[at]
                objects, base = scratch.tally[extension] >> 32, source[first_symbol + (extension >> 1)]
                if (
                    objects >= needed_support(goal, length + 1)
                    and (extension & 1 == SAME or base & KIND_MASK == NEXT)
                    and class_bit(shape, base) & shape.useful[state]
                    and may_extend(path, goal, hierarchy, length, base & ~KIND_MASK | extension & 1)
                ):
                    scratch.chosen[extensions] = extension
                    extensions += 1
                    matches += (scratch.tally[extension] & 0xFFFFFFFF) + 1
                    best, classes = max(best, objects), classes | class_bit(shape, base)
                else:
                    scratch.tally[extension] = 0
            is_hopeless = shape.required[state] & ~classes
            frame_end = (
                frame + extensions + MATCH * matches + (end - begin) // MATCH * HEADER + (1 + has_sets) * entries + 1
            )
            if is_hopeless or (extensions and not has_room(frontier, frame_end, 2 * extensions)):
                for at in range(extensions):
                    scratch.tally[scratch.chosen[at]] = 0
                if not is_hopeless:
                    return
                extensions = 0
            path[length + 1, CANDIDATES] += candidates
            path[length + 1, FREQUENT] += extensions

        registers[STACKED] = top
        is_contained = (goal.condense == CLOSED and best == support) or (goal.condense == MAXIMAL and extensions > 0)
        if shape.accepting[state] and not is_contained:
            record(frontier, goal, length, support, outsiders(source, begin, end) if has_outsiders else 0)
        if extensions:
            frame_end = first_row = open_frame(source, first_symbol, extensions, arena, frame, scratch)
            if length + 1 < goal.max_length or has_outsiders:
                frame_end = project(
                    source, begin, end, symbol, has_sets, arena, first_row, extensions, scratch, registers
                )
            _push_extensions(frontier, shape, scratch, length, extensions, frame, first_row, frame_end)


@helper
def _push_extensions(
    frontier: Frontier,
    shape: ShapeTable,
    scratch: Scratch,
    length: int,
    extensions: int,
    frame: int,
    end: int,
    frame_end: int,
) -> None:
    """Push the new frame's symbols that the shape lets come next. Their lists of matches run up to `end`."""
    stack, state = frontier.stack, frontier.path[length, SHAPE_STATE]
    for new in range(extensions - 1, -1, -1):
        extension = scratch.chosen[new]
        objects, rows = scratch.tally[extension] >> 32, scratch.tally[extension] & 0xFFFFFFFF
        end -= MATCH * (rows + 1)
        for kind in range(SPLIT if extension & 1 else SAME, SAME if extension & 1 else -1, -1):
            item = frontier.arena[frame + new] & ~KIND_MASK | kind
            if state_after(shape, state, item) != DEAD:
                row = push(frontier, length + 1, item, objects, end, scratch.cursor[new], frame_end)
                stack[row, SYMBOL], stack[row, FIRST_SYMBOL], stack[row, SYMBOLS] = new, frame, extensions
        scratch.tally[extension] = scratch.entry[extension] = 0
