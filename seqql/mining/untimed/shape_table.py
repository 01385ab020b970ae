"""A shape that asks nothing of times or rows, as a small deterministic table over the items of a pattern."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints, helper
from seqql.mining.spelling import DEAD, START, Speller
from seqql.recognizer.problem import Problem, remembered
from seqql.results.patterns.store import KIND_BITS, KIND_MASK, SPLIT

MOST_CELLS = 20_000  # classes times the sizes of all sets of states; a larger table takes longer to build than it saves
CLASS_BITS = 62  # classes share bits beyond this, which only weakens the pruning


class ShapeTable(NamedTuple):
    event_class: Ints
    target: Ints  # [state, class, kind]
    accepting: Ints
    useful: Ints  # by state: a bit for each class that can still come
    required: Ints  # by state: a bit for each class that must still come


def shape_table(problem: Problem) -> ShapeTable | None:
    """None if a term depends on rows, or the table would be large."""
    return remembered(problem.of_query, "shape_table", lambda: _build(problem))


def _build(problem: Problem) -> ShapeTable | None:
    event_class, verdict, by_point = problem.terms
    classes = verdict.shape[1]
    if problem.shape_is_free:
        target = np.full((START + 1, classes, SPLIT + 1), START)
        target[:, :, SPLIT] = DEAD
        return ShapeTable(event_class, target, np.array([False, True]), np.array([0, -1]), np.array([0, 0]))
    if len(by_point):
        return None
    speller = Speller(problem)
    rows: list[list[list[int]]] = []
    while len(rows) < len(speller.state_sets):
        if sum(map(len, speller.state_sets)) * classes > MOST_CELLS:
            return None
        rows.append([[speller.target(len(rows), each, kind) for kind in range(SPLIT + 1)] for each in range(classes)])
    target, accepting = np.array(rows), speller.accepts(np.arange(len(rows)))
    bit = (1 << np.arange(classes) % CLASS_BITS)[:, None]
    useful, required = np.zeros(len(rows), np.int64), np.full(len(rows), -1)
    while True:
        more_useful = np.bitwise_or.reduce((bit | useful[target]) * (target != DEAD), axis=(1, 2))
        less_required = np.bitwise_and.reduce(bit | required[target], axis=(1, 2)) * ~accepting
        if (more_useful == useful).all() and (less_required == required).all():
            return ShapeTable(event_class, target, accepting, useful, required)
        useful, required = more_useful, less_required


@helper
def class_bit(shape: ShapeTable, item: int) -> int:
    return 1 << shape.event_class[item >> KIND_BITS] % CLASS_BITS


@helper
def state_after(shape: ShapeTable, state: int, item: int) -> int:
    return shape.target[state, shape.event_class[item >> KIND_BITS], item & KIND_MASK]
