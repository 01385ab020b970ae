"""A shape as a test on patterns alone, for searches that make their candidates before they look at the data."""

from __future__ import annotations

import numpy as np

from seqql.kernel import Flags, Ints
from seqql.recognizer.problem import ALWAYS, NEVER, Problem, remembered
from seqql.results.patterns.store import KIND_BITS, KIND_MASK, SAME, Patterns

DEAD, START = 0, 1
FEW = 32


class Speller:
    """The problem's automaton without its timing, made deterministic as far as it is used."""

    def __init__(self, problem: Problem) -> None:
        self._automaton, self._terms = problem.automaton, problem.terms
        self.state_sets: list[frozenset[int]] = [frozenset(), frozenset([0])]
        self._numbers = {states: number for number, states in enumerate(self.state_sets)}
        self._targets: dict[int, int] = {}

    def state_of(self, states: frozenset[int]) -> int:
        if states not in self._numbers:
            self._numbers[states] = len(self.state_sets)
            self.state_sets.append(states)
        return self._numbers[states]

    def after(self, states: Ints, items: Ints) -> Ints:
        """The state that each item leads to."""
        letters = self._terms.event_class[items >> KIND_BITS] << KIND_BITS | items & KIND_MASK
        keys, inverse = np.unique(states.astype(np.int64) << 32 | letters, return_inverse=True)
        self._targets |= {
            key: self.target(key >> 32, (key & 0xFFFFFFFF) >> KIND_BITS, key & KIND_MASK)
            for key in keys.tolist()
            if key not in self._targets
        }
        return np.array([self._targets[key] for key in keys.tolist()], np.int64)[inverse]

    def accepts(self, states: Ints) -> Flags:
        return np.array([self._automaton.accepting[list(each)].any() for each in self.state_sets])[states]

    def target(self, before: int, event_class: int, kind: int) -> int:
        first_move, verdict = self._automaton.first_move, self._terms.verdict
        targets = {
            target
            for state in self.state_sets[before]
            for move_kind, term, target, _ in self._automaton.moves[first_move[state] : first_move[state + 1]].tolist()
            if move_kind == kind and verdict[term, event_class] != NEVER
        }
        return self.state_of(frozenset(targets))


def points_fitting(problem: Problem, term: int) -> Flags:
    event_class, verdict, by_point = problem.terms
    if verdict[term, 0] in (ALWAYS, NEVER):
        return (verdict[term] == ALWAYS)[event_class][problem.sequences.event]
    return by_point[verdict[term, 0]]


def events_fitting(problem: Problem, term: int) -> Ints:
    """The events that have a point that fits the term."""

    def find() -> Ints:
        verdict = problem.terms.verdict[term]
        if verdict[0] in (ALWAYS, NEVER):
            return np.flatnonzero((verdict == ALWAYS)[problem.terms.event_class])
        return np.flatnonzero(np.bincount(problem.sequences.event[problem.terms.by_point[verdict[0]]]))

    return remembered(problem.of_query, ("events_fitting", term), find)


def few_spellings(problem: Problem) -> Patterns | None:
    """All the patterns that the shape spells, if they are so few that to count each is the quickest search."""
    return remembered(problem.of_query, "few_spellings", lambda: _spellings(problem))


def _spellings(problem: Problem) -> Patterns | None:
    automaton = problem.automaton
    spelt: set[tuple[int, ...]] = set()
    prefixes: set[tuple[tuple[int, ...], int]] = {((), 0)}
    for _ in range(len(automaton.accepting)):
        longer = set()
        for prefix, state in prefixes:
            for kind, term, target, _guard in automaton.moves[slice(*automaton.first_move[state : state + 2])].tolist():
                events = events_fitting(problem, term)
                if len(events) > FEW or target == state:
                    return None
                for event in events.tolist():
                    extended = (*prefix, event << KIND_BITS | kind)
                    if kind != SAME or well_formed(problem, np.array([extended]))[0]:
                        longer.add((extended, target))
        prefixes = longer
        spelt |= {prefix for prefix, state in prefixes if automaton.accepting[state]}
        if len(prefixes) + len(spelt) > FEW:
            return None
        if not prefixes:
            return Patterns.of(sorted(spelt))
    return None


def well_formed(problem: Problem, rows: Ints) -> Flags:
    """Whether the last item of each row of items may follow the others: an element's events rise, and are unrelated."""
    events = rows >> KIND_BITS
    in_element = rows[:, -1] & KIND_MASK == SAME
    allowed = ~in_element | (events[:, -1] > events[:, -2]) if rows.shape[1] > 1 else ~in_element
    start, ancestors = problem.hierarchy
    if len(ancestors):
        pairs = np.repeat(np.arange(len(start) - 1), np.diff(start)) << 32 | ancestors
        for column in range(rows.shape[1] - 2, -1, -1):
            one, other = events[:, -1].astype(np.int64), events[:, column].astype(np.int64)
            allowed &= ~(in_element & (np.isin(one << 32 | other, pairs) | np.isin(other << 32 | one, pairs)))
            in_element &= rows[:, column] & KIND_MASK == SAME
    return allowed
