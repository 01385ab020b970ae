"""TAG: make candidates from the shape, screen them on their parts, and run the timed automaton on those that remain.

After Bettini, Wang and Jajodia. The recognizer reads only the points of a candidate's own events, and its cursors
skip the roots that cannot succeed.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from seqql.kernel import Ints
from seqql.mining.bounds import support_bounds
from seqql.mining.counters import Counter, counter
from seqql.mining.nodes import name_nodes
from seqql.mining.search import Crowded, Found, Goal, Level
from seqql.mining.spelling import DEAD, START, Speller, few_spellings, well_formed
from seqql.recognizer.postings import postings_of
from seqql.recognizer.problem import DISTINCT, GRAPH, KIND, MULTISET, OBJECTS, Problem
from seqql.results.patterns.store import KIND_BITS, Patterns, ranges
from seqql.runtime import Run

CANDIDATES_PER_BATCH = 1 << 19


def search(problem: Problem, goal: Goal, run: Run) -> Found:
    spellings = few_spellings(problem)
    if spellings is not None:
        return Found(spellings)
    return name_nodes(problem, goal, run) if problem.layout.form == GRAPH else _lengthen(problem, goal, run)


def _lengthen(problem: Problem, goal: Goal, run: Run) -> Found:
    """Sequences and parallel episodes grow by one item at each level."""
    speller, bounds_of = Speller(problem), counter(partial(_bounds, goal.max_length), problem, run)
    events = np.arange(problem.event_count)
    if problem.counting.method in (OBJECTS, DISTINCT):
        events = events[np.diff(postings_of(problem).start) >= goal.min_support]
    items = (events[:, None] << KIND_BITS | np.unique(problem.automaton.moves[:, KIND])).ravel()
    rows, states = np.zeros((1, 0), np.int32), np.array([START])
    complete: list[Patterns] = []
    levels: list[Level] = []
    while len(rows) and rows.shape[1] < goal.max_length:
        began, length, made, counted = time.perf_counter(), rows.shape[1] + 1, 0, 0
        survivors, survivor_states = [np.zeros((0, length), np.int32)], [states[:0]]
        joins_siblings = problem.layout.form == MULTISET and length > 1
        for parents, candidates in _sibling_joins(rows) if joins_siblings else _extensions(rows, items):
            reached = speller.after(states[parents], candidates[:, -1])
            spelt = np.flatnonzero((reached != DEAD) & well_formed(problem, candidates))
            patterns = Patterns.of_rows(candidates[spelt])
            spelt = spelt[(patterns.sizes <= goal.max_size) & (patterns.widths <= goal.max_width)]
            kept = spelt[bounds_of(candidates[spelt]) >= goal.needed_support(length)]
            survivors.append(candidates[kept])
            survivor_states.append(reached[kept])
            made, counted = made + len(candidates), counted + len(spelt)
            if sum(map(len, survivors)) + sum(map(len, complete)) > goal.capacity:
                raise Crowded
        rows, states = np.concatenate(survivors), np.concatenate(survivor_states)
        if length >= goal.min_length:
            complete.append(Patterns.of_rows(rows[speller.accepts(states)]))
        levels.append(Level(length, made, made - counted, len(rows), time.perf_counter() - began))
    return Found(Patterns.concatenate(complete), levels=levels)


def _extensions(rows: Ints, items: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Each row followed by each item, in batches, with the index of the row."""
    batch = max(1, CANDIDATES_PER_BATCH // max(1, len(items)))
    for begin in range(0, len(rows), batch):
        parents = np.arange(begin, min(begin + batch, len(rows)))
        last_items, parents = np.tile(items, len(parents)), np.repeat(parents, len(items))
        yield parents, np.column_stack([rows[parents], last_items]).astype(np.int32)


def _sibling_joins(rows: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Each multiset followed by its own last event, or by that of a later one that differs from it only there."""
    family = np.cumsum(np.append(True, (rows[1:, :-1] != rows[:-1, :-1]).any(axis=1)))
    partners = np.searchsorted(family, family, "right") - np.arange(len(rows))
    cuts = np.flatnonzero(np.diff(np.cumsum(partners) // CANDIDATES_PER_BATCH)) + 1
    for batch in np.split(np.arange(len(rows)), cuts):
        parents = np.repeat(batch, partners[batch])
        yield parents, np.column_stack([rows[parents], rows[ranges(batch, partners[batch]), -1]])


def _bounds(max_length: int, problem: Problem, run: Run) -> Counter:
    return lambda rows: support_bounds(problem, Patterns.of_rows(rows), run, max_length)
