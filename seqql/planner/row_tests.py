"""Aggregate limits and conditions between nodes, as tables over the rows behind each point."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from seqql.data.assembly import owners
from seqql.data.relations import Relation
from seqql.errors import LimitError
from seqql.kernel import Flags, Ints
from seqql.language.conditions import Aggregate
from seqql.language.query import Query
from seqql.language.shapes import AllNodes
from seqql.planner.timing import FARTHEST, exact_bound, whole_bound
from seqql.planner.vocabulary import Vocabulary
from seqql.recognizer.problem import EQUAL, GREATER, LESS, LISTED, MEDIAN, NEAREST, SUM, RowTests
from seqql.results.patterns.store import offsets_of, ranges

OUTCOMES = {"<": LESS, "<=": LESS | EQUAL, "=": EQUAL, "!=": LESS | GREATER, ">=": GREATER | EQUAL, ">": GREATER}
COMPARISONS = {"<": np.less_equal, "<=": np.less_equal, ">=": np.greater_equal, ">": np.greater_equal}
MIRRORED = {"<": ">", "<=": ">=", "=": "=", "!=": "!=", ">=": "<=", ">": "<"}


class Tally(NamedTuple):
    kind: int
    bound: int
    weight: Ints  # by row


def row_tests_of(query: Query, vocabulary: Vocabulary) -> tuple[RowTests, Flags | None]:
    """The tests, and the points that have a row light enough to pass them."""
    tallies = [tally for aggregate in query.aggregates for tally in _tallies(aggregate, vocabulary)]
    nodes = [node.name for node in query.shape.nodes] if isinstance(query.shape, AllNodes) else []
    relations = [vocabulary.log.rows.relation(each, nodes, query.parameters) for each in query.node_conditions]
    point = tally_row = relation_row = row_start = np.zeros(0, np.int64)
    if query.aggregates or relations:
        point, tally_row = vocabulary.rows_behind
        relation_row, counts = tally_row, np.bincount(point, minlength=len(vocabulary.sequences.event))
        if tallies and relations:  # the two kinds of test choose their rows apart, so a choice is a pair of rows
            relation_row = tally_row[ranges(offsets_of(counts)[point], counts[point])]
            point, tally_row, counts = np.repeat(point, counts[point]), np.repeat(tally_row, counts[point]), counts**2
        row_start = offsets_of(counts)
    weights = np.array([tally.weight[tally_row] for tally in tallies], np.int64).reshape(len(tallies), len(point))
    lightest = np.full((len(tallies), len(vocabulary.names)), FARTHEST)
    for least, weight, tally in zip(lightest, weights, tallies, strict=True):
        np.minimum.at(least, vocabulary.sequences.event[point], weight * (tally.kind != NEAREST))
    bounds = np.array([tally[:2] for tally in tallies], np.int64).reshape(-1, 2)
    sums = [tally for tally in tallies if tally.kind == SUM]
    usable = vocabulary.points_with(_light_rows(sums, vocabulary)) if sums else None
    longest_sum = (FARTHEST - 1) // _heaviest(sums)
    return RowTests(
        row_start, bounds, weights, lightest, longest_sum, *_relation_tables(relations, relation_row)
    ), usable


def _heaviest(sums: list[Tally]) -> int:
    return max((int(np.abs(tally.weight).max(initial=1)) for tally in sums), default=1)


def _light_rows(sums: list[Tally], vocabulary: Vocabulary) -> Flags:
    """The rows that stay within every bound if all the other points of their object weigh as little as they can."""
    row = vocabulary.rows_behind[1]
    row_object = owners(vocabulary.sequences.object_start)[vocabulary.row_step]
    is_light = np.ones(len(row_object), np.bool_)
    most_rows = int(np.bincount(row_object[row]).max(initial=0))
    for _, bound, weight in (tally for tally in sums if _heaviest([tally]) * most_rows < FARTHEST):
        relief = np.zeros(len(vocabulary.sequences.object_start), np.int64)
        np.add.at(relief, row_object[row], np.minimum(weight[row], 0))
        is_light &= np.maximum(weight, 0) + relief[row_object] <= bound
    return is_light


def _tallies(aggregate: Aggregate, vocabulary: Vocabulary) -> Iterator[Tally]:
    """A lower bound is an upper bound on the negated values, with min and max swapped."""
    values, present, scale = vocabulary.log.rows.numbers(aggregate.column, aggregate.place)
    function, operator, target = aggregate.function, aggregate.operator, aggregate.value * scale
    is_within = COMPARISONS[operator](values, exact_bound(operator, target))
    if function in ("sum", "avg", "median"):
        _require_exact(aggregate, values, Fraction(0) if function == "sum" else target)
    if operator in (">", ">="):
        function = {"min": "max", "max": "min"}.get(function, function)  # type: ignore[assignment]
        values, operator, target = -values, MIRRORED[operator], -target  # type: ignore[assignment]
    inside, outside = present & is_within, present & ~is_within
    # No aggregate of nulls alone passes, and only a sum can pass with no value inside the bound.
    needed = present if function == "sum" else inside
    if not needed.all():
        yield Tally(SUM, -1, -needed.astype(np.int64))
    if function == "max":
        yield Tally(SUM, 0, outside.astype(np.int64))
    elif function == "sum":
        yield Tally(SUM, whole_bound(operator, target), values)
    elif function != "min":
        excess = (values * target.denominator - target.numerator) * present
        if function == "avg":
            yield Tally(SUM, -(operator == "<"), excess)
        else:  # with as many values outside as inside, the median is the mean of the nearest on each side
            yield Tally(MEDIAN, 0, outside.astype(np.int64) - inside)
            yield Tally(NEAREST, 0, np.where(outside, excess, FARTHEST))
            yield Tally(NEAREST, 0, np.where(inside, (operator == "<=") - excess, FARTHEST))


def _require_exact(aggregate: Aggregate, values: Ints, target: Fraction) -> None:
    largest = max(1, int(values.max(initial=0)), -int(values.min(initial=0)))
    if 2 * (largest * target.denominator + abs(target.numerator)) >= FARTHEST:
        reason = f"{aggregate.function}({aggregate.column}) has too many digits to add up exactly in 64 bits"
        raise LimitError(reason, aggregate.place, "round or rescale the column in a (SELECT ...), or round the bound")


def _relation_tables(relations: list[Relation], row: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    table, member_class = [], []
    member_node: list[int] = []
    tuples = np.zeros(0, np.int32)
    for nodes, classes, operator, allowed in relations:
        order = np.argsort(nodes).tolist()
        listed = np.zeros((0, 0), np.int32) if allowed is None else np.unique(allowed[:, order], axis=0)
        outcomes = OUTCOMES[MIRRORED[operator] if order[0] else operator] if operator else LISTED
        table.append((outcomes, len(member_node), len(nodes), len(tuples), len(listed)))
        member_node += [nodes[member] for member in order]
        member_class += [classes[member][row] for member in order]
        tuples = np.append(tuples, listed)
    by_member = np.array(member_class, np.int32).reshape(len(member_node), len(row))
    return np.array(table, np.int64).reshape(-1, 5), np.array(member_node, np.int64), by_member, tuples.astype(np.int32)
