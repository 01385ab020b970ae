"""Count distribution: round by round, the client lengthens only the prefixes that may be frequent in the whole.

It is slower than a search of each piece by itself, but no piece needs a threshold or a whole object.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from seqql.cluster.rounds import Rounds
from seqql.cluster.searches import refuse_runaway
from seqql.cluster.states import why_latest_is_not_best
from seqql.kernel import Ints
from seqql.mining.depth_first import ADVICE
from seqql.mining.levelwise.joins import Join, by_multiset_blocks, by_overlap, product
from seqql.mining.search import UNBOUNDED, Crowded, Found, Goal, Level
from seqql.mining.spelling import DEAD, START, Speller, well_formed
from seqql.recognizer.problem import DISTINCT, KIND, MEMBER, MINIMAL_WINDOWS, MULTISET, OBJECTS, STARTS
from seqql.results.patterns.store import KIND_BITS, NEXT, Patterns, ranges

CANDIDATES_PER_ROUND = 1 << 20
MANY = 1 << 16  # prefixes of one length
LONGEST = 1 << 30


def grow(rounds: Rounds, role: Ints, goal: Goal, may_have_holes: bool) -> Found:
    """Only wanted patterns count against the goal's capacity, as in a depth-first search."""
    growth = Growth(rounds, role, goal, rounds.points_by_event(role), Speller(rounds.problem))
    join = growth.join(may_have_holes)
    rows, states = np.zeros((1, 0), np.int32), np.array([START])
    singles = growth.items(np.array([NEXT]))
    levels: list[Level] = []
    found, hopeful = Found(Patterns.of([]), np.zeros(0, np.int64)), Patterns.of([])
    while len(rows) and rows.shape[1] < goal.max_length:
        began, length = time.perf_counter(), rows.shape[1] + 1
        candidates = join(rows, singles) if length > 1 else product(rows, singles)
        kept, kept_states, counted = [np.zeros((0, length), np.int32)], [states[:0]], 0
        for longer, reached in growth.admitted(candidates, states):
            may_pass = growth.bounds(longer) >= goal.needed_support(length)
            kept.append(longer[may_pass])
            kept_states.append(reached[may_pass])
            counted += len(longer)
            rounds.run.reserve(4 * sum(each.nbytes for each in kept), "the search", ADVICE)
            hopeful = Patterns.concatenate([hopeful, growth.wanted(kept[-1], kept_states[-1])])
            if len(found.patterns) + len(hopeful) > goal.capacity:
                found, hopeful = growth.with_frequent(found, hopeful), Patterns.of([])
        rows, states = np.concatenate(kept), np.concatenate(kept_states)
        singles = rows if length == 1 else singles
        if len(rows) > MANY >= max((level.frequent for level in levels), default=0):
            refuse_runaway(rounds, role, goal)
        made = int((candidates.end - candidates.begin).sum())
        levels.append(Level(length, made, made - counted, len(rows), time.perf_counter() - began))
    found = growth.with_frequent(found, hopeful)
    return Found(found.patterns, found.support, levels=levels)


@dataclass(frozen=True)
class Growth:
    rounds: Rounds
    role: Ints
    goal: Goal
    points: Ints  # by event
    speller: Speller

    def items(self, kinds: Ints) -> Ints:
        """A column of those that are common enough."""
        needs_a_point_each = self.rounds.problem.counting.method in (OBJECTS, DISTINCT)
        events = np.flatnonzero(self.points >= (self.goal.min_support if needs_a_point_each else 1))
        return (events[:, None] << KIND_BITS | kinds).astype(np.int32).reshape(-1, 1)

    def join(self, may_have_holes: bool) -> Callable[[Ints, Ints], Join]:
        """Where a pattern less its first item must have passed too, only the patterns that did are joined."""
        problem = self.rounds.problem
        if problem.shape_is_free and problem.layout.form == MULTISET:
            return by_multiset_blocks
        bounds_suffixes = problem.counting.method != MINIMAL_WINDOWS or not why_latest_is_not_best(problem)
        if problem.shape_is_free and bounds_suffixes and not may_have_holes and not len(problem.timing.may_start):
            return by_overlap
        items = self.items(np.unique(problem.automaton.moves[:, KIND]))
        return lambda rows, _: product(rows, items)

    def admitted(self, join: Join, states: Ints) -> Iterator[tuple[Ints, Ints]]:
        """In batches, the candidates that the shape and the goal allow, and the states of the shape that they reach."""
        counts = join.end - join.begin
        cuts = np.flatnonzero(np.diff(np.cumsum(counts) // CANDIDATES_PER_ROUND)) + 1
        for batch in np.split(np.arange(len(counts)), cuts):
            heads = np.repeat(batch, counts[batch])
            rows = np.column_stack([join.heads[heads], join.tails[ranges(join.begin[batch], counts[batch])]])
            reached, patterns = self.speller.after(states[heads], rows[:, -1]), Patterns.of_rows(rows)
            is_allowed = (reached != DEAD) & well_formed(self.rounds.problem, rows)
            is_allowed &= (patterns.sizes <= self.goal.max_size) & (patterns.widths <= self.goal.max_width)
            if is_allowed.any():
                yield rows[is_allowed], reached[is_allowed]

    def bounds(self, rows: Ints) -> Ints:
        counting, length = self.rounds.problem.counting, rows.shape[1]
        if counting.method == STARTS and length <= counting.root:
            return np.full(len(rows), UNBOUNDED)
        bounds = self.rounds.bounds(self.role, Patterns.of_rows(rows), min(self.goal.max_length, LONGEST))
        if counting.method == DISTINCT:
            events = rows >> KIND_BITS
            return np.minimum(bounds, self.points[events[:, -1]] // (events == events[:, -1:]).sum(axis=1))
        return bounds

    def wanted(self, rows: Ints, states: Ints) -> Patterns:
        patterns, goal = Patterns.of_rows(rows), self.goal
        is_large = (patterns.lengths >= goal.min_length) & (patterns.sizes >= goal.min_size)
        return Patterns.of_rows(rows[self.speller.accepts(states) & is_large & (patterns.widths >= goal.min_width)])

    def with_frequent(self, found: Found, hopeful: Patterns) -> Found:
        if not len(hopeful):
            return found
        support = self.rounds.count(self.role, hopeful, MEMBER)
        rows = np.flatnonzero(support >= self.goal.needed_support(hopeful.lengths))
        if len(found.patterns) + len(rows) > self.goal.capacity:
            raise Crowded
        assert found.support is not None
        return Found(
            Patterns.concatenate([found.patterns, hopeful.take(rows)]), np.append(found.support, support[rows])
        )
