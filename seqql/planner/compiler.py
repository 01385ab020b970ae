"""From a query and its data to a problem."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seqql.data.database import Database
from seqql.kernel import Flags, Ints
from seqql.language.conditions import Contains, Not
from seqql.language.query import Method, Query
from seqql.language.shapes import (
    ANY_ELEMENT,
    ANY_PATTERN,
    AllNodes,
    AnyBut,
    AnyEvent,
    Chain,
    Edge,
    Element,
    Repeat,
    Shape,
    Term,
)
from seqql.planner.automaton import automaton_of
from seqql.planner.counting import METHOD_CODES, Windows, object_bases, windows_of
from seqql.planner.goal import free_repeat, repeated_term
from seqql.planner.positions import Positions
from seqql.planner.row_tests import row_tests_of
from seqql.planner.syntax import conjuncts
from seqql.planner.terms import TermBook
from seqql.planner.timing import RuleBook
from seqql.planner.vocabulary import Vocabulary
from seqql.recognizer.problem import (
    AT_LEAST,
    MEMBER,
    MULTISET,
    SEQUENCE,
    STEP_CLOCK,
    TIME_CLOCK,
    WHOLE,
    Counting,
    Layout,
    Problem,
    Timing,
)
from seqql.results.patterns.store import Patterns


@dataclass(frozen=True)
class Compiled:
    """A problem, and what is needed to read its answers."""

    query: Query
    vocabulary: Vocabulary
    problem: Problem
    positions: Positions
    windows: Windows | None
    root_points: Flags | None  # by STARTS, the points that fit the root

    def bases(self, patterns: Patterns, objects: Flags) -> Ints:
        """The basis of each pattern's frequency among these objects."""
        if self.root_points is None:
            basis = self.object_bases()[objects].sum()
            return np.broadcast_to(basis, len(patterns))
        return self.root_bases(objects)[patterns.events[patterns.offsets[:-1] + self.problem.counting.root]]

    def object_bases(self) -> Ints:
        return object_bases(self.query.method, self.windows, self.vocabulary.log)

    def root_bases(self, objects: Flags) -> Ints:
        problem = self.problem
        counted = self.root_points & objects[problem.step_object[problem.point_step]]
        return np.bincount(problem.sequences.event[counted], minlength=problem.event_count)


def compile_query(query: Query, vocabulary: Vocabulary, database: Database) -> Compiled:
    terms = TermBook(vocabulary, query.parameters)
    rules = RuleBook(database, terms)
    rules.limits((limit for limit in query.limits if limit.measure == "span"), WHOLE)
    positions, layout, is_free = _read_shape(query, vocabulary, rules)
    root, root_points = 0, None
    if isinstance(query.shape, AllNodes) and query.method is Method.STARTS:
        root = min(set(range(len(query.shape.nodes))) - {link.target for link in query.shape.links})
        root_points = terms.points(query.shape.nodes[root].element.terms[0])
    counting = Counting(METHOD_CODES[query.method], root=root)
    if windows := windows_of(query, vocabulary.log):
        times = vocabulary.sequences.step_time
        clock = TIME_CLOCK if windows.scale == 1 else rules.clock("windows", times * windows.scale)
        counting = counting._replace(clock=clock, window=windows.width, stride=windows.stride)
    timing = rules.tables(query.absences)
    automaton = automaton_of(positions, terms, rules)
    row_tests, light_points = row_tests_of(query, vocabulary)
    usable = [terms.points(term) for term in _needed_of_every_point(query, vocabulary)]
    usable += [points for points in (light_points, _in_long_objects(timing, vocabulary)) if points is not None]
    problem = Problem(
        sequences=vocabulary.sequences,
        event_count=len(vocabulary.names),
        hierarchy=vocabulary.hierarchy,
        automaton=automaton,
        terms=terms.tables(),
        timing=timing,
        layout=layout,
        row_tests=row_tests,
        counting=counting,
        role=np.full(len(vocabulary.sequences.object_start) - 1, MEMBER, np.int8),
        usable=np.logical_and.reduce(usable) if usable else None,
        shape_is_free=is_free,
        of_sequences=vocabulary.cache,
    )
    return Compiled(query, vocabulary, problem, positions, windows, root_points)


def _read_shape(query: Query, vocabulary: Vocabulary, rules: RuleBook) -> tuple[Positions, Layout, bool]:
    """Its positions, how they lie in time, and whether it is free: see `Problem.shape_is_free`."""
    in_order = Layout(SEQUENCE, np.zeros((0, 3), np.int64), np.zeros((0, 0), np.bool_))
    in_any_order, is_free = in_order._replace(form=MULTISET), free_repeat(query) is not None
    if isinstance(query.shape, AllNodes):
        positions = Positions(_in_a_row([node.element for node in query.shape.nodes]), None, rules)
        if query.shape.is_multiset:
            return positions, in_any_order, False
        from seqql.planner.graphs import layout_of  # networkx is slow to import

        return positions, layout_of(query.shape, query.limits, rules), False
    if query.episodes == "parallel":
        return Positions(Repeat(Element((AnyEvent(),)), 1, None), None, rules), in_any_order, is_free
    required = _required_shape(query, vocabulary)
    return Positions(required or query.shape, query.limits, rules), in_order, is_free and required is None


def _in_long_objects(timing: Timing, vocabulary: Vocabulary) -> Flags | None:
    """The points of the objects that last as long as the span must."""
    object_start = vocabulary.sequences.object_start
    first, last = object_start[:-1], object_start[1:] - 1
    lasts_long = [
        (last - first if clock == STEP_CLOCK else timing.clocks[clock, last] - timing.clocks[clock, first]) >= bound
        for base, test, clock, _, bound in timing.rules.tolist()
        if (base, test) == (WHOLE, AT_LEAST)
    ]
    return np.repeat(np.logical_and.reduce(lasts_long), vocabulary.sequences.points_by_object()) if lasts_long else None


def _in_a_row(parts: list[Shape]) -> Shape:
    return Chain(tuple(parts), (Edge(),) * (len(parts) - 1))


def _required_shape(query: Query, vocabulary: Vocabulary) -> Shape | None:
    """`CONTAINS a -> b` as the shape `.* -> (a, ...) -> .* -> (b, ...) -> .*`, which the search can aim at."""
    required = [part for part in conjuncts(query.where) if isinstance(part, Contains)]
    is_literal = not len(vocabulary.hierarchy.start)
    if not required or not is_literal or query.shape != ANY_PATTERN or query.condense or query.episodes == "parallel":
        return None
    anything = Repeat(ANY_ELEMENT, 0, None)
    elements = [Element(tuple(dict.fromkeys(events)), is_open=True) for events in required[0].elements]
    return _in_a_row([anything, *(part for element in elements for part in (element, anything))])


def _needed_of_every_point(query: Query, vocabulary: Vocabulary) -> list[Term]:
    repeat = free_repeat(query)
    terms = [term for term in [repeat and repeated_term(repeat)] if term and term != AnyEvent()]
    if not len(vocabulary.hierarchy.start):
        for part in conjuncts(query.where):
            match part:
                case Not(Contains(((event,),))):
                    terms.append(AnyBut(event))
    return terms
