"""A stretch of one object that the next stretch goes on from: what must be remembered of it, pattern by pattern.

The stretch begins with the points that were kept from those before it. Every network here must be exact, with no
spread, hole or lower bound on span. The itemwise later of two solutions is then a solution, and as good a start for
whatever follows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.kernel import Flags, Ints, helper, in_place_kernel, subroutine
from seqql.recognizer.backtrack import Judge
from seqql.recognizer.cursors import Scene, lags, settle, skip_to
from seqql.recognizer.network import (
    AHEAD,
    BEHIND,
    ELEMENT,
    EVENT,
    FIRST_BOND,
    FOUND,
    HIGH,
    LIST_END,
    LOW,
    MISFIT,
    OBJECT_LOW,
    Network,
    bond_sequence,
    bond_unordered,
    read_pattern,
)
from seqql.recognizer.postings import postings_of
from seqql.recognizer.problem import AT_LEAST, LATER, SEQUENCE, Layout, Problem
from seqql.recognizer.recognize import Recognizer
from seqql.results.patterns.store import Patterns
from seqql.runtime import Run

# What is remembered. By objects and windows, the latest match of each prefix. By DISTINCT, how many matches wait at
# each item if time cannot matter to them; otherwise the points that they can still take.
LATEST, WAITING, UNUSED = range(3)


class Progress(NamedTuple):
    """How far DISTINCT has come with some patterns."""

    by_item: Ints  # the matches that wait for this item, or the first step that it can still take
    taken: Ints  # rows of (item, step): the points from that step on that are used up

    @classmethod
    def at_start(cls, patterns: Patterns) -> Progress:
        return cls(np.zeros(len(patterns.items), np.int64), np.zeros((0, 2), np.int64))


class Outcome(NamedTuple):
    kept: Flags  # by point
    support: Ints  # the occurrences that DISTINCT has completed in this stretch
    progress: Progress


class Stretch(NamedTuple):
    memory: int
    first_new: int  # the steps before it were kept from earlier stretches
    last_ripe: int  # no lower bound on a gap keeps a match that ends by this step from any step to come
    last_step: int
    offsets: Ints
    items: Ints
    posting_start: Ints
    best: Ints  # by slot: scratch space


def go_through(
    problem: Problem, patterns: Patterns, memory: int, first_new: int, before: Progress, shares_points: bool, run: Run
) -> Outcome:
    """With `shares_points`, DISTINCT lets a point serve once for each item. No extension can beat that count."""
    postings, longest, clocks = postings_of(problem), int(patterns.lengths.max()), problem.timing.clocks
    last_step = clocks.shape[1] - 1
    ripe_steps = [
        int(np.searchsorted(clocks[clock], clocks[clock, last_step] - bound, "right")) - 1
        for _, test, clock, _, bound in problem.timing.rules[LATER + 1 :].tolist()
        if test == AT_LEAST
    ]
    stretch = Stretch(
        *(memory, first_new, min(ripe_steps, default=last_step), last_step),
        *(patterns.offsets, patterns.items, postings.start, np.zeros(longest, np.int64)),
    )

    def work(_: object) -> Outcome:
        taken = np.zeros(len(postings.step) * (not shares_points), np.bool_)
        scene = Scene(postings.step, postings.point, taken, problem.timing, problem.terms)
        network, judge = Recognizer(problem, run).scratch(longest, 1)
        room = 2 * len(before.taken) + (1 << 16)
        while True:
            after = Progress(before.by_item.copy(), np.empty((room, 2), np.int64))
            outcome = Outcome(np.zeros(len(postings.step), np.bool_), np.zeros(len(patterns), np.int64), after)
            needed = _go_through(stretch, before.taken, problem.layout, scene, network, judge, outcome)
            if needed <= room:
                return outcome._replace(progress=after._replace(taken=after.taken[:needed].copy()))
            run.reserve(16 * needed, "the state of a piece", "shorten the span")
            room = needed

    return run.map(work, [None], "counting")[0]


@in_place_kernel
def _go_through(
    stretch: Stretch, taken: Ints, layout: Layout, scene: Scene, network: Network, judge: Judge, outcome: Outcome
) -> int:
    """Returns the rows that the outcome's `taken` needs."""
    slots, rules, by_item = network.slots, scene.timing.rules, outcome.progress.by_item
    read = written = 0
    for pattern in range(len(outcome.support)):
        begin, end = stretch.offsets[pattern], stretch.offsets[pattern + 1]
        length = end - begin
        if judge.stop[0] or read_pattern(stretch.items, begin, length, judge.automaton, scene.terms, network) == MISFIT:
            continue
        if layout.form == SEQUENCE:
            bond_sequence(length, True, False, judge.automaton, rules, network)
        else:
            bond_unordered(length, layout, judge.hierarchy, rules, network)
        for slot in range(length):
            slots[slot, OBJECT_LOW] = slots[slot, LOW] = stretch.posting_start[slots[slot, EVENT]]
            slots[slot, LIST_END], slots[slot, HIGH] = stretch.posting_start[slots[slot, EVENT] + 1], stretch.last_step
        if stretch.memory == WAITING:
            outcome.support[pattern] = _serve_waiting(stretch, scene, network, by_item[begin:end])
        elif stretch.memory == UNUSED:
            while read < len(taken) and taken[read, 0] < end:
                scene.taken[_first_from(scene, slots, taken[read, 0] - begin, taken[read, 1])] = True
                read += 1
            for slot in range(length):
                slots[slot, LOW] = _first_from(scene, slots, slot, by_item[begin + slot])
            while _is_solved(scene, network, length):
                outcome.support[pattern] += 1
                _use_up(scene, slots, 0, length)
            _drop_hopeless(stretch, scene, network, length)
            written = _keep_unused(stretch, scene, slots, begin, length, outcome, written)
        if len(scene.taken) and stretch.memory != LATEST:
            for slot in range(length):
                for posting in range(slots[slot, OBJECT_LOW], slots[slot, LIST_END]):
                    scene.taken[posting] = False
        if stretch.memory != UNUSED:
            _keep_latest(stretch, layout, scene, network, length, outcome.kept)
    return written


@subroutine
def _is_solved(scene: Scene, network: Network, length: int) -> bool:
    return settle(scene, network.slots, network.bonds, length)


@subroutine
def _first_from(scene: Scene, slots: Ints, slot: int, step: int) -> int:
    return skip_to(scene.step, slots[slot, OBJECT_LOW], slots[slot, LIST_END], step)


@helper
def _use_up(scene: Scene, slots: Ints, begin: int, end: int) -> None:
    for slot in range(begin, end):
        slots[slot, LOW] += 1
        if len(scene.taken):
            scene.taken[slots[slot, FOUND]] = True


@helper
def _serve_waiting(stretch: Stretch, scene: Scene, network: Network, waiting: Ints) -> int:
    """Take each match as far as it goes, the oldest first. Any kept match of a prefix stands for those that wait."""
    slots, length = network.slots, len(waiting)
    reach, complete = length, 0
    for depth in range(length - 1, -1, -1):
        slots[depth, LOW] = _first_from(scene, slots, depth, stretch.first_new)
        while reach > depth and (depth == 0 or waiting[depth]):
            if not _is_solved(scene, network, reach):
                reach = slots[reach - 1, ELEMENT]
                continue
            _use_up(scene, slots, depth, reach)
            waiting[depth] -= depth > 0
            if reach == length:
                complete += 1
            else:
                waiting[reach] += 1
    return complete


@helper
def _drop_hopeless(stretch: Stretch, scene: Scene, network: Network, length: int) -> None:
    """Raise each LOW as `settle` would, given that a slot with no posting left will lie beyond the last step."""
    slots, bonds, has_moved = network.slots, network.bonds, True
    while has_moved:
        has_moved = False
        for bond in range(slots[length, FIRST_BOND]):
            ahead, behind = bonds[bond, AHEAD], bonds[bond, BEHIND]
            ahead_step = min(_low_step(stretch, scene, slots, ahead), stretch.last_step)
            while slots[behind, LOW] < slots[behind, LIST_END]:
                if not lags(scene, bonds, bond, ahead_step, scene.step[slots[behind, LOW]]):
                    break
                slots[behind, LOW] += 1
                has_moved = True


@helper
def _low_step(stretch: Stretch, scene: Scene, slots: Ints, slot: int) -> int:
    return scene.step[slots[slot, LOW]] if slots[slot, LOW] < slots[slot, LIST_END] else stretch.last_step + 1


@helper
def _keep_unused(
    stretch: Stretch, scene: Scene, slots: Ints, begin: int, length: int, outcome: Outcome, written: int
) -> int:
    by_item, taken = outcome.progress
    for slot in range(length):
        by_item[begin + slot] = _low_step(stretch, scene, slots, slot)
        for posting in range(slots[slot, LOW], slots[slot, LIST_END]):
            outcome.kept[scene.point[posting]] = True
            if len(scene.taken) and scene.taken[posting]:
                if written < len(taken):
                    taken[written, 0], taken[written, 1] = begin + slot, scene.step[posting]
                written += 1
    return written


@helper
def _keep_latest(stretch: Stretch, layout: Layout, scene: Scene, network: Network, length: int, kept: Flags) -> None:
    """For each prefix, its latest match that is ripe, and the latest that ends at each step after that."""
    slots = network.slots
    for prefix in range(1, length + 1):
        last = prefix - 1
        if layout.form != SEQUENCE:  # any of the items may be those still to come
            for posting in range(max(slots[last, OBJECT_LOW], slots[last, LIST_END] - length), slots[last, LIST_END]):
                kept[scene.point[posting]] = True
        if prefix < length and (layout.form != SEQUENCE or slots[prefix, ELEMENT] != prefix):
            continue
        for slot in range(prefix):
            slots[slot, LOW] = slots[slot, OBJECT_LOW]
        high = stretch.last_step if prefix == length else stretch.last_ripe
        while True:
            for slot in range(prefix):
                slots[slot, HIGH] = high
            if _is_solved(scene, network, prefix):
                _raise_to_latest(scene, network, prefix, stretch.best)
                for slot in range(prefix):
                    kept[scene.point[slots[slot, LOW]]] = True
            following = _first_from(scene, slots, last, high + 1)
            if following == slots[last, LIST_END]:
                break
            high = scene.step[following]


@helper
def _raise_to_latest(scene: Scene, network: Network, length: int, best: Ints) -> None:
    """From one solution in LOW to the latest within HIGH, by bisecting one slot after another."""
    slots = network.slots
    for slot in range(length):
        beyond = _first_from(scene, slots, slot, slots[slot, HIGH] + 1)
        while slots[slot, LOW] + 1 < beyond:
            for other in range(length):
                best[other] = slots[other, LOW]
            middle = slots[slot, LOW] = (slots[slot, LOW] + beyond) >> 1
            if not _is_solved(scene, network, length):
                beyond, slots[slot, HIGH] = middle, scene.step[middle - 1]
                for other in range(length):
                    slots[other, LOW] = best[other]
