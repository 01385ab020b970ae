"""The G statistic of a 2 x 2 table, and the most that more specific sides can reach.

A score is G in fixed point. Sums of whole numbers do not depend on their order, so mirrored tables tie exactly.
"""

from __future__ import annotations

import math

import numpy as np

from seqql.kernel import Ints, helper, subroutine


def score_unit(positions: int) -> float:
    """The score of G = 1: as fine as 64 bits allow."""
    return 2.0 ** (60 - math.ceil(math.log2(2 * positions * math.log(positions) + 1)))


def score_terms(positions: int) -> Ints:
    """2 n ln n as a score, for each n up to `positions`."""
    counts = np.arange(positions + 1)
    return np.rint(2 * counts * np.log(np.maximum(counts, 1)) * score_unit(positions)).astype(np.int64)


@subroutine
def score(terms: Ints, both: int, antecedents: int, consequents: int) -> int:
    total = len(terms) - 1
    if both * total == antecedents * consequents:
        return 0
    neither = total - antecedents - consequents + both
    observed = terms[both] + terms[antecedents - both] + terms[consequents - both] + terms[neither]
    margins = terms[antecedents] + terms[total - antecedents] + terms[consequents] + terms[total - consequents]
    return max(0, observed - margins + terms[total])


@helper
def antecedent_bound(terms: Ints, antecedents: int) -> int:
    """The best score of this antecedent, or a more specific one, with any consequent.

    G is 2N times the sides' mutual information. That is at most the antecedent's entropy, which rises up to N / 2.
    """
    count = min(antecedents, (len(terms) - 1) // 2)
    return score(terms, count, count, count)


@helper
def consequent_bound(terms: Ints, both: int, antecedents: int, outside: int) -> int:
    """The best score of this antecedent with a consequent that holds at most `both` times with it, `outside` without.

    With the antecedent fixed, G is convex in those two counts, so it is greatest at a corner of their range.
    """
    positive = max(score(terms, both, antecedents, both), score(terms, 1, antecedents, 1))
    negative = max(score(terms, 1, antecedents, 1 + outside), score(terms, both, antecedents, both + outside))
    return max(positive, negative)


@helper
def margins_bound(terms: Ints, most_both: int, antecedents: int, consequents: int) -> int:
    """The best score of two sides with these counts that hold together at most so often. G is convex in that too."""
    fewest = max(0, antecedents + consequents - (len(terms) - 1))
    most = min(most_both, consequents)
    return max(score(terms, fewest, antecedents, consequents), score(terms, most, antecedents, consequents))
