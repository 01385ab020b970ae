"""The relaxed problem of the searches that follow no automaton: one gap, spread and span for every element."""

from __future__ import annotations

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints
from seqql.mining.reach import CEILING, EARLIEST, FLOOR, LATEST, first_reaching, reach_of, span_tables
from seqql.mining.relaxation import ENDS, SHAPE, left_out_of_growth
from seqql.mining.search import UNBOUNDED, Found, Goal
from seqql.mining.spelling import events_fitting
from seqql.recognizer.problem import (
    ANCHOR,
    BASE,
    GUARD,
    KIND,
    MEMBER,
    MULTISET,
    PREVIOUS,
    SELF,
    TARGET,
    TERM,
    Automaton,
    Problem,
)
from seqql.results.patterns.store import KIND_MASK, SAME, SPLIT, offsets_of
from seqql.runtime import Run


class Limits(NamedTuple):
    """For a point at each step, the first and the last step of the other points of an occurrence. None ever falls."""

    earliest: Ints  # in the next element
    latest: Ints
    floor: Ints  # in its own element
    ceiling: Ints
    span_begin: Ints  # anywhere
    span_end: Ints

    @property
    def has_max_gap(self) -> bool:
        """If so, a pattern can be more frequent than what is left of it without a middle element."""
        return bool((self.latest < self.span_end).any())

    def step_back(self) -> Ints:
        """For each step, the first step of the element that ends there, or of the one before it."""
        return np.minimum(first_reaching(self.latest), self.floor)

    def onward(self, elements: int) -> Ints:
        """For each step, the last step of any occurrence of so many elements that has a point there."""
        last, hops = np.maximum(self.latest, self.ceiling), 1
        while hops < elements and ((further := last[last]) != last).any():
            last, hops = further, 2 * hops
        return np.minimum(last, self.span_end)


def limits_of(problem: Problem, run: Run) -> Limits:
    """Where the edges or the elements of a shape differ, the loosest of their limits."""
    reach, steps = reach_of(problem, run), np.arange(len(problem.sequences.step_time), dtype=np.int32)
    edges = _edge_guards(problem.automaton)
    spreads = np.unique(problem.automaton.moves[:, GUARD]) if problem.has_spread else edges[:0]
    span_begin, span_end = span_tables(problem)

    def loosest(guards: Ints, purpose: int, unlimited: Ints) -> Ints:
        if not len(guards):
            return unlimited
        tables = reach.table[np.unique(reach.row[guards, purpose])]
        return tables.min(axis=0) if purpose in (EARLIEST, FLOOR) else tables.max(axis=0)

    return Limits(
        earliest=loosest(edges, EARLIEST, steps + 1),
        latest=loosest(edges, LATEST, span_end),
        floor=loosest(spreads, FLOOR, steps),
        ceiling=loosest(spreads, CEILING, steps),
        span_begin=span_begin,
        span_end=span_end,
    )


def left_out(problem: Problem, follows_shape: bool = False) -> list[str]:
    """What a search under these limits leaves to the recognizer, in words for `EXPLAIN`."""
    automaton, timing = problem.automaton, problem.timing
    base, has_shape = timing.rules[:, BASE], not problem.shape_is_free

    def differ(guards: Ints, rule_base: int) -> bool:
        rules = automaton.guards[guards][:, base == rule_base]
        return bool((rules != rules[:1]).any())

    parts = {
        SHAPE: has_shape and not follows_shape,
        "terms that test a point's rows": has_shape and follows_shape and len(problem.terms.by_point),
        "where a rule splits": follows_shape and has_splits(automaton),
        "the limits of single edges": differ(_edge_guards(automaton), PREVIOUS) or (base == ANCHOR).any(),
        "the spreads of single elements": differ(np.unique(automaton.moves[:, GUARD]), SELF),
        ENDS: len(timing.may_start) or len(timing.may_end),
        "an event and its ancestor at one time": problem.layout.form == MULTISET and len(problem.hierarchy.ancestors),
    }
    return [part for part, is_left_out in parts.items() if is_left_out] + left_out_of_growth(problem)


def countable(problem: Problem, only_shape_events: bool = True) -> Problem:
    """The problem with only the members' usable points. Steps keep their numbers, so some are left empty."""
    sequences = problem.sequences
    kept = np.repeat(problem.role == MEMBER, sequences.points_by_object())
    if problem.usable is not None:
        kept &= problem.usable
    if only_shape_events and not problem.shape_is_free:
        in_shape = np.zeros(problem.event_count, np.bool_)
        for term in np.unique(problem.automaton.moves[:, TERM]).tolist():
            in_shape[events_fitting(problem, term)] = True
        kept &= in_shape[sequences.event]
    if kept.all():
        return problem
    step_start = offsets_of(kept).astype(np.int32)[sequences.step_start]
    sequences = sequences._replace(step_start=step_start, event=sequences.event[kept])
    return replace(problem, sequences=sequences, usable=None, of_sequences={}, of_query={})


def narrowed(problem: Problem, goal: Goal) -> Goal:
    """The goal, within the length, size and width that the shape and the data can reach."""
    moves = problem.automaton.moves
    return goal._replace(
        max_length=min(goal.max_length, _longest_path(problem.automaton, np.ones(len(moves))), problem.longest_object),
        max_size=min(goal.max_size, _longest_path(problem.automaton, moves[:, KIND] != SAME)),
        max_width=goal.max_width if problem.has_sets and (moves[:, KIND] == SAME).any() else 1,
    )


def with_splits(problem: Problem, found: Found) -> Found:
    """If the shape is a rule, each pattern split before each of its later elements, for the recognizer to try."""
    if not has_splits(problem.automaton):
        return found
    patterns = found.patterns
    splits = np.setdiff1d(patterns.element_offsets, patterns.offsets)
    whole = np.repeat(np.arange(len(patterns)), patterns.sizes - 1)
    rules = patterns.take(whole)
    at = rules.offsets[:-1] + splits - patterns.offsets[whole]
    rules.items[at] = rules.items[at] & ~KIND_MASK | SPLIT
    return Found(rules, levels=found.levels).in_order()


def has_splits(automaton: Automaton) -> bool:
    return bool((automaton.moves[:, KIND] == SPLIT).any())


def _edge_guards(automaton: Automaton) -> Ints:
    later_moves = automaton.moves[automaton.first_move[1] :]
    return np.unique(later_moves[later_moves[:, KIND] != SAME, GUARD])


def _longest_path(automaton: Automaton, weights: Ints) -> int:
    """The greatest weight of a path from state 0."""
    onward: list[dict[int, int]] = [{} for _ in automaton.accepting]
    sources = np.repeat(np.arange(len(onward)), np.diff(automaton.first_move)).tolist()
    for source, target, weight in zip(sources, automaton.moves[:, TARGET].tolist(), weights.tolist(), strict=True):
        if weight or source != target:
            onward[source][target] = max(int(weight), onward[source].get(target, 0))
    longest: dict[int, int] = {}
    try:
        for state in TopologicalSorter(dict(enumerate(onward))).static_order():
            longest[state] = max((longest[target] + weight for target, weight in onward[state].items()), default=0)
    except CycleError:
        return UNBOUNDED
    return longest[0]
