"""Units, granularities and the limits that are written with them.

A unit's `position` of a moment is a number whose differences are distances, or None where no limit can hold.
"""

import operator
from dataclasses import dataclass
from datetime import date, timedelta
from fractions import Fraction

from tests.reference.log import csv_text, number_text

OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
SECONDS = {
    "week": 604800,
    "day": 86400,
    "hour": 3600,
    "minute": 60,
    "second": 1,
    "millisecond": Fraction(1, 1000),
    "": 1,
}
A_MONDAY = date(2024, 1, 1)


class Unit:
    def is_hole(self, moment, log):
        return False


@dataclass(frozen=True)
class Elapsed(Unit):
    """Elapsed time, or with no name the difference of two numbers."""

    name: str = ""

    def position(self, moment, log):
        return Fraction(moment.time, SECONDS[self.name]) if self.name else moment.time


@dataclass(frozen=True)
class Step(Unit):
    name = "step"

    def position(self, moment, log):
        return moment.step


@dataclass(frozen=True)
class Calendar(Unit):
    """Hours and minutes are real ones, so a repeated hour counts twice. Longer periods follow the wall clock."""

    period: str

    @property
    def name(self):
        return f"CALENDAR {self.period}"

    def position(self, moment, log):
        local = log.wall_clock(moment.time)
        month = local.year * 12 + local.month - 1
        return {
            "minute": moment.time // 60,
            "hour": (moment.time + log.local(moment.time).utcoffset().seconds % 3600) // 3600,
            "day": local.toordinal(),
            "week": (local.toordinal() - local.weekday()) // 7,
            "month": month,
            "quarter": month // 3,
            "year": local.year,
        }[self.period]


@dataclass(frozen=True)
class BusinessDay(Unit):
    holidays: tuple = ()

    @property
    def name(self):
        return "workday" if self.holidays else "business_day"

    def declaration(self):
        if self.holidays:
            days = ", ".join(f"'{day}'" for day in self.holidays)
            return f"CREATE OR REPLACE GRANULARITY workday AS business_day EXCEPT ({days})"

    def is_off(self, day):
        return day.weekday() >= 5 or day in self.holidays

    def is_hole(self, moment, log):
        return self.is_off(log.wall_clock(moment.time).date())

    def position(self, moment, log):
        day = log.wall_clock(moment.time).date()
        weeks, days = divmod((day - A_MONDAY).days, 7)
        return 5 * weeks + min(days, 5) - sum(holiday < day and holiday.weekday() < 5 for holiday in self.holidays)


@dataclass(frozen=True)
class Every(Unit):
    """`starting` is a number, or a time on the wall clock."""

    length: "Duration"
    starting: object
    name = "shift"

    def declaration(self):
        starting = f"'{self.starting}'" if self.length.unit.name else number_text(self.starting)
        return f"CREATE OR REPLACE GRANULARITY shift EVERY {self.length} STARTING {starting}"

    def position(self, moment, log):
        if log.kind == "number":
            return (moment.time - self.starting) // self.length.elapsed
        return (log.wall_clock(moment.time) - self.starting) // timedelta(seconds=int(self.length.elapsed))


@dataclass(frozen=True)
class Table(Unit):
    """Half-open (start, end) granules, in any order."""

    granules: tuple
    name = "term"

    def declaration(self):
        return "CREATE OR REPLACE GRANULARITY term FROM 'terms.csv' (START first, END next_first)"

    def files(self, log):
        return {"terms.csv": csv_text(("first", "next_first"), [map(log.written, ends) for ends in self.granules])}

    def is_hole(self, moment, log):
        return not any(start <= moment.time < end for start, end in self.granules)

    def position(self, moment, log):
        ended = sum(end <= moment.time for _, end in self.granules)
        return ended if ended < len(self.granules) else None


@dataclass(frozen=True)
class Duration:
    amount: object
    unit: Unit = Elapsed()
    strict: bool = False

    def __str__(self):
        unit = self.unit.name + "s" * (self.amount != 1) if self.unit.name else ""
        return " ".join(word for word in (number_text(self.amount), "STRICT" * self.strict, unit) if word)

    @property
    def elapsed(self):
        return self.amount * SECONDS[self.unit.name]

    def compares(self, sign, earlier, later, log):
        """Whether `distance sign self` holds of the distance between two moments."""
        if self.strict and (self.unit.is_hole(earlier, log) or self.unit.is_hole(later, log)):
            return False
        start, end = self.unit.position(earlier, log), self.unit.position(later, log)
        return None not in (start, end) and OPERATORS[sign](end - start, self.amount)


@dataclass(frozen=True)
class Limit:
    """`measure sign duration`, or `measure BETWEEN least AND duration`."""

    measure: str
    sign: str
    duration: Duration
    least: object = None

    def __str__(self):
        least = f"{number_text(self.least)} AND " if self.sign == "BETWEEN" else ""
        return f"{self.measure} {self.sign} {least}{self.duration}"

    def bounds(self):
        if self.sign not in ("=", "BETWEEN"):
            return [self]
        least = Duration(
            self.duration.amount if self.sign == "=" else self.least, self.duration.unit, self.duration.strict
        )
        return [Limit(self.measure, ">=", least), Limit(self.measure, "<=", self.duration)]

    @property
    def is_upper(self):
        return self.sign in ("<", "<=")

    def holds(self, earlier, later, log):
        return self.duration.compares(self.sign, earlier, later, log)


def bounds_on(measure, limits):
    return [bound for limit in limits if limit.measure == measure for bound in limit.bounds()]


def first(points):
    return min(point.moment for point in points)


def last(points):
    return max(point.moment for point in points)


def gaps_hold(limits, element, following, log):
    return all(
        bound.holds(first(element), last(following), log)
        if bound.is_upper
        else bound.holds(last(element), first(following), log)
        for bound in bounds_on("gap", limits)
    )


def extent_holds(measure, limits, points, log):
    """For `span` and `spread`, which both run from the first time of some points to the last."""
    return all(bound.holds(first(points), last(points), log) for bound in bounds_on(measure, limits))


def spread_holds(limits, element, log):
    if bounds_on("spread", limits):
        return extent_holds("spread", limits, element, log)
    return first(element) == last(element)
