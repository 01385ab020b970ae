"""The counting methods, each written once on top of "find the next occurrence"."""

from __future__ import annotations

from typing import NamedTuple

from seqql.kernel import Ints, helper, in_place_kernel
from seqql.prefetch import prefetch
from seqql.recognizer.backtrack import Judge, refine
from seqql.recognizer.cursors import Scene, extent, settle, skip_to
from seqql.recognizer.network import (
    ELEMENT,
    EVENT,
    EXACT,
    EXACT_BUT_FOR_ROWS,
    FOUND,
    FOUND_STEP,
    HIGH,
    INEXACT,
    LIST_END,
    LOW,
    MISFIT,
    MUST_END,
    MUST_START,
    OBJECT_LOW,
    Network,
    bond_sequence,
    bond_unordered,
    read_pattern,
)
from seqql.recognizer.problem import (
    DISTINCT,
    LONG_AGO,
    MINIMAL_WINDOWS,
    OBJECTS,
    OVERLAPPING,
    SEQUENCE,
    STARTS,
    WINDOWS,
    Counting,
    Layout,
    windows_between,
)
from seqql.recognizer.sites import Sites

# Two more methods count sites, which may then overlap: those that hold an occurrence, and those at whose first step
# one starts.
SITES_HOLDING, SITES_STARTING = 6, 7
NO_LIMIT = 2**62
LOOK_AHEAD = 3  # sites, or postings


class Objects(NamedTuple):
    """Count in the objects that have the wanted role."""

    start: Ints
    of_step: Ints
    role: Ints
    wanted_role: int


class Batch(NamedTuple):
    """Patterns to count. If `lists`, the steps of each counted occurrence go to `listed`, as far as they fit."""

    offsets: Ints
    items: Ints
    posting_start: Ints
    sites: Sites
    taken_range: Ints  # [pattern, (begin, end)]
    taken: Ints  # rows of (step, posting), rising within a range: the points that DISTINCT may not use
    as_prefixes: bool  # count by the network alone, which no extension can beat
    lists: bool
    row_limit: int
    support: Ints
    listed: Ints
    best_through: Ints  # by posting, for OVERLAPPING: 1 + where in `listed` its first occurrence is


@in_place_kernel
def count_patterns(
    batch: Batch, objects: Objects, counting: Counting, layout: Layout, scene: Scene, network: Network, judge: Judge
) -> int:
    """Fill in `batch.support`. Returns the room that `listed` needs; with less than that, the results are void."""
    slots, method, sites = network.slots, counting.method, batch.sites.steps
    written = room_needed = rows = 0
    for pattern in range(len(batch.support)):
        length = batch.offsets[pattern + 1] - batch.offsets[pattern]
        fit = _prepare(batch, pattern, layout, scene, network, judge)
        site, sites_end = batch.sites.of_pattern[pattern, 0], batch.sites.of_pattern[pattern, 1]
        taken, taken_end = batch.taken_range[pattern, 0], batch.taken_range[pattern, 1]
        reached = 0
        while fit != MISFIT and rows < batch.row_limit and not judge.stop[0]:
            site, first_step, last_step = _next_stretch(
                objects, sites, site, sites_end, reached, method == WINDOWS, scene, slots, length
            )
            if site == sites_end:
                break
            _look_ahead(objects, scene, sites[min(site + LOOK_AHEAD, sites_end - 1), 1])
            while taken < taken_end and batch.taken[taken, 0] <= last_step:
                scene.taken[batch.taken[taken, 1]] = batch.taken[taken, 0] >= first_step
                taken += 1
            count, end = _count_stretch(
                batch, counting, scene, network, judge, length, fit, first_step, last_step, written
            )
            batch.support[pattern] += count
            room_needed = max(room_needed, end)
            if batch.lists:
                rows += count
                written += count * length
            if method >= SITES_HOLDING:
                site += 1
            else:
                reached = (
                    objects.start[objects.of_step[last_step] + 1] if method == OBJECTS and count else last_step + 1
                )
    return room_needed


@helper
def _look_ahead(objects: Objects, scene: Scene, step: int) -> None:
    prefetch(objects.of_step, step)
    prefetch(scene.timing.clocks, step)


@helper
def _prepare(batch: Batch, pattern: int, layout: Layout, scene: Scene, network: Network, judge: Judge) -> int:
    """Make the pattern's network, and say how well it fits the problem."""
    slots, timing, length = network.slots, scene.timing, batch.offsets[pattern + 1] - batch.offsets[pattern]
    if length >= len(slots):  # no object is this long
        return MISFIT
    reading = read_pattern(batch.items, batch.offsets[pattern], length, judge.automaton, scene.terms, network)
    if reading == MISFIT:
        return MISFIT
    if layout.form == SEQUENCE:
        exact = bond_sequence(length, reading == EXACT, batch.as_prefixes, judge.automaton, timing.rules, network)
    else:
        exact = bond_unordered(length, layout, judge.hierarchy, timing.rules, network)
    exact &= reading == EXACT
    exact &= len(timing.may_start) == 0 or slots[0, MUST_START] != 0
    exact &= len(timing.may_end) == 0 or slots[slots[length - 1, ELEMENT], MUST_END] != 0
    for slot in range(length):
        slots[slot, OBJECT_LOW] = batch.posting_start[slots[slot, EVENT]]
        slots[slot, LIST_END] = batch.posting_start[slots[slot, EVENT] + 1]
    if batch.as_prefixes:
        return EXACT
    return INEXACT if not exact else EXACT_BUT_FOR_ROWS if len(judge.row_tests.row_start) else EXACT


@helper
def _next_stretch(
    objects: Objects,
    sites: Ints,
    site: int,
    sites_end: int,
    reached: int,
    whole_objects: bool,
    scene: Scene,
    slots: Ints,
    length: int,
) -> tuple[int, int, int]:
    """The next part of a site within one object that has all the pattern's events and ends at `reached` or later.

    Returns the site and the part's first and last steps, and leaves OBJECT_LOW at its postings. Windows can be shared
    between sites, so they are counted in whole objects.
    """
    step, slot, agreeing, first, last = scene.step, length - 1, 0, 0, 0
    while agreeing < length:
        if agreeing == 0:
            site = skip_to(sites[:, 1], site, sites_end, reached)
            if site == sites_end:
                break
            member = objects.of_step[max(reached, sites[site, 0])]
            first, last = objects.start[member] + 0, objects.start[member + 1] - 1
            if objects.role[member] != objects.wanted_role:
                reached = last + 1
                continue
            if not whole_objects:
                first, last = max(first, sites[site, 0]), min(last, sites[site, 1])
        posting = slots[slot, OBJECT_LOW] = skip_to(step, slots[slot, OBJECT_LOW], slots[slot, LIST_END], first)
        if posting == slots[slot, LIST_END]:
            return sites_end, first, last
        if step[posting] <= last:
            slot, agreeing = slot - 1 if slot else length - 1, agreeing + 1
        else:
            reached, agreeing = step[posting] + 0, 0
            _look_ahead(objects, scene, step[min(posting + LOOK_AHEAD, len(step) - 1)])
    return site, first, last


@helper
def _count_stretch(
    batch: Batch,
    counting: Counting,
    scene: Scene,
    network: Network,
    judge: Judge,
    length: int,
    fit: int,
    first_step: int,
    last_step: int,
    listed_from: int,
) -> tuple[int, int]:
    """Each turn finds an occurrence, counts it, and raises the cursors past it. Returns the count and the room used."""
    slots, method = network.slots, counting.method
    by_windows = method in (WINDOWS, MINIMAL_WINDOWS)
    in_scan_order = batch.lists or method in (DISTINCT, OVERLAPPING)
    # STARTS and OVERLAPPING ask for the first occurrence through each point of one slot.
    pinned = counting.root if method == STARTS else 0 if method == OVERLAPPING else -1
    count, written, previous_first, previous_last, starter = 0, listed_from, LONG_AGO, -1, 0
    _rewind(slots, length, last_step)
    while not judge.stop[0]:
        if method == SITES_STARTING:
            slots[starter, HIGH] = first_step
        possible = found = settle(scene, slots, network.bonds, length)
        if possible and fit != EXACT:
            if pinned >= 0:
                slots[pinned, HIGH] = slots[pinned, FOUND_STEP]
            found = refine(scene, network, judge, length, fit == EXACT_BUT_FOR_ROWS, by_windows, in_scan_order)

        if method >= SITES_HOLDING:
            count += found
            slots[starter, HIGH], starter = last_step, starter + 1
            if found or method == SITES_HOLDING or slots[starter, ELEMENT] != 0:
                for slot in range(length):  # the next site goes on from here
                    slots[slot, OBJECT_LOW] = slots[slot, LOW]
                break
        elif pinned >= 0:
            if found and method == STARTS:
                count, written = count + 1, _list(batch, slots, length, written)
            elif found:
                written = _offer(batch, slots, length, written)
            slots[pinned, LOW], slots[pinned, HIGH] = slots[pinned, LOW] + 1, last_step
            if not possible:
                pinned += 1
                if method == STARTS or pinned == length:
                    break
                _rewind(slots, length, last_step)
        elif not found:
            break
        elif by_windows:
            # Ends never fall as starts rise. Of the occurrences with one end, the last is the minimal window.
            first, last = extent(slots, length)
            if method == WINDOWS:
                times = scene.timing.clocks[counting.clock]
                count += windows_between(counting, previous_first, times[first], times[last])
                previous_first = times[first]
            elif last == previous_last:
                _list(batch, slots, length, written - length)
            else:
                count, written, previous_last = count + 1, _list(batch, slots, length, written), last
            for slot in range(length):
                slots[slot, LOW] = skip_to(scene.step, slots[slot, LOW], slots[slot, LIST_END], first + 1)
        else:
            count, written = count + 1, _list(batch, slots, length, written)
            if method == OBJECTS:
                break
            for slot in range(length):
                scene.taken[slots[slot, FOUND]] = True
            slots[0, LOW] = slots[0, FOUND]
    if method == OVERLAPPING:
        count = _keep_firsts(batch, scene, slots, length, listed_from, written)
    if method in (DISTINCT, OVERLAPPING):
        _forget(batch, scene, slots, length, last_step)
    return count, written


@helper
def _rewind(slots: Ints, length: int, last_step: int) -> None:
    for slot in range(length):
        slots[slot, LOW], slots[slot, HIGH] = slots[slot, OBJECT_LOW], last_step


@helper
def _list(batch: Batch, slots: Ints, length: int, written: int) -> int:
    if batch.lists and written + length <= len(batch.listed):
        for slot in range(length):
            batch.listed[written + slot] = slots[slot, FOUND_STEP]
    return written + length * batch.lists


@helper
def _offer(batch: Batch, slots: Ints, length: int, written: int) -> int:
    """List the postings of the occurrence in FOUND, if it is the first so far through one of its points."""
    listed = batch.listed
    if written + length > len(listed):
        return written + length
    is_first = False
    for slot in range(length):
        listed[written + slot] = slots[slot, FOUND]
    for slot in range(length):
        rival, at = batch.best_through[slots[slot, FOUND]] - 1, 0
        while rival >= 0 and at < length - 1 and listed[rival + at] == listed[written + at]:
            at += 1
        if rival < 0 or listed[written + at] < listed[rival + at]:
            batch.best_through[slots[slot, FOUND]] = written + 1
            is_first = True
    return written + length * is_first


@helper
def _keep_firsts(batch: Batch, scene: Scene, slots: Ints, length: int, begin: int, end: int) -> int:
    """An occurrence has a point that no earlier one has when it is the first through that point. List only those."""
    listed, count = batch.listed, 0
    for row in range(begin, min(end, len(listed) - length + 1), length):
        is_first = False
        for slot in range(length):
            is_first |= batch.best_through[listed[row + slot]] == row + 1
        if is_first:
            for slot in range(length):
                listed[begin + count * length + slot] = scene.step[listed[row + slot]]
            count += 1
    return count if end <= len(listed) else (end - begin) // length


@helper
def _forget(batch: Batch, scene: Scene, slots: Ints, length: int, last_step: int) -> None:
    for slot in range(length):
        begin = slots[slot, OBJECT_LOW]
        for posting in range(begin, skip_to(scene.step, begin, slots[slot, LIST_END], last_step + 1)):
            if len(scene.taken):
                scene.taken[posting] = False
            else:
                batch.best_through[posting] = 0
