"""The `WHERE` of `MINE` and `MATCH`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

from seqql.errors import QueryError, did_you_mean
from seqql.language.binder.comparisons import (
    inequalities,
    operand_of,
    timing_limits,
    upper_bounds,
)
from seqql.language.binder.conditions import (
    COMPARISON_RULES,
    ColumnResolver,
    ConditionBinder,
    all_of,
    has_elements,
    plain_number,
)
from seqql.language.binder.shapes import ShapeBinder
from seqql.language.binder.values import Syntax, chosen, keywords, token_within
from seqql.language.conditions import (
    Absence,
    Aggregate,
    Condition,
    Contains,
    NodeCondition,
)
from seqql.language.embedded import qualifiers
from seqql.language.query import Method, Query, Target
from seqql.language.shapes import AllNodes, Chain, Edge, Element, Event
from seqql.language.sources import Name
from seqql.language.timing import MEASURES, Limit, Measure
from seqql.language.tokens import scan

PATTERN_MEASURES = ("length", "size", "width")
AGGREGATES = ("sum", "avg", "min", "max", "median")

_CONNECTIVES = ("conjunction", "disjunction", "negation", "grouped")


class WhereBinder(ConditionBinder):
    """Sorts the parts of a WHERE into limits on occurrences, and conditions on the pattern."""

    def __init__(self, shapes: ShapeBinder, query: Query) -> None:
        super().__init__(shapes.values)
        self._shapes = shapes
        self._query = query
        is_graph = isinstance(query.shape, AllNodes) and not query.shape.is_multiset
        self._nodes = (
            {node.name.casefold(): node.name for node in cast(AllNodes, query.shape).nodes} if is_graph else {}
        )
        self._is_parallel = not is_graph and not has_elements(query)

    def bind(self, tree: Syntax) -> Query:
        limits: list[Limit] = []
        antecedent_limits: list[Limit] = []
        aggregates: list[Aggregate] = []
        absences, node_conditions, conditions = [], [], []
        for part in _conjuncts(tree):
            match self._kind(part):
                case "timing":
                    limits += self._timing(part)
                case "qualified":
                    antecedent_limits += self._antecedent_span(part)
                case "aggregate":
                    aggregates += self._aggregates(part)
                case "absence":
                    absences.append(self._absence(part))
                case "node_sql":
                    node_conditions.append(self._node_condition(part))
                case _:
                    conditions.append(self.condition(part))
        return replace(
            self._query,
            limits=tuple(limits),
            antecedent_limits=tuple(antecedent_limits),
            absences=tuple(absences),
            aggregates=tuple(aggregates),
            node_conditions=tuple(node_conditions),
            where=all_of(conditions),
        )

    def test(self, tree: Syntax) -> Condition:
        if tree.data == "contains":
            return self._contains(tree.children[0])
        name = self.column_name(tree)
        if name is None or self._kind(tree) == "timing":
            hint = "OR and NOT are for length, size, width and CONTAINS"
            raise self.values.error("a limit on occurrences can be joined only by AND", tree, hint)
        if name.text.lower() not in PATTERN_MEASURES:
            raise self._unknown(name)
        if name.text.lower() != "length":
            self._require_elements(name.text.lower(), tree)
        return self.compared(name.text.lower(), tree)

    def _unknown(self, name: Name) -> QueryError:
        if name in ColumnResolver(self._query):
            return QueryError(f"WHERE cannot test {name.text}", name.place, "a condition on the result goes in HAVING")
        rows = "to filter rows, write FROM (SELECT * FROM ... WHERE ...), or DEFINE a symbol"
        slip = did_you_mean(name.text, (*MEASURES, *PATTERN_MEASURES))
        hint = f"{slip} Or, {rows}" if slip else rows
        return QueryError(f"WHERE cannot test {name.text}", name.place, hint)

    def _kind(self, tree: Syntax) -> str:
        if all(test.data == "node_sql" for test in _tests(tree)):
            return "node_sql"
        name = self.column_name(tree)
        if name and name.text.lower() in MEASURES:
            return "timing"
        return (operand_of(tree) if tree.data in COMPARISON_RULES else tree).data

    def _timing(self, tree: Syntax) -> list[Limit]:
        measure = cast(Measure, self.values.name(operand_of(tree).children[0]).text.lower())
        if measure == "spread":
            self._require_elements(measure, tree)
        if measure == "gap":
            self._refuse_if_parallel(measure, tree)
        return timing_limits(self.values, measure, tree)

    def _antecedent_span(self, tree: Syntax) -> list[Limit]:
        if [word.lower() for word in operand_of(tree).children] != ["antecedent", "span"]:
            raise self.values.error("expected antecedent.span, or node.column without spaces", operand_of(tree))
        is_rule = self._query.target in (Target.RULES, Target.EPISODE_RULES)
        if not is_rule or self._query.method is not Method.MINIMAL_WINDOWS:
            raise self.values.error("antecedent.span is for rules that COUNT BY MINIMAL WINDOWS", tree)
        return upper_bounds(self.values, timing_limits(self.values, "span", tree), "antecedent.span", tree)

    def _aggregates(self, tree: Syntax) -> list[Aggregate]:
        word, column = map(self.values.name, operand_of(tree).children)
        function: Any = chosen(word, AGGREGATES, "aggregate")
        self._refuse_if_parallel(function, tree)
        return [
            Aggregate(
                function, column.text, operator, plain_number(function, self.values.quantity(bound)), column.place
            )
            for operator, bound in inequalities(self.values, tree)
        ]

    def _absence(self, tree: Syntax) -> Absence:
        self._refuse_if_parallel("NO", tree)
        term, within, side = tree.children
        reach = self.values.duration(within) if within else None
        return Absence(self._shapes.term(term), "after" if keywords(side) == "after" else "before", reach)

    def _node_condition(self, tree: Syntax) -> NodeCondition:
        if not self._nodes:
            hint = "name the nodes, as in MATCHING ALL NODES x:a -> y:b"
            raise self.values.error("node.column can be compared only under ALL NODES", tree, hint)
        for sql in (test.children[0] for test in _tests(tree)):
            owners = [self.values.name(token_within(sql, x.start, x.end)) for x in qualifiers(list(scan(sql)))]
            if not any(owner.text.casefold() in self._nodes for owner in owners):
                chosen(owners[0], self._nodes.values(), "node")
        return NodeCondition(self.values.spelling(tree), self.values.place(tree))

    def _contains(self, tree: Syntax) -> Contains:
        shape = self._shapes.shape(tree)
        is_sequence = isinstance(shape, Chain) and all(edge == Edge() for edge in shape.edges)
        elements = []
        for part in cast(Chain, shape).parts if is_sequence else (shape,):
            events = tuple(term for term in getattr(part, "terms", ()) if isinstance(term, Event))
            if not events or part != Element(events):
                hint = "join several with OR, or describe a shape in MATCHING"
                raise self.values.error("CONTAINS takes a plain pattern, such as a -> (b, c)", tree, hint)
            elements.append(tuple(dict.fromkeys(events)))
        if sum(map(len, elements)) > 1:
            self._require_elements("CONTAINS with several events", tree)
        return Contains(tuple(elements))

    def _require_elements(self, what: str, tree: Syntax) -> None:
        self._refuse_if_parallel(what, tree)
        if self._nodes:
            raise self.values.error(f"{what} does not apply to ALL NODES, which has no elements", tree)

    def _refuse_if_parallel(self, what: str, tree: Syntax) -> None:
        if self._is_parallel:
            hint = "only span, length and CONTAINS event do"
            raise self.values.error(f"{what} does not apply to parallel episodes", tree, hint)


def _conjuncts(tree: Syntax) -> Iterator[Syntax]:
    return _below(tree, ("conjunction", "grouped"))


def _tests(tree: Syntax) -> Iterator[Syntax]:
    return _below(tree, _CONNECTIVES)


def _below(tree: Syntax, connectives: tuple[str, ...]) -> Iterator[Syntax]:
    pending = [tree]
    while pending:
        tree = pending.pop()
        if tree.data in connectives:
            pending += reversed(tree.children)
        else:
            yield tree
