"""A backward pass that learns, for each state and step, how soon an occurrence there could still be complete."""

from __future__ import annotations

import numpy as np

from seqql.data.assembly import owners
from seqql.data.sequences import Sequences
from seqql.kernel import Flags, Ints, helper, in_place_kernel
from seqql.mining.reach import EARLIEST, LATEST, Reach, reach_of
from seqql.mining.spelling import points_fitting
from seqql.recognizer.problem import (
    GUARD,
    KIND,
    TARGET,
    TERM,
    Automaton,
    Problem,
    Terms,
    fits,
    permits,
    remembered,
)
from seqql.results.patterns.store import SAME
from seqql.runtime import Run

NEVER_ENDS = 2**31 - 1
LARGEST_TABLE = 1 << 27  # moves times steps; past this the pass may cost more than it saves


def soonest_ends(problem: Problem, reach: Reach, run: Run) -> Ints:
    """[step, state]: no occurrence that is in this state at this step ends sooner. Empty if nothing is learnt."""

    def build() -> Ints:
        automaton, steps, may_end = problem.automaton, len(problem.sequences.step_time), problem.timing.may_end
        can_fail = len(may_end) or not automaton.accepting[1:].all()
        if problem.has_spread or not can_fail or len(automaton.moves) * steps > LARGEST_TABLE:
            return np.zeros((0, 0), np.int32)
        soonest = np.empty((steps, len(automaton.accepting)), np.int32)
        cuts = np.linspace(0, len(problem.role), run.settings.threads + 1).astype(int).tolist()

        def look_back(part: int) -> None:
            sequences = problem.sequences._replace(
                object_start=problem.sequences.object_start[cuts[part] : cuts[part + 1] + 1]
            )
            cursors = np.empty((len(automaton.moves), 3), np.int64)
            _look_back(sequences, automaton, problem.terms, reach, may_end, cursors, soonest)

        run.map(look_back, range(run.settings.threads), "reading the shape backward")
        return soonest

    return remembered(problem.of_query, "soonest_ends", build)


def viable_points(problem: Problem, run: Run) -> Flags | None:
    """The usable points, less those after which no reading of a repeating shape can be completed."""

    def build() -> Flags | None:
        automaton = problem.automaton
        repeats = (automaton.moves[:, TARGET] <= owners(automaton.first_move)).any()
        if problem.shape_is_free or not repeats or automaton.accepting[1:].all():
            return problem.usable
        soonest = soonest_ends(problem, reach_of(problem, run), run)
        if not len(soonest):
            return problem.usable
        viable = np.zeros(len(problem.sequences.event), np.bool_)
        for term, target in np.unique(automaton.moves[:, [TERM, TARGET]], axis=0).tolist():
            viable |= points_fitting(problem, term) & (soonest[:, target] != NEVER_ENDS)[problem.point_step]
        return viable if problem.usable is None else viable & problem.usable

    return remembered(problem.of_query, "viable_points", build)


SCANNED, NEAREST, LEAST = range(3)  # for a move: how far back it has read, its last success, and the best so far


@in_place_kernel
def _look_back(
    sequences: Sequences, automaton: Automaton, terms: Terms, reach: Reach, may_end: Flags, cursors: Ints, soonest: Ints
) -> None:
    moves = automaton.moves
    for member in range(len(sequences.object_start) - 1):
        begin, end = sequences.object_start[member], sequences.object_start[member + 1]
        for move in range(len(moves)):
            cursors[move, SCANNED], cursors[move, NEAREST], cursors[move, LEAST] = end, NEVER_ENDS, NEVER_ENDS
        for step in range(end - 1, begin - 1, -1):
            for state in range(len(automaton.accepting) - 1, 0, -1):
                best = step if automaton.accepting[state] and permits(may_end, step) else NEVER_ENDS
                for move in range(automaton.first_move[state], automaton.first_move[state + 1]):
                    term, target, guard = moves[move, TERM], moves[move, TARGET], moves[move, GUARD]
                    if moves[move, KIND] == SAME:
                        if target != state and _has_fit(sequences, terms, term, step):
                            best = min(best, soonest[step, target])
                        continue
                    while cursors[move, SCANNED] > reach.table[reach.row[guard, EARLIEST], step]:
                        later = cursors[move, SCANNED] = cursors[move, SCANNED] - 1
                        if soonest[later, target] != NEVER_ENDS and _has_fit(sequences, terms, term, later):
                            cursors[move, NEAREST] = later
                            cursors[move, LEAST] = min(cursors[move, LEAST], soonest[later, target])
                    if cursors[move, NEAREST] <= reach.table[reach.row[guard, LATEST], step]:
                        best = min(best, cursors[move, LEAST])
                soonest[step, state] = best


@helper
def _has_fit(sequences: Sequences, terms: Terms, term: int, step: int) -> bool:
    found = False
    for point in range(sequences.step_start[step], sequences.step_start[step + 1]):
        found = found or fits(terms, term, sequences.event[point], point)
    return found
