"""Timing limits and `NO`, as rules on integer clocks."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from seqql.data.assembly import owners
from seqql.data.database import Database
from seqql.kernel import Flags, Ints
from seqql.language.conditions import Absence
from seqql.language.printer import printed
from seqql.language.shapes import Term
from seqql.language.timing import Duration, Limit, Scale
from seqql.planner.terms import TermBook
from seqql.recognizer.problem import (
    AT_LEAST,
    AT_MOST,
    LATER,
    NO_HOLES,
    NONE_BETWEEN,
    PREVIOUS,
    SELF,
    SIMULTANEOUS,
    STEP_CLOCK,
    TIME_CLOCK,
    WHOLE,
    Timing,
)

FARTHEST = 2**62  # no two times are this far apart


class Rule(NamedTuple):
    base: int
    test: int
    clock: int
    holes: int
    bound: int


def exact_bound(operator: str, value: Fraction) -> int:
    """The bound that `<=` or `>=` needs in order to say the same of whole numbers."""
    bounds = {"<": math.ceil(value) - 1, "<=": math.floor(value), ">=": math.ceil(value), ">": math.floor(value) + 1}
    return bounds[operator]


def whole_bound(operator: str, value: Fraction) -> int:
    """The same, for numbers within FARTHEST of 0, and small enough for a kernel."""
    return max(-FARTHEST, min(FARTHEST, exact_bound(operator, value)))


class RuleBook:
    """Numbers the rules of one query, and gathers the clocks that they read."""

    def __init__(self, database: Database, terms: TermBook) -> None:
        self._database, self._terms, self._log = database, terms, terms.vocabulary.log
        self.rules = {
            Rule(SELF, AT_MOST, STEP_CLOCK, NO_HOLES, 0): SIMULTANEOUS,
            Rule(PREVIOUS, AT_LEAST, STEP_CLOCK, NO_HOLES, 1): LATER,
        }
        self.wording: dict[int, str] = {}
        self._clocks: dict[object, Ints] = {"time": self._log.sequences.step_time}
        self._holes: dict[object, Flags] = {}
        self._may_start: list[Flags] = []
        self._may_end: list[Flags] = []

    def number(self, rule: Rule) -> int:
        return self.rules.setdefault(rule, len(self.rules))

    def limits(self, limits: Iterable[Limit], base: int, with_holes: bool = True) -> frozenset[int]:
        numbers = []
        for limit in limits:
            clock, amount, fails = self._measure(limit.duration)
            bound, holes = whole_bound(limit.operator, amount), NO_HOLES
            if base == WHOLE:
                if limit.is_upper and bound < 0:
                    fails = np.ones(len(self._log.sequences.step_time), np.bool_)
                if fails is not None:
                    self._may_start.append(~fails)
                    self._may_end.append(~fails)
            elif fails is not None and with_holes:
                holes = _index(self._holes, (clock, limit.duration.strict), fails)
            if limit.is_upper or bound > 0 or holes != NO_HOLES:
                numbers.append(self.number(Rule(base, AT_MOST if limit.is_upper else AT_LEAST, clock, holes, bound)))
                self.wording[numbers[-1]] = printed(limit)
        return frozenset(numbers)

    def forbidden(self, terms: Iterable[Term], base: int) -> frozenset[int]:
        numbers = []
        for term in terms:
            steps = self._terms.steps(term)
            clock = self.clock(term, np.cumsum(steps) - steps)
            numbers.append(self.number(Rule(base, NONE_BETWEEN, clock, NO_HOLES, 0)))
            self.wording[numbers[-1]] = f"NO {printed(term)}"
        return frozenset(numbers)

    def clock(self, key: object, readings: Ints) -> int:
        return _index(self._clocks, key, readings)

    def tables(self, absences: Sequence[Absence]) -> Timing:
        for absence in absences:
            (self._may_end if absence.side == "after" else self._may_start).append(self._clear_of(absence))
        clocks, holes = list(self._clocks.values()), list(self._holes.values())
        return Timing(
            np.array(list(self.rules), np.int64),
            np.array(clocks) if len(clocks) > 1 else clocks[TIME_CLOCK].reshape(1, -1),
            np.array(holes) if holes else np.zeros((0, 0), np.bool_),
            *(
                np.logical_and.reduce(masks) if masks else np.zeros(0, np.bool_)
                for masks in (self._may_start, self._may_end)
            ),
        )

    def _measure(self, duration: Duration) -> tuple[int, Fraction, Flags | None]:
        """The clock, the duration on it, and the steps that it cannot measure."""
        if duration.scale is Scale.STEP:
            return STEP_CLOCK, duration.amount, None
        if duration.scale in (Scale.NUMBER, Scale.ELAPSED):
            return TIME_CLOCK, self._log.timeline.ticks(duration), None
        clock = self._database.clock(duration, self._log)
        return self.clock((duration.scale, clock.name), clock.granule), duration.amount, clock.fails

    def _clear_of(self, absence: Absence) -> Flags:
        """The steps at which an occurrence may end, or start. BEFORE is AFTER with the steps reversed."""
        direction = 1 if absence.side == "after" else -1
        is_forbidden = self._terms.steps(absence.term)[::direction]
        step_object = owners(self._log.sequences.object_start)[::direction] * direction
        steps = np.arange(len(is_forbidden))
        forbidden = np.append(np.flatnonzero(is_forbidden), len(steps))
        following = forbidden[np.cumsum(is_forbidden)]
        object_last = np.searchsorted(step_object, step_object, "right") - 1
        is_clear = following > object_last
        if absence.within is None or not len(steps):
            return is_clear[::direction]
        clock, amount, fails = self._measure(absence.within)
        readings = steps if clock == STEP_CLOCK else list(self._clocks.values())[clock][::direction] * direction
        is_clear |= readings[np.minimum(following, object_last)] - readings > whole_bound("<=", amount)
        data_ends = object_last if clock == STEP_CLOCK else readings.max()
        if self._log.ends is not None and clock != STEP_CLOCK:
            ends = (
                self._log.ends
                if clock == TIME_CLOCK
                else self._database.clock(absence.within, self._log).at(self._log.ends)
            )
            data_ends = (ends * direction).max()
        is_known = data_ends - readings >= whole_bound(">=", amount)
        return (is_clear & is_known)[::direction] & (True if fails is None else ~fails)


def _index(arrays: dict[object, Ints], key: object, array: Ints) -> int:
    arrays.setdefault(key, array)
    return list(arrays).index(key)
