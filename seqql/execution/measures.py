"""Exact ratios, and Fisher's test."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from seqql.kernel import Floats, Ints


@dataclass(frozen=True)
class Ratio:
    """The product of the numerators over that of the denominators. Over 0 it is null, unless it `may_be_infinite`."""

    numerators: tuple[Ints, ...]
    denominators: tuple[Ints, ...]
    may_be_infinite: bool = False

    @classmethod
    def concatenate(cls, parts: Sequence[Ratio]) -> Ratio:
        numerators = tuple(map(np.concatenate, zip(*(part.numerators for part in parts), strict=True)))
        denominators = tuple(map(np.concatenate, zip(*(part.denominators for part in parts), strict=True)))
        return cls(numerators, denominators, parts[0].may_be_infinite)

    def __getitem__(self, rows: Ints) -> Ratio:
        above, below = (tuple(factor[rows] for factor in side) for side in (self.numerators, self.denominators))
        return Ratio(above, below, self.may_be_infinite)

    def __truediv__(self, other: Ratio) -> Ratio:
        """Null where the divisor is, since the divisor's denominators then make this 0 / 0."""
        return Ratio(self.numerators + other.denominators, self.denominators + other.numerators)

    def floats(self) -> Floats:
        above, below = (
            math.prod(factor.astype(np.float64) for factor in side) for side in (self.numerators, self.denominators)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            quotient = np.asarray(above) / below
        return quotient if self.may_be_infinite else np.where(np.isinf(quotient), np.nan, quotient)

    def sign_against(self, value: Fraction) -> Floats:
        """-1, 0 or 1 as the ratio is below, at or above the value; NaN for null. Near calls are made exactly."""
        approximate = nearest_float(value)
        difference = self.floats() - approximate
        near = np.flatnonzero(np.abs(difference) <= 1e-12 * abs(approximate))
        close = self[near]
        above, below = (
            math.prod(factor.astype(object) for factor in side) for side in (close.numerators, close.denominators)
        )
        difference[near] = np.sign(above * value.denominator - below * value.numerator)
        return np.sign(difference)


def nearest_float(value: Fraction) -> float:
    return float(value) if abs(value) < 10**300 else math.copysign(1e300, 1 if value > 0 else -1)


def fisher_p_values(support: Ints, objects: Ints, other_support: Ints, other_objects: Ints) -> Floats:
    """The chance of at least this support in the class, were the objects that have the pattern drawn at random."""
    tables, inverse = np.unique(np.array([support, objects, other_support, other_objects]), axis=1, return_inverse=True)
    hits, inside, other_hits, outside = tables
    # Sum the tail that lies away from the mode, whose terms only shrink. The lower tail is the other class's upper one.
    is_upper = hits * (inside + outside) >= inside * (hits + other_hits)
    hits, inside, other_hits, outside = np.where(is_upper, tables, [other_hits + 1, outside, hits - 1, inside])
    log_factorial = np.vectorize(lambda count: math.lgamma(count + 1) if count >= 0 else math.inf, otypes=[float])

    def log_choose(among: Ints, taken: Ints) -> Floats:
        return log_factorial(among) - log_factorial(taken) - log_factorial(among - taken)

    all_ways = log_choose(inside + outside, hits + other_hits)
    term = np.exp(log_choose(inside, hits) + log_choose(outside, other_hits) - all_ways)
    tail = np.zeros(len(term))
    while (term > tail * 1e-17).any():
        tail += term
        term = term * np.maximum(inside - hits, 0) * np.maximum(other_hits, 0) / (hits + 1) / (outside - other_hits + 1)
        hits, other_hits = hits + 1, other_hits - 1
    return np.clip(np.where(is_upper, tail, 1 - tail), 0, 1)[inverse.ravel()]
