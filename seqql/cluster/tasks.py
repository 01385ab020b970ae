"""What a worker does with a piece: search it, or count in it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seqql.cluster.cutting import IN_SCAN_ORDER
from seqql.cluster.pieces import Piece
from seqql.cluster.states import why_latest_is_not_best
from seqql.kernel import Ints
from seqql.language.sources import Name
from seqql.mining.bounds import support_bounds, unfinished_of
from seqql.mining.counters import NewCounter
from seqql.mining.search import Crowded, Found, Goal
from seqql.mining.viability import viable_points
from seqql.planner.strategies import plan_of
from seqql.recognizer.postings import Postings, postings_of
from seqql.recognizer.problem import DISTINCT, MEMBER, MINIMAL_WINDOWS, OBJECTS, SEQUENCE, STARTS, Counting, Problem
from seqql.recognizer.recognize import Recognizer
from seqql.results.patterns.store import Patterns, offsets_of
from seqql.runtime import Run


class Searched(NamedTuple):
    """A search that passed its capacity is not complete, and gives what it found first, if it can."""

    found: Found | None
    is_complete: bool = True


def points_by_event(run: Run, piece: Piece, role: Ints) -> Ints:
    """Of the members, in the steps that the piece owns."""
    problem, cut = piece.posed(role), piece.cut
    owned = slice(*problem.sequences.step_start[[cut.begin - cut.low, cut.end - cut.low]])
    is_member = np.repeat(problem.role == MEMBER, problem.sequences.points_by_object())
    return np.bincount(problem.sequences.event[owned][is_member[owned]], minlength=problem.event_count)


def weigh(run: Run, piece: Piece, role: Ints) -> int:
    """The piece's share of any support is roughly in proportion to this."""
    problem, cut = piece.posed(role), piece.cut
    steps = np.diff(problem.sequences.object_start.clip(cut.begin - cut.low, cut.end - cut.low))[problem.role == MEMBER]
    return len(steps) if problem.counting.method == OBJECTS else int(steps.sum())


def search(run: Run, piece: Piece, role: Ints, goal: Goal, strategy: Name | None) -> Searched:
    """The patterns that reach the goal in all that the piece holds, with the supports that it owns, if known."""
    problem = piece.posed(role)
    try:
        found = plan_of(problem, strategy).search(problem, goal, run)
    except Crowded as crowded:
        return Searched(crowded.first_found, is_complete=False)
    if not piece.cut.overlap:
        return Searched(found)
    if found.support is None or problem.counting.method in IN_SCAN_ORDER:
        return Searched(Found(found.patterns))
    if piece.cut.end == piece.cut.high:
        return Searched(found)
    others = Recognizer(piece.overlap_after().posed(role), run).count(found.patterns)
    return Searched(Found(found.patterns, found.support - others))


def total(run: Run, *pieces: Piece, tally: Callable[..., Ints], role: Ints, countings: list[Counting]) -> Ints:
    """What starts in the overlap belongs to the next piece, and is just what the overlap gives when taken alone."""

    def tallied(pieces: tuple[Piece, ...]) -> Ints:
        return tally(*(piece.posed(role, counting) for piece, counting in zip(pieces, countings, strict=True)), run)

    if pieces[0].cut.end == pieces[0].cut.high:
        return tallied(pieces)
    return tallied(pieces) - tallied(tuple(piece.overlap_after() for piece in pieces))


def supports(patterns: Patterns, among: int, problem: Problem, run: Run) -> Ints:
    return Recognizer(problem, run, among).count(patterns)


def count_for_strategy(run: Run, whole: Piece, role: Ints, new_counter: NewCounter, candidates: Ints) -> Ints:
    return new_counter(whole.posed(role), run)(candidates)


def bounds(run: Run, piece: Piece, prefixes: Patterns, role: Ints, max_length: int) -> Ints:
    """No pattern that starts with one of these, which are of one length, has more support in the piece."""
    problem = piece.posed(role)
    postings, unfinished, method = postings_of(problem), unfinished_of(problem), problem.counting.method
    if (viable := viable_points(problem, run)) is not None:
        kept = viable[postings.point]
        postings = Postings(offsets_of(kept)[postings.start], postings.step[kept], postings.point[kept])

    def count_by(counting: Counting) -> Ints:
        return Recognizer(replace(unfinished, counting=counting), run, MEMBER, True, postings).count(prefixes)

    def points_at(item: int) -> Ints:
        return count_by(Counting(STARTS, root=item))

    if method == DISTINCT:
        return np.minimum(points_at(0), points_at(int(prefixes.lengths[0]) - 1))
    if method == MINIMAL_WINDOWS and problem.layout.form == SEQUENCE and not problem.has_spread:
        return points_at(0) if why_latest_is_not_best(problem) else count_by(problem.counting)
    return support_bounds(problem, prefixes, run, max_length, postings)
