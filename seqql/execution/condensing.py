"""`CLOSED` and `MAXIMAL`, as a filter on the patterns that pass."""

from __future__ import annotations

import numpy as np

from seqql.kernel import Flags, Ints
from seqql.recognizer.problem import MULTISET, Problem
from seqql.results.patterns.containment import contained, generalized_multisets, prefixed, with_ancestors
from seqql.results.patterns.store import KIND_BITS, NEXT, Patterns
from seqql.runtime import Run


def uncontained(
    problem: Problem, patterns: Patterns, profiles: Patterns | None, support: Ints | None, run: Run
) -> Flags:
    """The patterns that no other contains. Given supports, only one with the same support counts."""
    if problem.layout.form == MULTISET:
        containers, owner = generalized_multisets(patterns, problem.hierarchy)
    else:
        containers, owner = with_ancestors(patterns, problem.hierarchy), np.arange(len(patterns))
    heads = [] if profiles is None else [profiles]
    if support is not None:
        # Each support becomes an event of its own, in front: containment then never crosses supports.
        first_code = max([problem.event_count, *(int(head.events.max(initial=0)) + 1 for head in heads)])
        codes = first_code + np.unique(support, return_inverse=True)[1]
        heads.append(Patterns.of_rows(codes[:, None] << KIND_BITS | NEXT))
    for head in heads:
        patterns, containers = prefixed(head, patterns), prefixed(head.take(owner), containers)
    return ~contained(patterns, containers, owner, run)
