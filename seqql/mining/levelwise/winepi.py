"""WINEPI, after Mannila, Toivonen and Verkamo: candidates by blocks, counted as a window slides over the data.

The window moves from one step to the next, and the windows in between are counted by arithmetic.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.data.sequences import Sequences
from seqql.kernel import Flags, Ints, helper, in_place_kernel
from seqql.mining.counters import Counter, counter
from seqql.mining.levelwise.joins import by_blocks, by_multiset_blocks
from seqql.mining.levelwise.levels import Levelwise
from seqql.mining.levelwise.pruning import Sieve
from seqql.mining.levelwise.tree import Tree, tree_of
from seqql.mining.reach import span_tables
from seqql.mining.search import Found, Goal
from seqql.mining.uniform import countable, narrowed, with_splits
from seqql.recognizer.problem import LONG_AGO, MULTISET, Counting, Problem, windows_between
from seqql.results.patterns.store import KIND_BITS, KIND_MASK, SAME, offsets_of
from seqql.runtime import Run

NOBODY = -1


class Automata(NamedTuple):
    """One for each node of the candidate tree. It waits for the node's event, once its parent's has moved."""

    parent: Ints
    start: Ints  # the latest step from which the node's prefix has occurred
    is_waiting: Flags
    next_waiting: Ints
    first_waiting: Ints  # by event
    seen_at: Ints  # by event: its latest step
    moving: Ints  # rows of (node, start), for the step at hand


class Counters(NamedTuple):
    """The episodes that need over n points of event e are `needing[start[i]:start[i + 1]]`, i = e * length + n."""

    length: int
    start: Ints
    needing: Ints
    in_window: Ints  # by event
    met: Ints  # by episode: how many of its needs the window meets
    complete_since: Ints  # by episode: a time


def search(problem: Problem, goal: Goal, run: Run) -> Found:
    join = by_multiset_blocks if problem.layout.form == MULTISET else by_blocks
    count = counter(_sliding_window, problem, run)
    levelwise = Levelwise(countable(problem), narrowed(problem, goal), run, Sieve(), join, lambda rows, _: count(rows))
    return with_splits(problem, levelwise.search())


def _sliding_window(problem: Problem, run: Run) -> Counter:
    members, is_parallel = countable(problem), problem.layout.form == MULTISET
    log = members.sequences._replace(step_time=problem.timing.clocks[problem.counting.clock])
    span_end = span_tables(problem)[1]

    def count(candidates: Ints) -> Ints:
        support = np.zeros(len(candidates), np.int64)
        if is_parallel:
            _slide_counters(log, problem.counting, _counters(candidates, problem.event_count), support, run.stop)
        else:
            tree = tree_of(candidates)
            automata = _automata(tree, problem.event_count)
            _slide_automata(log, problem.counting, span_end, tree, automata, support, run.stop)
        return support

    return count


def _counters(candidates: Ints, event_count: int) -> Counters:
    count, length = candidates.shape
    needs = (candidates >> KIND_BITS).astype(np.int64) * length
    for column in range(1, length):
        repeats = candidates[:, column] == candidates[:, column - 1]
        needs[repeats, column] = needs[repeats, column - 1] + 1
    start = offsets_of(np.bincount(needs.ravel(), minlength=event_count * length))
    needing = (np.argsort(needs, axis=None, kind="stable") // length).astype(np.uint32)
    return Counters(
        length, start, needing, np.zeros(event_count, np.int64), np.zeros(count, np.int32), np.zeros(count, np.int64)
    )


@in_place_kernel
def _slide_counters(log: Sequences, counting: Counting, counters: Counters, support: Ints, stop: Ints) -> None:
    time = log.step_time
    for member in range(len(log.object_start) - 1):
        oldest = entering = log.object_start[member] + 0
        end = log.object_start[member + 1]
        while oldest < end and not stop[0]:
            if entering == oldest or (
                entering < end and windows_between(counting, LONG_AGO, time[oldest], time[entering])
            ):
                _enter(log, counters, entering)
                entering += 1
            else:
                _leave(log, counting, counters, oldest, support)
                oldest += 1


@helper
def _enter(log: Sequences, counters: Counters, step: int) -> None:
    for point in range(log.step_start[step], log.step_start[step + 1]):
        event = log.event[point]
        if counters.in_window[event] < counters.length:
            need = event * counters.length + counters.in_window[event]
            for episode in counters.needing[counters.start[need] : counters.start[need + 1]]:
                counters.met[episode] += 1
                if counters.met[episode] == counters.length:
                    counters.complete_since[episode] = log.step_time[step]
        counters.in_window[event] += 1


@helper
def _leave(log: Sequences, counting: Counting, counters: Counters, step: int, support: Ints) -> None:
    for point in range(log.step_start[step], log.step_start[step + 1]):
        event = log.event[point]
        counters.in_window[event] -= 1
        if counters.in_window[event] < counters.length:
            need = event * counters.length + counters.in_window[event]
            for episode in counters.needing[counters.start[need] : counters.start[need + 1]]:
                if counters.met[episode] == counters.length:
                    since = counters.complete_since[episode]
                    support[episode] += windows_between(counting, LONG_AGO, log.step_time[step], since)
                counters.met[episode] -= 1


def _automata(tree: Tree, event_count: int) -> Automata:
    nodes = len(tree.item)
    return Automata(
        parent=np.append(0, np.repeat(np.arange(tree.first_leaf), np.diff(tree.first_child))),
        start=np.full(nodes, NOBODY),
        is_waiting=np.zeros(nodes, np.bool_),
        next_waiting=np.empty(nodes, np.int64),
        first_waiting=np.full(event_count, NOBODY),
        seen_at=np.full(event_count, NOBODY),
        moving=np.empty((nodes, 2), np.int64),
    )


@in_place_kernel
def _slide_automata(
    log: Sequences, counting: Counting, span_end: Ints, tree: Tree, automata: Automata, support: Ints, stop: Ints
) -> None:
    time, moving = log.step_time, automata.moving
    for node in range(tree.first_child[0], tree.first_child[1]):
        _wait(tree, automata, node)
    for member in range(len(log.object_start) - 1):
        for step in range(log.object_start[member], log.object_start[member + 1]):
            if stop[0]:
                return
            movers = _wake(log, span_end, automata, step)
            while movers:
                movers -= 1
                node, start = moving[movers, 0], moving[movers, 1]
                previous, automata.start[node] = automata.start[node], start
                waits_again = automata.parent[node] == 0
                if node >= tree.first_leaf:
                    after = time[previous] if previous >= log.object_start[member] else LONG_AGO
                    support[node - tree.first_leaf] += windows_between(counting, after, time[start], time[step])
                else:
                    for child in range(tree.first_child[node], tree.first_child[node + 1]):
                        if tree.item[child] & KIND_MASK == SAME:
                            # The rest of the element may come only with a later point of this event.
                            waits_again |= tree.item[node] & KIND_MASK != SAME
                            if automata.seen_at[tree.item[child] >> KIND_BITS] == step:
                                moving[movers, 0], moving[movers, 1] = child, start
                                movers += 1
                        elif start > previous and not automata.is_waiting[child]:
                            _wait(tree, automata, child)
                if waits_again and not automata.is_waiting[node]:
                    _wait(tree, automata, node)


@helper
def _wake(log: Sequences, span_end: Ints, automata: Automata, step: int) -> int:
    """List the automata that this step moves, before any does. Those whose start has left the window are dropped."""
    movers = 0
    automata.start[0] = step
    for point in range(log.step_start[step], log.step_start[step + 1]):
        event = log.event[point]
        node = automata.first_waiting[event]
        automata.first_waiting[event], automata.seen_at[event] = NOBODY, step
        while node != NOBODY:
            start = automata.start[automata.parent[node]]
            automata.moving[movers, 0], automata.moving[movers, 1] = node, start
            movers += step <= span_end[start]
            automata.is_waiting[node] = False
            node = automata.next_waiting[node]
    return movers


@helper
def _wait(tree: Tree, automata: Automata, node: int) -> None:
    event = tree.item[node] >> KIND_BITS
    automata.next_waiting[node], automata.first_waiting[event] = automata.first_waiting[event], node
    automata.is_waiting[node] = True
