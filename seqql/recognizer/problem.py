"""A query and its data, compiled to the arrays that kernels read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from seqql.data.assembly import owners
from seqql.data.sequences import Sequences
from seqql.kernel import Flags, Ints, helper
from seqql.results.patterns.containment import Hierarchy

Value = TypeVar("Value")

# A rule bounds the distance on a clock from a base to an element. These are its columns:
BASE, TEST, CLOCK, HOLES, BOUND = range(5)
# Its base is the element itself, the one before it, the one before an elastic edge, or the occurrence's first.
SELF, PREVIOUS, ANCHOR, WHOLE = range(4)
# AT_MOST measures from the base's first step to the element's last, and AT_LEAST from the base's last to the
# element's first. NONE_BETWEEN's clock counts the forbidden steps before each step.
AT_MOST, AT_LEAST, NONE_BETWEEN = range(3)
STEP_CLOCK = -1  # reads the step's own index
TIME_CLOCK = 0
NO_HOLES = -1
# Every query has these two rules: an element is one step, and it comes after the element before it.
SIMULTANEOUS, LATER = range(2)


class Timing(NamedTuple):
    """Within an object, no clock falls from one step to the next."""

    rules: Ints  # [rule, column]
    clocks: Ints  # [clock, step]
    holes: Flags  # [row, step]: the steps that a rule cannot measure
    may_start: Flags  # by step, or empty if an occurrence may start anywhere
    may_end: Flags


KIND, TERM, TARGET, GUARD = range(4)  # the columns of a move


class Automaton(NamedTuple):
    """A shape that reads a pattern item by item, from state 0. No move within an element leads to a lower state."""

    first_move: Ints  # state s has the moves first_move[s]:first_move[s + 1]
    moves: Ints  # [move, column]
    guards: Flags  # [guard, rule]: the rules on the element that a move enters
    accepting: Flags
    holds_anchor: Flags  # the states of the elements that an elastic edge with ANCHOR rules adds


ANY_TERM = 0
NEVER, ALWAYS = -1, -2


class Terms(NamedTuple):
    """Which points fit which terms. Events that no term tells apart share a class."""

    event_class: Ints
    verdict: Ints  # [term, class]: NEVER, ALWAYS, or the row of `by_point` that decides
    by_point: Flags  # [row, point]


SEQUENCE, MULTISET, GRAPH = range(3)


class Layout(NamedTuple):
    """How a pattern's items lie in time: as elements in order, in any order, or as the nodes of a graph."""

    form: int
    links: Ints  # rows of (source node, target node, rule)
    apart: Flags  # [node, node]: the links keep the two at different steps


# A tally adds up a weight for each row chosen, and must end at or below its bound. A MEDIAN tally may end at its
# bound only if the NEAREST tally after it is smaller than the one after that; those two keep their least weight.
SUM, MEDIAN, NEAREST = range(3)
# The operator of a relation is a set of these outcomes, or LISTED.
LESS, EQUAL, GREATER, LISTED = 1, 2, 4, 0
OPERATOR, FIRST_MEMBER, MEMBERS, FIRST_TUPLE, TUPLES = range(5)  # the columns of a relation


class RowTests(NamedTuple):
    """What must be true of some choice of one source row for each point of an occurrence."""

    row_start: Ints  # point p has the choices row_start[p]:row_start[p + 1]; empty if there are no tests
    tallies: Ints  # rows of (kind, bound)
    weights: Ints  # [tally, choice]
    lightest: Ints  # [tally, event]
    longest_sum: int  # a total of more weights than this may not fit in 64 bits
    relations: Ints  # [relation, column]
    member_node: Ints  # a relation's members are in order of node
    member_class: Ints  # [member, choice]; -1 is null
    tuples: Ints  # the tuples of classes that a LISTED relation allows, sorted and flattened


OBJECTS, WINDOWS, MINIMAL_WINDOWS, OVERLAPPING, DISTINCT, STARTS = range(6)
LONG_AGO = -(2**62)


class Counting(NamedTuple):
    """Windows are [k * stride, k * stride + window] on `clock`. STARTS counts the points of node `root`."""

    method: int
    clock: int = TIME_CLOCK
    window: int = 0
    stride: int = 1
    root: int = 0


# An object counts toward nothing, toward the support, or toward the support among the other classes.
IGNORED, MEMBER, OUTSIDER = range(3)


@dataclass(frozen=True)
class Problem:
    """`usable` marks the points that can be in an occurrence at all; a search may leave out the rest."""

    sequences: Sequences
    event_count: int
    hierarchy: Hierarchy
    automaton: Automaton
    terms: Terms
    timing: Timing
    layout: Layout
    row_tests: RowTests
    counting: Counting
    role: Ints  # by object
    usable: Flags | None = None
    shape_is_free: bool = False  # `usable` and a goal's bounds on size and width say all that the shape does
    of_sequences: dict[Any, Any] = field(default_factory=dict, compare=False)  # outlives the query
    of_query: dict[Any, Any] = field(default_factory=dict, compare=False)  # shared by all roles and thresholds

    @property
    def step_object(self) -> Ints:
        return remembered(self.of_sequences, "step_object", lambda: owners(self.sequences.object_start))

    @property
    def point_step(self) -> Ints:
        return remembered(self.of_sequences, "point_step", lambda: owners(self.sequences.step_start))

    @property
    def longest_object(self) -> int:
        """In points: no pattern is longer."""
        return remembered(self.of_sequences, "longest", lambda: int(self.sequences.points_by_object().max(initial=0)))

    @property
    def most_at_one_step(self) -> int:
        return remembered(self.of_sequences, "widest", lambda: int(np.diff(self.sequences.step_start).max(initial=0)))

    @property
    def has_sets(self) -> bool:
        """Whether an element can have several points."""
        return self.has_spread or self.most_at_one_step > 1

    @property
    def has_spread(self) -> bool:
        return not self.automaton.guards[:, SIMULTANEOUS].all()


def remembered(cache: dict[Any, Any], key: object, compute: Callable[[], Value]) -> Value:
    if key not in cache:
        cache[key] = compute()
    return cache[key]


@helper
def reading(clocks: Ints, clock: int, step: int) -> int:
    return step if clock == STEP_CLOCK else clocks[clock, step]


@helper
def fits(terms: Terms, term: int, event: int, point: int) -> bool:
    verdict = terms.verdict[term, terms.event_class[event]]
    return verdict == ALWAYS or (verdict != NEVER and terms.by_point[verdict, point])


@helper
def permits(mask: Flags, step: int) -> bool:
    return len(mask) == 0 or mask[step]


@helper
def windows_between(counting: Counting, after: int, first_time: int, last_time: int) -> int:
    """How many windows hold both times and begin later than `after`."""
    earliest = max(last_time - counting.window - 1, after)
    return max(0, first_time // counting.stride - earliest // counting.stride)
