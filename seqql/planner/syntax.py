"""Looking through a bound query."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import TypeVar

from seqql.language.conditions import And, Condition
from seqql.language.query import Query
from seqql.language.shapes import Symbol
from seqql.language.sources import Name

Part = TypeVar("Part")


def parts_of(tree: object, kind: type[Part]) -> Iterator[Part]:
    """Each part of this kind in a piece of a query, in the order written."""
    pending = [tree]
    while pending:
        part = pending.pop()
        if isinstance(part, kind):
            yield part
        elif isinstance(part, tuple):
            pending += reversed(part)
        elif is_dataclass(part):
            pending += [getattr(part, field.name) for field in reversed(fields(part)) if field.compare]


def conjuncts(*conditions: Condition) -> list[Condition]:
    return [part for each in conditions for part in (conjuncts(*each.parts) if isinstance(each, And) else [each])]


def row_mentions(query: Query) -> list[str]:
    """The columns and the SQL with which a query looks at the rows behind points."""
    return [
        *(symbol.condition for symbol in parts_of((query.shape, query.absences), Symbol)),
        *(condition.sql for condition in query.node_conditions),
        *(aggregate.column for aggregate in query.aggregates),
        *(column.text for column in query.dimensions),
    ]


def object_columns(query: Query) -> list[Name]:
    """The columns that give each object one value."""
    return [column for column in (*query.profile, query.group_by) if column]


def column_mentions(query: Query) -> list[str]:
    """All the columns and the SQL that a query uses beside the roles."""
    return [*row_mentions(query), *(column.text for column in object_columns(query))]
