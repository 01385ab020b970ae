"""GSP's counting pass: each object walks the candidate tree, with the forward and backward test at each node.

The test finds the earliest occurrence, and that of a pattern is no earlier than that of its prefix. So each node
takes over its parent's cursors, and the test goes on from there.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints, helper, in_place_kernel
from seqql.mining.levelwise.tree import Tree, tree_of
from seqql.mining.uniform import Limits, countable, limits_of
from seqql.recognizer.cursors import skip_to
from seqql.recognizer.postings import postings_of
from seqql.recognizer.problem import LONG_AGO, OBJECTS, Counting, Problem, windows_between
from seqql.results.patterns.store import KIND_BITS, KIND_MASK, SAME
from seqql.runtime import Run

# The trail has a row for each item on the way to a node: the node and the end of its siblings, the first item of
# its element, the end of its event's points, and the last step of the earliest occurrence up to it.
NODE, NODE_END, ELEMENT, POINTS_END, LAST_STEP = range(5)
TRAIL_COLUMNS = 5
FEW_CHILDREN = 16  # past this, skip to the next event that the object has
NOT_CONTAINED = -1


class Objects(NamedTuple):
    """Object o has the points `start[o]:start[o + 1]`, in order of event and then of step."""

    start: Ints
    event: Ints
    step: Ints
    counting: Counting
    window_time: Ints  # by step


class Scratch(NamedTuple):
    points: Ints  # [event, (begin, end)], in the object at hand
    trail: Ints
    cursors: Ints  # [depth, item]: the points of the earliest occurrence of the node at that depth


class TreeCounter:
    """Counts the objects, or the windows, that contain each candidate, under uniform limits."""

    def __init__(self, problem: Problem, run: Run, only_shape_events: bool = True) -> None:
        limits, problem = limits_of(problem, run), countable(problem, only_shape_events)
        self._event_count, self._limits, self._stop = problem.event_count, limits, run.stop
        sequences, postings = problem.sequences, postings_of(problem)
        run.reserve(24 * len(sequences.event), "the index of each object's events")
        order = np.argsort(problem.step_object[postings.step], kind="stable")
        start = sequences.step_start[sequences.object_start]
        event, step, counting = sequences.event[postings.point[order]], postings.step[order], problem.counting
        self._objects = Objects(start, event, step, counting, problem.timing.clocks[counting.clock])
        self._pull = np.searchsorted(limits.latest, np.arange(len(limits.latest))).astype(np.int32)

    def __call__(self, candidates: Ints) -> Ints:
        length, support = candidates.shape[1], np.zeros(len(candidates), np.int64)
        scratch = Scratch(
            points=np.zeros((self._event_count, 2), np.int64),
            trail=np.zeros((length, TRAIL_COLUMNS), np.int64),
            cursors=np.zeros((length, length), np.int64),
        )
        _count(self._objects, self._limits, self._pull, tree_of(candidates), scratch, support, self._stop)
        return support


@in_place_kernel
def _count(
    objects: Objects, limits: Limits, pull: Ints, tree: Tree, scratch: Scratch, support: Ints, stop: Ints
) -> None:
    """`pull` has, for an element that ends at each step, the first step that the max gap allows the one before."""
    points, trail, cursors = scratch
    for member in range(len(objects.start) - 1):
        begin, end = objects.start[member], objects.start[member + 1]
        for point in range(begin, end):
            event = objects.event[point]
            if points[event, 1] <= begin:
                points[event, 0] = point
            points[event, 1] = point + 1
        depth, node, node_end = 0, tree.first_child[0], tree.first_child[1]
        while not stop[0]:
            if node == node_end:
                if depth == 0:
                    break
                depth -= 1
                node, node_end = trail[depth, NODE] + 1, trail[depth, NODE_END]
                continue
            event = tree.item[node] >> KIND_BITS
            if points[event, 1] <= begin:
                node += 1
                if node_end - node > FEW_CHILDREN:
                    point = skip_to(objects.event, begin, end, event)
                    next_event = objects.event[point] if point < end else len(points)
                    node = skip_to(tree.item, node, node_end, next_event << KIND_BITS)
                continue
            joins = tree.item[node] & KIND_MASK == SAME
            low = (limits.floor if joins else limits.earliest)[trail[depth - 1, LAST_STEP]] if depth else 0
            last = NOT_CONTAINED
            if objects.step[points[event, 1] - 1] >= low:
                for item in range(depth):
                    cursors[depth, item] = cursors[depth - 1, item]
                cursors[depth, depth], trail[depth, POINTS_END] = points[event, 0], points[event, 1]
                element = trail[depth, ELEMENT] = trail[depth - 1, ELEMENT] if joins else depth
                if joins and element:  # the new item must come after the element before its own, too
                    element, low = trail[element - 1, ELEMENT], 0
                last = _contains(objects.step, limits, pull, trail, cursors[depth, : depth + 1], element, low)
            if last == NOT_CONTAINED:
                node += 1
            elif node >= tree.first_leaf:
                by_objects = objects.counting.method == OBJECTS
                gain = 1 if by_objects else _windows(objects, limits, pull, trail, cursors[depth], last)
                support[node - tree.first_leaf] += gain
                node += 1
            else:
                trail[depth, NODE], trail[depth, NODE_END], trail[depth, LAST_STEP] = node, node_end, last
                depth, node, node_end = depth + 1, tree.first_child[node], tree.first_child[node + 1]


@helper
def _windows(objects: Objects, limits: Limits, pull: Ints, trail: Ints, cursors: Ints, last: int) -> int:
    """Those that hold the occurrence at the cursors, or one that starts later."""
    time, windows, after = objects.window_time, 0, LONG_AGO
    while last != NOT_CONTAINED:
        first = _first_step(objects.step, trail, cursors, 0)
        windows += windows_between(objects.counting, after, time[first], time[last])
        after, last = time[first], _contains(objects.step, limits, pull, trail, cursors, 0, first + 1)
    return windows


@helper
def _contains(step: Ints, limits: Limits, pull: Ints, trail: Ints, cursors: Ints, element: int, low: int) -> int:
    """Look for the element from step `low` on, and mend what that breaks. Returns the occurrence's last step."""
    length = len(cursors)
    while True:
        item, first, last = element, len(pull), 0
        while item < length and trail[item, ELEMENT] == element:
            cursors[item] = skip_to(step, cursors[item], trail[item, POINTS_END], low)
            if cursors[item] == trail[item, POINTS_END]:
                return NOT_CONTAINED
            first, last = min(first, step[cursors[item]]), max(last, step[cursors[item]])
            item += 1
        if first < limits.floor[last]:
            low = limits.floor[last]
        elif element and _first_step(step, trail, cursors, trail[element - 1, ELEMENT]) < pull[last]:
            element, low = trail[element - 1, ELEMENT], pull[last]  # backward: pull the element before up to the gap
        elif _first_step(step, trail, cursors, 0) < limits.span_begin[last]:
            element, low = 0, limits.span_begin[last]
        elif item < length:
            element, low = item, limits.earliest[last]  # forward
        else:
            return last


@helper
def _first_step(step: Ints, trail: Ints, cursors: Ints, element: int) -> int:
    first, item = step[cursors[element]], element + 1
    while item < len(cursors) and trail[item, ELEMENT] == element:
        first, item = min(first, step[cursors[item]]), item + 1
    return first
