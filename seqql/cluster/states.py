"""What state a stretch of an object would have to hand on for a problem, and when there is no small one."""

from __future__ import annotations

from itertools import product

import numpy as np

from seqql.mining.spelling import Speller
from seqql.recognizer.handover import LATEST, UNUSED, WAITING
from seqql.recognizer.problem import (
    AT_LEAST,
    AT_MOST,
    BASE,
    DISTINCT,
    GRAPH,
    GUARD,
    KIND,
    LATER,
    MULTISET,
    NEVER,
    NO_HOLES,
    OVERLAPPING,
    PREVIOUS,
    SEQUENCE,
    STEP_CLOCK,
    TEST,
    WHOLE,
    Problem,
    remembered,
)
from seqql.results.patterns.store import SAME, SPLIT

MOST_CELLS = 5000  # states times classes of events; a larger shape is taken to have several readings


class NoSmallState(Exception):
    """Why, in words that follow "since"."""


def memory_for(problem: Problem, longest_object: int) -> int:
    """`problem` may be an outline, which has the whole range of each clock."""
    if reason := why_latest_is_not_best(problem):
        raise NoSmallState(reason)
    if problem.counting.method == OVERLAPPING:
        raise NoSmallState("an overlapping occurrence is judged against the first through each of its points")
    if problem.counting.method != DISTINCT:
        return LATEST
    rules, clocks, automaton = problem.timing.rules, problem.timing.clocks, problem.automaton
    ranges = {STEP_CLOCK: longest_object} | dict(enumerate(np.ptp(clocks, axis=1).tolist()))
    binds = np.array([test != AT_MOST or bound < ranges[clock] for _, test, clock, _, bound in rules.tolist()])
    binds[: LATER + 1] = False
    if not binds.any() and problem.layout.form == SEQUENCE:
        return WAITING
    expires, moves = binds & (rules[:, TEST] == AT_MOST), automaton.moves[automaton.first_move[1] :]
    edges = automaton.guards[moves[moves[:, KIND] != SAME, GUARD]]
    every_gap_ends = edges[:, expires & (rules[:, BASE] == PREVIOUS)].any(axis=1).all()
    if (every_gap_ends and problem.layout.form == SEQUENCE) or (expires & (rules[:, BASE] == WHOLE)).any():
        return UNUSED
    raise NoSmallState("with no upper bound on span or on every gap, DISTINCT would keep its unused points for ever")


def why_latest_is_not_best(problem: Problem) -> str | None:
    """If there is no reason, each pattern and prefix has an exact network, in which a later match can do no less."""
    timing, form = problem.timing, problem.layout.form
    base, test, _, holes, _ = timing.rules.T
    ties_events = len(timing.may_start) or len(timing.may_end) or len(problem.hierarchy.ancestors)
    reasons = {
        "any of a graph's nodes may be those still to come": form == GRAPH,
        "aggregates tell every partial match from the others": len(problem.row_tests.row_start),
        "an element with a spread may lie on both sides of a cut": problem.has_spread,
        "a lower bound on span needs the early starts too": ((base == WHOLE) & (test == AT_LEAST)).any(),
        "a later match may lie in a hole of a granularity": (holes != NO_HOLES).any(),
        "a taxonomy or NO ties the events of a parallel episode together": form == MULTISET and ties_events,
    }
    for reason, holds in reasons.items():
        if holds:
            return reason
    has_one_reading = remembered(problem.of_query, "has_one_reading", lambda: _has_one_reading(problem))
    return None if has_one_reading else "the shape can read one prefix under different limits"


def _has_one_reading(problem: Problem) -> bool:
    """Whether all the moves that an item can take after any prefix test it alike."""
    automaton, verdict, speller = problem.automaton, problem.terms.verdict, Speller(problem)
    for number, states in enumerate(speller.state_sets):  # it grows as targets are found
        if number * verdict.shape[1] > MOST_CELLS:
            return False
        moves = [
            move
            for state in states
            for move in automaton.moves[slice(*automaton.first_move[state : state + 2])].tolist()
        ]
        for event_class, kind in product(range(verdict.shape[1]), range(SPLIT + 1)):
            speller.target(number, event_class, kind)
            tests = {
                (guard, automaton.holds_anchor[target], verdict[term, event_class])
                for move_kind, term, target, guard in moves
                if move_kind == kind and verdict[term, event_class] != NEVER
            }
            if len(tests) > 1:
                return False
    return True
