"""Where to look for the occurrences of some patterns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqql.kernel import Ints
from seqql.results.patterns.store import offsets_of


class Sites(NamedTuple):
    """A site is a stretch of steps. Those of one pattern rise, and each of its occurrences lies within one."""

    of_pattern: Ints  # [pattern, (begin, end)]
    steps: Ints  # [site, (first, last)]

    @classmethod
    def in_turn(cls, first_site: Ints, steps: Ints) -> Sites:
        """Pattern i has the sites `first_site[i]:first_site[i + 1]`."""
        return cls(np.column_stack([first_site[:-1], first_site[1:]]), steps)

    @classmethod
    def concatenate(cls, parts: Sequence[Sites]) -> Sites:
        firsts = offsets_of(np.array([len(part.steps) for part in parts]))
        of_pattern = np.concatenate([part.of_pattern + first for part, first in zip(parts, firsts, strict=False)])
        return cls(of_pattern, np.concatenate([part.steps for part in parts]))

    def take(self, rows: Ints | slice) -> Sites:
        return self._replace(of_pattern=self.of_pattern[rows])
