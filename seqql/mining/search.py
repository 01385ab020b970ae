"""What every search is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from seqql.kernel import Ints
from seqql.recognizer.sites import Sites
from seqql.results.patterns.store import Patterns

UNBOUNDED = 2**62
EVERY, CLOSED, MAXIMAL = range(3)
ADVICE = "raise the support in HAVING, or bound length, gap or span in WHERE"


class Goal(NamedTuple):
    """The patterns that are wanted. A search must find all of them, and may find others."""

    min_support: int = 1
    tie_length: int = UNBOUNDED  # longer patterns are wanted only with more than min_support
    min_length: int = 1
    max_length: int = UNBOUNDED
    min_size: int = 1
    max_size: int = UNBOUNDED
    min_width: int = 1
    max_width: int = UNBOUNDED
    condense: int = EVERY  # otherwise, a search may leave out patterns that are not closed, or not maximal
    capacity: int = UNBOUNDED  # a search that must hold more patterns than this raises Crowded
    keeps_sites: bool = False  # the occurrences will be listed, so a search that knows where they are should say
    # A depth-first search keeps to the patterns whose first two events' codes leave these remainders by `lanes`.
    lanes: int = 1
    first_lane: int = 0
    second_lane: int = 0

    def needed_support(self, length: int | Ints) -> Any:
        return self.min_support + (length > self.tie_length)


class Level(NamedTuple):
    """The work on the patterns of one length."""

    length: int
    candidates: int
    pruned: int  # of the candidates, without counting them
    frequent: int
    seconds: float | None = None


class Filtered(NamedTuple):
    """The work of the recognizer within a search."""

    candidates: int
    seconds: float


@dataclass(frozen=True)
class Found:
    """Patterns of one length come in the order of their items. `support` is None where the recognizer must count."""

    patterns: Patterns
    support: Ints | None = None
    other_support: Ints | None = None  # among the outsiders, if the search counted them
    levels: Sequence[Level] = field(default_factory=list)
    filtered: Filtered | None = None
    sites: Sites | None = None

    def take(self, rows: Ints) -> Found:
        support, other = (None if counts is None else counts[rows] for counts in (self.support, self.other_support))
        return Found(
            self.patterns.take(rows), support, other, self.levels, self.filtered, self.sites and self.sites.take(rows)
        )

    def in_order(self) -> Found:
        return self.take(np.argsort(self.patterns.trie().node))


class Crowded(Exception):
    """A search passed its goal's capacity. On one thread, a depth-first search can say what it found first."""

    def __init__(self, first_found: Found | None = None) -> None:
        super().__init__()
        self.first_found = first_found
