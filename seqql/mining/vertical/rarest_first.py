"""Events renumbered from the rarest up. A parallel episode may grow in any order, and this one keeps id-lists short."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seqql.recognizer.problem import Problem
from seqql.results.patterns.store import KIND_BITS, NEXT, Patterns


class RarestFirst:
    def __init__(self, problem: Problem) -> None:
        sequences = problem.sequences
        self._event_of = np.argsort(np.bincount(sequences.event, minlength=problem.event_count), kind="stable")
        ranks = np.argsort(self._event_of).astype(np.int32)[sequences.event]
        self.problem = replace(problem, sequences=sequences._replace(event=ranks), of_sequences={}, of_query={})

    def restored(self, episodes: Patterns) -> Patterns:
        keys = np.sort(np.repeat(np.arange(len(episodes)), episodes.lengths) << 32 | self._event_of[episodes.events])
        return Patterns(episodes.offsets, ((keys & 0xFFFFFFFF) << KIND_BITS | NEXT).astype(np.int32))
