"""SPIRIT, after Garofalakis, Rastogi and Shim: GSP's levels, with ever more of the shape pushed into the candidates."""

from __future__ import annotations

import numpy as np

from seqql.kernel import Ints
from seqql.mining.counters import counter
from seqql.mining.levelwise.containment import TreeCounter
from seqql.mining.levelwise.joins import by_appending, by_overlap, by_prepending
from seqql.mining.levelwise.levels import UNCOUNTED, Levelwise
from seqql.mining.levelwise.pruning import ANYTHING, FROM_START, ON_PATH, TO_ACCEPTANCE, Sieve, spelt
from seqql.mining.search import Found, Goal
from seqql.mining.uniform import countable, limits_of, narrowed, with_splits
from seqql.recognizer.problem import Problem
from seqql.results.patterns.store import Patterns
from seqql.runtime import Run

# Each variant joins only on the parts that it admits too: both ends of a path, the end of one, or its beginning.
VARIANTS = {
    "N": (ANYTHING, by_overlap),
    "L": (ON_PATH, by_overlap),
    "V": (ON_PATH | TO_ACCEPTANCE, by_prepending),
    "R": (ON_PATH | FROM_START, by_appending),
}
FEW_EXTENSIONS = 1 << 10


def search(problem: Problem, goal: Goal, run: Run, variant: str) -> Found:
    limits, members, (admitted, join) = limits_of(problem, run), countable(problem), VARIANTS[variant]
    count_support = counter(TreeCounter, problem, run)

    def count(candidates: Ints, shorter: Ints) -> Ints:
        """R counts only whole spellings, unless the unfinished ones are many or may be going round a loop."""
        are_few = len(shorter) * problem.event_count <= FEW_EXTENSIONS
        if variant != "R" or not are_few or not 1 < candidates.shape[1] < len(problem.automaton.accepting):
            return count_support(candidates)
        support, is_whole = np.full(len(candidates), UNCOUNTED), spelt(problem, Patterns.of_rows(candidates))
        if is_whole.any():
            support[is_whole] = count_support(candidates[is_whole])
        return support

    found = Levelwise(members, narrowed(problem, goal), run, Sieve(admitted, limits.has_max_gap), join, count).search()
    if variant == "R":
        found = found.take(np.flatnonzero(spelt(problem, found.patterns)))
    return with_splits(problem, found)
