"""PrefixSpan without timing limits: counts objects, and projects on the first match alone.

A pattern's frame holds the suffixes that follow it, with only the extensions that are frequent there, renumbered as
symbols. Equal suffixes merge into one weighted row, so frames shrink fast. A frame is laid out as

    the item of each symbol | for each symbol, its first match in each row as (next entry, row) | the rows

and a row as `weight, end, entries...`. An entry is `symbol * 2 + ends_group`. A step gives a group of the events
that could start the next element, and then, if it holds the pattern's last element, a group of those that could
join that element. So the rest of any matched group joins the matched symbol, whichever kind it is.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints, helper, in_place_kernel
from seqql.mining.depth_first import Advance, depth_first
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
    SHARED_LENGTH,
    STACKED,
    STAMP,
    SUPPORT,
    Frontier,
    enter,
    has_room,
    may_extend,
    may_go_on,
    needed_support,
    push,
    record,
    sort_numbers,
)
from seqql.mining.search import CLOSED, EVERY, MAXIMAL, UNBOUNDED, Found, Goal
from seqql.recognizer.problem import IGNORED, OUTSIDER, Problem
from seqql.results.patterns.containment import Hierarchy
from seqql.results.patterns.store import KIND_BITS, KIND_MASK, NEXT, SAME
from seqql.runtime import Run

SYMBOL, FIRST_SYMBOL, SYMBOLS = OWN_1, OWN_2, OWN_3  # a pending pattern's symbol, and its frame's list of them
WEIGHT, ROW_END, HEADER = 0, 1, 2  # a weight is `objects * 2 + are_outsiders`


class Scratch(NamedTuple):
    """An extension is `symbol * 2 + kind`, with a symbol of the frame that is being read."""

    tally: Ints  # by extension: `objects << 32 | rows`
    seen: Ints  # by extension or symbol: the stamp of the last row that had it
    entry: Ints  # by extension: its entry in the frame that is being written, or 0
    chosen: Ints  # the frequent extensions
    cursor: Ints  # by new symbol: where its next match goes
    row_by_hash: Ints


def search(problem: Problem, goal: Goal, run: Run) -> Found:
    frame, root, has_sets = _first_frame(problem, goal)
    has_outsiders = bool((problem.role == OUTSIDER).any())

    def new_kernel() -> Advance:
        extensions = 4 * problem.event_count + 2
        scratch = Scratch(
            *(np.zeros(extensions, kind) for kind in (np.int64, np.int64, np.uint32, np.uint32, np.uint32)),
            np.empty(4 * len(problem.role) + 4, np.uint32),
        )
        return partial(_advance, goal, problem.hierarchy, has_sets, has_outsiders, scratch)

    return depth_first(new_kernel, root, frame, goal, problem.longest_object, run)


def _first_frame(problem: Problem, goal: Goal) -> tuple[Ints, Ints, bool]:
    """The data as the frame of the empty pattern, in which each event is a symbol."""
    object_start, step_start, _, event = problem.sequences
    if problem.usable is not None:
        step_start, event = np.append(0, np.cumsum(problem.usable))[step_start], event[problem.usable]
    objects = np.flatnonzero(problem.role != IGNORED)
    point_start = step_start[object_start].astype(np.int64)
    first_match = problem.event_count
    first_row = first_match + 2 * len(objects)
    first_entry = first_row + HEADER * len(objects) + 1
    frame = np.empty(first_entry + len(event), np.uint32)
    frame[:first_match] = np.arange(problem.event_count) << KIND_BITS | NEXT
    # Only here do the headers stand apart from the entries: nothing looks back from the empty pattern's matches.
    matches, headers = frame[first_match:first_row].reshape(-1, 2), frame[first_row : first_entry - 1].reshape(-1, 2)
    matches[:, 0], matches[:, 1] = first_entry + point_start[objects], first_row + HEADER * np.arange(len(objects))
    headers[:, WEIGHT], headers[:, ROW_END] = (
        2 + (problem.role[objects] == OUTSIDER),
        first_entry + point_start[objects + 1],
    )
    has_sets = bool(np.diff(step_start).max(initial=0) > 1)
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
    goal: Goal, hierarchy: Hierarchy, has_sets: bool, has_outsiders: bool, scratch: Scratch, frontier: Frontier
) -> None:
    stack, registers, arena = frontier.stack, frontier.registers, frontier.arena
    popped = 0
    while may_go_on(frontier, popped):
        popped += 1
        top = registers[STACKED] - 1
        length, support, symbol = stack[top, LENGTH], stack[top, SUPPORT], stack[top, SYMBOL]
        begin, end, first_symbol = stack[top, BEGIN], stack[top, END], stack[top, FIRST_SYMBOL]
        is_shared = length == registers[SHARED_LENGTH]
        source = frontier.shared if is_shared else arena
        frame = 0 if is_shared else stack[top, FRAME_END]
        enter(frontier, length, stack[top, ITEM])
        if goal.condense != EVERY and length:
            may_widen = goal.max_width == UNBOUNDED and len(hierarchy.ancestors) == 0
            starts_element = stack[top, ITEM] & KIND_MASK == NEXT
            if (starts_element and _always_preceded(source, begin, end, scratch.seen, registers)) or (
                has_sets and may_widen and _always_accompanied(source, begin, end, symbol, scratch.seen, registers)
            ):
                registers[STACKED] = top
                continue

        entries = extensions = matches = best = 0
        if length < goal.max_length:
            entries = _count(source, begin, end, symbol, has_sets, scratch, registers)
            candidates = _list_candidates(source, begin, end, stack[top, SYMBOLS], entries, scratch)
            for at in range(candidates):
                extension = scratch.chosen[at]
                objects = scratch.tally[extension] >> 32
                base = source[first_symbol + (extension >> 1)]
                if (
                    objects >= needed_support(goal, length + 1)
                    and (extension & 1 == SAME or base & KIND_MASK == NEXT)
                    and may_extend(frontier.path, goal, hierarchy, length, base & ~KIND_MASK | extension & 1)
                ):
                    scratch.chosen[extensions] = extension
                    extensions += 1
                    matches += (scratch.tally[extension] & 0xFFFFFFFF) + 1
                    best = max(best, objects)
                else:
                    scratch.tally[extension] = 0
            first_row = frame + extensions + 2 * matches
            if extensions and not has_room(
                frontier, first_row + (end - begin) + (1 + has_sets) * entries + 1, extensions
            ):
                for at in range(extensions):
                    scratch.tally[scratch.chosen[at]] = 0
                return
            frontier.path[length + 1, CANDIDATES] += candidates
            frontier.path[length + 1, FREQUENT] += extensions

        registers[STACKED] = top
        if not (goal.condense == CLOSED and best == support) and not (goal.condense == MAXIMAL and extensions):
            record(frontier, goal, length, support, _outsiders(source, begin, end) if has_outsiders else 0)
        if extensions:
            first_row = _open_frame(source, first_symbol, extensions, arena, frame, scratch)
            frame_end = first_row
            if length + 1 < goal.max_length or has_outsiders:
                frame_end = _project(source, begin, end, symbol, has_sets, arena, first_row, scratch, registers)
            for new in range(extensions - 1, -1, -1):
                extension = scratch.chosen[new]
                first_row -= 2 * ((scratch.tally[extension] & 0xFFFFFFFF) + 1)
                objects = scratch.tally[extension] >> 32
                row = push(frontier, length + 1, arena[frame + new], objects, first_row, scratch.cursor[new], frame_end)
                stack[row, SYMBOL], stack[row, FIRST_SYMBOL], stack[row, SYMBOLS] = new, frame, extensions
                scratch.tally[extension] = scratch.entry[extension] = 0


@helper
def _count(source: Ints, begin: int, end: int, symbol: int, has_sets: bool, scratch: Scratch, registers: Ints) -> int:
    """Tally each extension once for each row. Returns the number of entries read."""
    tally, seen = scratch.tally, scratch.seen
    stamp, entries = registers[STAMP], 0
    for match in range(np.uint64(begin), np.uint64(end), np.uint64(2)):
        at, row = source[match], source[match + np.uint64(1)]
        weight, row_end = source[row + WEIGHT], source[row + ROW_END]
        gain = (0 if weight & 1 else np.int64(weight >> 1) << 32) + 1
        stamp += 1
        entries += np.int64(row_end) - np.int64(at)
        if has_sets:
            joins, is_later = not source[at - 1] & 1, source[at - 1] & 1 != 0
            for position in range(at, row_end):
                entry = source[position]
                for kind in range(SAME, NEXT + 1):
                    if is_later if kind == NEXT else joins:
                        extension = entry & 0xFFFFFFFE | kind
                        tally[extension] += gain * (seen[extension] != stamp)
                        seen[extension] = stamp
                joins = (joins or entry >> 1 == symbol) and not entry & 1
                is_later |= entry & 1 != 0
        else:
            for position in range(at, row_end):
                extension = source[position]  # an entry that ends its group reads as an extension of kind NEXT
                tally[extension] += gain * (seen[extension] != stamp)
                seen[extension] = stamp
    registers[STAMP] = stamp
    return entries


@helper
def _list_candidates(source: Ints, begin: int, end: int, symbols: int, entries: int, scratch: Scratch) -> int:
    """Put the tallied extensions in `chosen`, rising, at a cost that a large alphabet does not raise."""
    count = 0
    if symbols <= 16 * entries:
        for extension in range(2 * symbols):
            scratch.chosen[count] = extension
            count += scratch.tally[extension] != 0
        return count
    for match in range(begin, end, 2):
        for position in range(source[match], source[source[match + 1] + ROW_END]):
            for kind in range(SAME, NEXT + 1):
                extension = source[position] & 0xFFFFFFFE | kind
                if scratch.tally[extension] and scratch.seen[extension]:
                    scratch.seen[extension] = 0
                    scratch.chosen[count] = extension
                    count += 1
    sort_numbers(scratch.chosen, count)
    return count


@helper
def _open_frame(source: Ints, first_symbol: int, extensions: int, arena: Ints, frame: int, scratch: Scratch) -> int:
    """Make the chosen extensions the symbols of a new frame. Returns where its rows begin."""
    free = frame + extensions
    for new in range(extensions):
        extension = scratch.chosen[new]
        arena[frame + new] = source[first_symbol + (extension >> 1)] & ~KIND_MASK | extension & 1
        scratch.entry[extension] = 2 * new + 1
        scratch.cursor[new] = free
        free += 2 * ((scratch.tally[extension] & 0xFFFFFFFF) + 1)  # one spare, so that listing needs no branch
    return free


@helper
def _project(
    source: Ints,
    begin: int,
    end: int,
    symbol: int,
    has_sets: bool,
    arena: Ints,
    free: int,
    scratch: Scratch,
    registers: Ints,
) -> int:
    """Write the rows of the new frame and its symbols' matches. Returns where the frame ends."""
    seen, cursor, row_by_hash = scratch.seen, scratch.cursor, scratch.row_by_hash
    slots = 2
    while slots < end - begin:
        slots *= 2
    for slot in range(slots):
        row_by_hash[slot] = 0
    row, stamp = np.uint32(free), registers[STAMP]
    for match in range(np.uint64(begin), np.uint64(end), np.uint64(2)):
        at, old_row = source[match], source[match + np.uint64(1)]
        weight, first = source[old_row + WEIGHT], np.uint32(row + HEADER)
        if has_sets:
            last = _copy_groups(source, at, source[old_row + ROW_END], symbol, scratch.entry, arena, first)
        else:
            last = first
            for position in range(at, source[old_row + ROW_END]):
                entry = scratch.entry[source[position]]
                arena[last] = entry
                last = np.uint32(last + (entry & 1))
        if last == first:
            continue
        digest = np.uint32(weight & 1)
        for position in range(first, last):
            digest = np.uint32(digest * 31 + arena[position] + 1)
        slot = (np.int64(digest) * 0x61C88647 >> 24) & (slots - 1)
        twin = row_by_hash[slot]
        if twin and (arena[twin + WEIGHT] ^ weight) & 1 == 0 and _same_entries(arena, twin, first, last):
            arena[twin + WEIGHT] += weight & 0xFFFFFFFE
            continue
        row_by_hash[slot] = row
        arena[row + WEIGHT], arena[row + ROW_END] = weight, last
        stamp += 1
        for position in range(first, last):
            new = arena[position] >> 1
            listed = cursor[new]
            arena[listed], arena[listed + 1] = position + 1, row
            cursor[new] = listed + 2 * (seen[new] != stamp)
            seen[new] = stamp
        row = last
    registers[STAMP] = stamp
    return np.int64(row)


@helper
def _copy_groups(source: Ints, at: int, row_end: int, symbol: int, entry_of: Ints, arena: Ints, first: int) -> int:
    last, position = np.int64(first), np.int64(at)
    joins_from = -1 if source[position - 1] & 1 else position
    while position < row_end:
        group_begin, is_later = last, joins_from < 0
        ends_group = False
        while not ends_group:
            entry = source[position]
            position += 1
            ends_group = entry & 1 != 0
            if entry >> 1 == symbol:
                joins_from = position
            new_entry = entry_of[entry | NEXT] * is_later
            arena[last] = new_entry & 0xFFFFFFFE
            last += new_entry & 1
        arena[last - 1] |= last > group_begin
        if joins_from >= 0:
            group_begin = last
            for joining in range(joins_from, position):
                new_entry = entry_of[source[joining] & 0xFFFFFFFE]
                arena[last] = new_entry & 0xFFFFFFFE
                last += new_entry & 1
            arena[last - 1] |= last > group_begin
            joins_from = -1
    return np.uint32(last)


@helper
def _same_entries(arena: Ints, row: int, first: int, last: int) -> bool:
    shift = np.int64(first) - np.int64(row + HEADER)
    if arena[row + ROW_END] + shift != last:
        return False
    for position in range(first, last):  # noqa: SIM110 (numba compiles no generators)
        if arena[position] != arena[position - shift]:
            return False
    return True


@helper
def _outsiders(source: Ints, begin: int, end: int) -> int:
    objects = 0
    for match in range(begin, end, 2):
        weight = np.int64(source[source[match + 1] + WEIGHT])
        objects += (weight >> 1) * (weight & 1)
    return objects


@helper
def _always_preceded(source: Ints, begin: int, end: int, seen: Ints, registers: Ints) -> bool:
    """Whether one symbol has a group before the match in every row. It then fits into every pattern below this."""
    survives = True
    for match in range(begin, end, 2):
        first, last = source[match + 1] + HEADER, source[match] - 1
        while last > first and not source[last - 1] & 1:
            last -= 1
        survives = _intersect(source, first, last, match == begin, seen, registers)
        if not survives:
            break
    return survives


@helper
def _always_accompanied(source: Ints, begin: int, end: int, symbol: int, seen: Ints, registers: Ints) -> bool:
    """Whether one lesser symbol is in every group that has this one. It then fits into this element."""
    for match in range(begin, end, 2):
        row = source[match + 1]
        group = row + HEADER
        for position in range(row + HEADER, source[row + ROW_END]):
            if source[position] >> 1 == symbol:
                is_first = match == begin and position + 1 == source[match]
                if not _intersect(source, group, position, is_first, seen, registers):
                    return False
            if source[position] & 1:
                group = position + 1
    return True


@helper
def _intersect(source: Ints, first: int, last: int, is_first: bool, seen: Ints, registers: Ints) -> bool:
    """Keep the symbols of these entries that every call since the first has had. Returns whether any is left."""
    registers[STAMP] += 1
    survives = False
    for position in range(first, last):
        symbol = source[position] >> 1
        if is_first or seen[symbol] == registers[STAMP] - 1:
            seen[symbol] = registers[STAMP]
            survives = True
    return survives
