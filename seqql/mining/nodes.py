"""TAG on an `ALL NODES` graph: name one node after another, with the rest left as wildcards.

One node is the anchor. The recognizer lists the steps that it can take, and the links then confine every other node.
Only the events that are often found there are tried, and they are counted only there.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints
from seqql.mining.bounds import support_bounds, unfinished_of
from seqql.mining.counters import Counter, counter
from seqql.mining.neighbours import Anchors, frequent_neighbours
from seqql.mining.node_ranges import node_ranges
from seqql.mining.search import Crowded, Found, Goal, Level
from seqql.mining.spelling import events_fitting, points_fitting
from seqql.recognizer.postings import Postings, postings_of
from seqql.recognizer.problem import (
    ALWAYS,
    MINIMAL_WINDOWS,
    OVERLAPPING,
    STARTS,
    TERM,
    WINDOWS,
    Counting,
    Problem,
    remembered,
)
from seqql.recognizer.recognize import Recognizer
from seqql.recognizer.sites import Sites
from seqql.results.patterns.store import KIND_BITS, NEXT, Patterns, offsets_of
from seqql.runtime import Run

STEPS_PER_LISTING = 1 << 23


class Placings(NamedTuple):
    """Row i of a batch can have its anchor at the steps `step[start[i]:start[i + 1]]`."""

    start: Ints
    step: Ints
    low: Ints  # [node, placing]: the first step that the node can then take
    high: Ints

    def sites(self) -> Sites:
        first, last = self.low.min(axis=0), self.high.max(axis=0)
        opens = np.append(True, first[1:] > last[:-1])[: len(first)]
        opens[self.start[:-1][np.diff(self.start) > 0]] = True
        return Sites.in_turn(offsets_of(opens)[self.start], np.column_stack([first[opens], last[np.roll(opens, -1)]]))


def name_nodes(problem: Problem, goal: Goal, run: Run) -> Found:
    graph = Graph(problem, run)
    rows, support, levels = graph.blank, None, []
    needed = goal.needed_support(len(graph.choices))
    for named, node in enumerate(graph.open_nodes):
        began, made, counted = time.perf_counter(), len(rows) * len(graph.choices[node]), 0
        count = counter(partial(_counter, named + 1), problem, run)
        kept, supports = [rows[:0]], [np.zeros(0, np.int64)]
        for candidates in graph.extensions(rows, named, needed):
            counts = count(candidates)
            kept.append(candidates[counts >= needed])
            supports.append(counts[counts >= needed])
            counted += len(candidates)
            if sum(map(len, kept)) > goal.capacity:
                raise Crowded
        rows, support = np.concatenate(kept), np.concatenate(supports)
        length = len(graph.choices) - len(graph.open_nodes) + named + 1
        levels.append(Level(length, made, made - counted, len(rows), time.perf_counter() - began))
    return Found(Patterns.of_rows(rows), support, levels=levels).in_order()


def _counter(named: int, problem: Problem, run: Run) -> Counter:
    return partial(Graph(problem, run).count, named=named)


class Graph:
    """A row has an item for each node. Only its first `named` open nodes have events; the others have wildcards."""

    def __init__(self, problem: Problem, run: Run) -> None:
        self.problem, self.run = problem, run
        terms = problem.automaton.moves[:, TERM].tolist()
        self.choices = [events_fitting(problem, term) for term in terms]
        wild, self.postings = remembered(problem.of_query, "wildcards", lambda: _with_wildcards(problem, terms))
        self.wild = replace(wild, role=problem.role)
        blank = [
            events[0] if len(events) == 1 else problem.event_count + terms.index(term)
            for term, events in zip(terms, self.choices, strict=True)
        ]
        self.blank = np.array([blank], np.int32) << KIND_BITS | NEXT
        rarest = int(np.argmin(np.diff(self.postings.start)[blank]))
        self.anchor = problem.counting.root if problem.counting.method == STARTS else rarest
        is_open = [len(events) != 1 for events in self.choices]
        self.open_nodes = sorted(np.flatnonzero(is_open).tolist(), key=lambda node: node != self.anchor)

    def extensions(self, rows: Ints, named: int, needed: int) -> Iterator[Ints]:
        """The rows with each event for the next node that is near enough of their anchors, in batches."""
        counting, step_start, node = self.problem.counting, self.problem.sequences.step_start, self.open_nodes[named]
        if counting.method == WINDOWS:
            needed = -(-needed // (max(counting.window, 0) // counting.stride + 1))
        for batch in self._batches(rows):
            start, step, low, high = self._placings(rows[batch], named)
            worth = None
            if counting.method in (MINIMAL_WINDOWS, OVERLAPPING):  # each counted occurrence has a point of its own
                worth = step_start[high.max(axis=0) + 1] - step_start[low.min(axis=0)]
            anchors = Anchors(start, step, low[node], high[node])
            parent, event = frequent_neighbours(self.problem, anchors, needed, self.run, worth)
            fits = np.isin(event, self.choices[node])
            candidates = rows[batch][parent[fits]]
            candidates[:, node] = event[fits] << KIND_BITS | NEXT
            yield candidates

    def count(self, rows: Ints, named: int) -> Ints:
        """The supports of rows from one batch of extensions, or bounds on them if they still have wildcards."""
        patterns, sites = Patterns.of_rows(rows), self._sites(rows, named)
        if named == len(self.open_nodes):
            return Recognizer(self.problem, self.run).count(patterns, sites)
        return support_bounds(self.wild, patterns, self.run, postings=self.postings, sites=sites)

    def _batches(self, rows: Ints) -> list[slice]:
        most_anchors = np.cumsum(np.diff(self.postings.start)[rows[:, self.anchor] >> KIND_BITS])
        begins = np.flatnonzero(np.diff(most_anchors * rows.shape[1] // STEPS_PER_LISTING, prepend=-1)).tolist()
        return [slice(begin, end) for begin, end in pairwise([*begins, len(rows)])]

    def _placings(self, rows: Ints, named: int) -> Placings:
        pinned = replace(unfinished_of(self.wild), counting=Counting(STARTS, root=self.anchor))
        recognizer = Recognizer(pinned, self.run, as_prefixes=True, postings=self.postings)
        found = recognizer.occurrences(Patterns.of_rows(rows), sites=self._sites(rows, named))
        step = np.ascontiguousarray(found.steps[self.anchor :: rows.shape[1]])
        start = offsets_of(np.bincount(found.pattern, minlength=len(rows)))
        return Placings(start, step, *node_ranges(self.problem, self.anchor, step))

    def _sites(self, rows: Ints, named: int) -> Sites | None:
        """Where the rows could lie before their latest name. With no name at all, that is almost anywhere."""
        if named < 2 or not len(rows):
            return None
        parents, node = rows.copy(), self.open_nodes[named - 1]
        parents[:, node] = self.blank[0, node]
        parents, parent = np.unique(parents, axis=0, return_inverse=True)
        return self._placings(parents, named - 1).sites().take(parent)


def _with_wildcards(problem: Problem, terms: list[int]) -> tuple[Problem, Postings]:
    """Add for each node an event that is at every step that has a point that fits its term."""
    event_class, verdict, _ = problem.terms
    postings, lists = postings_of(problem), []
    for node, term in enumerate(terms):
        is_first_use = terms.index(term) == node and len(events_fitting(problem, term)) != 1
        steps = problem.point_step[points_fitting(problem, term) if is_first_use else slice(0)]
        lists.append(steps[np.diff(steps, prepend=-1) != 0])
    start = offsets_of(np.append(np.diff(postings.start), [len(steps) for steps in lists]).astype(np.int64))
    postings = Postings(start, np.concatenate([postings.step, *lists]), postings.point)
    wider_terms = problem.terms._replace(
        event_class=np.append(event_class, np.full(len(terms), verdict.shape[1], np.int32)),
        verdict=np.column_stack([verdict, np.full(len(verdict), ALWAYS, np.int32)]),
    )
    hierarchy = problem.hierarchy._replace(ancestors=problem.hierarchy.ancestors[:0])
    return replace(problem, terms=wider_terms, hierarchy=hierarchy), postings
