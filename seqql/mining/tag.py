"""TAG: make candidates from the shape, screen them on their parts, and run the timed automaton on those that remain.

After Bettini, Wang and Jajodia. The recognizer reads only the points of a candidate's own events, and its cursors
skip the roots that cannot succeed.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from seqql.kernel import Ints
from seqql.mining.bounds import support_bounds
from seqql.mining.counters import Counter, counter
from seqql.mining.search import Crowded, Found, Goal, Level
from seqql.mining.spelling import DEAD, START, Speller, events_fitting, few_spellings, points_fitting, well_formed
from seqql.recognizer.postings import Postings, postings_of
from seqql.recognizer.problem import ALWAYS, DISTINCT, GRAPH, KIND, MULTISET, OBJECTS, TERM, Problem
from seqql.recognizer.recognize import Recognizer
from seqql.results.patterns.store import KIND_BITS, NEXT, Patterns, offsets_of, ranges
from seqql.runtime import Run

CANDIDATES_PER_BATCH = 1 << 19


def search(problem: Problem, goal: Goal, run: Run) -> Found:
    spellings = few_spellings(problem)
    if spellings is not None:
        return Found(spellings)
    return _name_nodes(problem, goal, run) if problem.layout.form == GRAPH else _lengthen(problem, goal, run)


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


def _name_nodes(problem: Problem, goal: Goal, run: Run) -> Found:
    """Screen each node's events with the other nodes left as wildcards, then name one node after another."""
    terms = problem.automaton.moves[:, TERM].tolist()
    choices = [events_fitting(problem, term) << KIND_BITS | NEXT for term in terms]
    open_nodes = [node for node, items in enumerate(choices) if len(items) != 1]
    bounds_of = counter(partial(_bounds_with_wildcards, [terms[node] for node in open_nodes]), problem, run)
    supports_of = counter(_supports, problem, run)
    blank = np.array([[items[0] if len(items) == 1 else 0 for items in choices]], np.int32)
    blank[0, open_nodes] = (problem.event_count + np.arange(len(open_nodes))) << KIND_BITS | NEXT
    needed, levels = goal.needed_support(len(terms)), []

    def named(rows: Ints, node: int, is_last: bool) -> tuple[Ints, Ints]:
        kept, supports = [rows[:0]], [np.zeros(0, np.int64)]
        for _, extended in _extensions(rows, choices[node]):
            candidates = extended[:, :-1].copy()
            candidates[:, node] = extended[:, -1]
            support = supports_of(candidates) if is_last else bounds_of(candidates)
            kept.append(candidates[support >= needed])
            supports.append(support[support >= needed])
            if sum(map(len, kept)) > goal.capacity:
                raise Crowded
        return np.concatenate(kept), np.concatenate(supports)

    for node in open_nodes[1:]:
        choices[node] = named(blank, node, is_last=False)[0][:, node]
    rows, support = blank, None
    for count, node in enumerate(open_nodes, 1):
        began, made = time.perf_counter(), len(rows) * len(events_fitting(problem, terms[node]))
        screened_out = made - len(rows) * len(choices[node])
        rows, support = named(rows, node, is_last=count == len(open_nodes))
        levels.append(
            Level(len(terms) - len(open_nodes) + count, made, screened_out, len(rows), time.perf_counter() - began)
        )
    return Found(Patterns.of_rows(rows), support, levels=levels)


def _supports(problem: Problem, run: Run) -> Counter:
    return lambda rows: Recognizer(problem, run).count(Patterns.of_rows(rows))


def _bounds(max_length: int, problem: Problem, run: Run) -> Counter:
    return lambda rows: support_bounds(problem, Patterns.of_rows(rows), run, max_length)


def _bounds_with_wildcards(terms: list[int], problem: Problem, run: Run) -> Counter:
    with_wildcards, postings = _with_wildcards(problem, terms)
    return lambda rows: support_bounds(with_wildcards, Patterns.of_rows(rows), run, postings=postings)


def _with_wildcards(problem: Problem, terms: list[int]) -> tuple[Problem, Postings]:
    """Add for each term an event that is at every step that has a point that fits it."""
    event_class, verdict, _ = problem.terms
    postings, lists = postings_of(problem), []
    for term in terms:
        steps = problem.point_step[points_fitting(problem, term)]
        lists.append(steps[np.diff(steps, prepend=-1) != 0])
    start = offsets_of(np.append(np.diff(postings.start), [len(steps) for steps in lists]).astype(np.int64))
    postings = Postings(start, np.concatenate([postings.step, *lists]), postings.point)
    wider_terms = problem.terms._replace(
        event_class=np.append(event_class, np.full(len(terms), verdict.shape[1], np.int32)),
        verdict=np.column_stack([verdict, np.full(len(verdict), ALWAYS, np.int32)]),
    )
    hierarchy = problem.hierarchy._replace(ancestors=problem.hierarchy.ancestors[:0])
    return replace(problem, terms=wider_terms, hierarchy=hierarchy), postings
