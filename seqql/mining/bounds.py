"""Bounds on the support of everything that an unfinished pattern can become, taken with the recognizer."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seqql.kernel import Ints
from seqql.mining.reach import span_tables
from seqql.mining.search import UNBOUNDED
from seqql.recognizer.postings import Postings, postings_of
from seqql.recognizer.problem import (
    AT_LEAST,
    BASE,
    BOUND,
    DISTINCT,
    MINIMAL_WINDOWS,
    MULTISET,
    OBJECTS,
    STARTS,
    TEST,
    WHOLE,
    WINDOWS,
    Problem,
)
from seqql.recognizer.recognize import Occurrences, Recognizer
from seqql.recognizer.sites import Sites
from seqql.results.patterns.store import Patterns
from seqql.runtime import Run

POSTINGS_PER_LISTING = 1 << 25


def support_bounds(
    problem: Problem,
    patterns: Patterns,
    run: Run,
    max_length: int = UNBOUNDED,
    postings: Postings | None = None,
    sites: Sites | None = None,
) -> Ints:
    """No pattern that extends one of these, or that names an event for one of its wildcards, has more support."""
    unfinished = unfinished_of(problem)
    if problem.counting.method in (OBJECTS, WINDOWS, STARTS):
        return Recognizer(unfinished, run, as_prefixes=True, postings=postings).count(patterns, sites)
    postings = postings or postings_of(problem)
    by_windows = replace(unfinished, counting=problem.counting._replace(method=MINIMAL_WINDOWS))
    recognizer = Recognizer(by_windows, run, as_prefixes=True, postings=postings)
    rarest = np.minimum.reduceat(np.diff(postings.start)[patterns.events], patterns.offsets[:-1])
    batch = np.cumsum((rarest + 1) * patterns.lengths) // POSTINGS_PER_LISTING
    batches = np.split(np.arange(len(patterns)), np.flatnonzero(np.diff(batch)) + 1)
    listings = (
        (recognizer.occurrences(patterns.take(rows), sites=sites and sites.take(rows)), rows) for rows in batches
    )
    bounds = np.concatenate([_near_windows(windows, len(rows), problem, max_length) for windows, rows in listings])
    return np.minimum(bounds, rarest) if problem.counting.method == DISTINCT else bounds


def unfinished_of(problem: Problem) -> Problem:
    """The problem without the limits that a pattern can come to meet by growing."""
    timing, automaton = problem.timing, problem.automaton
    rules = timing.rules.copy()
    rules[(rules[:, BASE] == WHOLE) & (rules[:, TEST] == AT_LEAST), BOUND] = 0
    timing = timing._replace(rules=rules, may_end=timing.may_end[:0])
    return replace(problem, timing=timing, automaton=automaton._replace(accepting=np.ones_like(automaton.accepting)))


def _near_windows(windows: Occurrences, patterns: int, problem: Problem, max_length: int) -> Ints:
    """Each counted occurrence needs a step or point of its own within the span of one of the minimal windows."""
    span_begin, span_end = span_tables(problem)
    begin, end = span_begin[windows.last], span_end[windows.first] + 1
    follows = np.flatnonzero(np.diff(windows.pattern) == 0) + 1
    begin[follows] = np.maximum(begin[follows], end[follows - 1])
    by_windows = problem.counting.method == MINIMAL_WINDOWS
    room = end - begin if by_windows else problem.sequences.step_start[end] - problem.sequences.step_start[begin]
    bounds = np.bincount(windows.pattern, room, patterns).astype(np.int64)
    has_lower_span = (problem.timing.rules[problem.timing.rules[:, BASE] == WHOLE, TEST] == AT_LEAST).any()
    if (
        by_windows
        and problem.layout.form == MULTISET
        and not len(problem.hierarchy.ancestors)
        and not has_lower_span
        and not len(problem.timing.may_start)
    ):
        # The minimal windows of a parallel episode that share a step all start with different ones of its items.
        return np.minimum(bounds, np.bincount(windows.pattern, minlength=patterns) * min(max_length, 1 << 30))
    return bounds
