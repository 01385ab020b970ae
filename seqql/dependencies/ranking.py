"""The best dependencies found so far, which all threads share."""

from __future__ import annotations

import threading

import numpy as np

from seqql.errors import LimitError
from seqql.kernel import Ints
from seqql.runtime import Run

# The columns of a dependency's row. Its cells come last, padded with -1.
SCORE, LENGTH, BOTH, ANTECEDENTS, CONSEQUENTS, FIRST_CELL = range(6)
ADVICE = "lower the LIMIT, or bound the length in WHERE"


class Ranking:
    """Orders by score, then the shorter and the commoner first, then by cells, so the order of arrival does not matter.

    `bar` is the score and the length of the last row that is within the limit.
    """

    def __init__(self, limit: int, run: Run) -> None:
        self.bar = (-1, 0)
        self._limit, self._run = limit, run
        self._parts = [np.empty((0, FIRST_CELL), np.int64)]
        self._held = 0
        self._lock = threading.Lock()

    def add(self, rows: Ints) -> None:
        with self._lock:
            self._parts.append(rows.copy())
            self._held += len(rows)
            most = self._run.settings.max_patterns
            if min(self._held, self._limit) > most:
                raise LimitError(f"the search must hold more than max_patterns ({most:,}) dependencies", hint=ADVICE)
            self._run.reserve(3 * self._held * rows[0].nbytes, "the result", ADVICE)
            if self._held >= 2 * self._limit:
                self.best()

    def best(self) -> Ints:
        """Drop the rows past the limit, and return the rest in order."""
        width = self._parts[-1].shape[1]
        padded = [np.pad(part, ((0, 0), (0, width - part.shape[1])), constant_values=-1) for part in self._parts]
        rows = np.concatenate(padded)
        order = np.lexsort((*rows[:, FIRST_CELL:].T[::-1], -rows[:, BOTH], rows[:, LENGTH], -rows[:, SCORE]))
        rows = rows[order[: self._limit]]
        self._parts, self._held = [rows], len(rows)
        if 0 < len(rows) == self._limit:
            self.bar = (int(rows[-1, SCORE]), int(rows[-1, LENGTH]))
        return rows
