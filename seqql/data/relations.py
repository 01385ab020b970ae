"""An SQL condition between the nodes of a graph, as integers that a kernel can test."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.embedded import Expression, descendants
from seqql.data.sql import identifier
from seqql.data.tables import Table
from seqql.errors import QueryError
from seqql.language.sources import Name

OPERATORS = {
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "!=",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_GREATERTHAN": ">",
}


class Relation(NamedTuple):
    """`classes[i]` gives each entry's class when it stands for the node `nodes[i]`.

    With an `operator`, classes are ranks (-1 for null, which meets nothing), and the condition is
    `classes[0][x] operator classes[1][y]`. Otherwise `allowed` lists, sorted, the tuples of classes that are true.
    """

    nodes: tuple[int, ...]
    classes: tuple[NDArray[np.int32], ...]
    operator: str | None
    allowed: NDArray[np.int32] | None


def relate(condition: Expression, node_names: Sequence[str], table: Table, entries: str, count: int) -> Relation:
    """`entries` selects the `count` entries: `seqql_entry`, `seqql_object` and the table's columns."""
    columns = _columns_by_node(condition, node_names, table)
    if not columns:
        hint = f"name a node before each column, as in {node_names[0]}.price"
        raise QueryError("this condition is about no node of the graph", condition.statement.place, hint)
    needed = ", ".join({identifier(column): None for used in columns.values() for column in used})
    rows = table.engine.working_table(f"SELECT seqql_entry, seqql_object, {needed} FROM ({entries})")
    if len(columns) == 2 and (operator := OPERATORS.get(condition.node["type"])):
        sides = condition.part("left"), condition.part("right")
        nodes = [list(_columns_by_node(side, node_names, table)) for side in sides]
        if all(len(side) == 1 for side in nodes):
            (left,), (right,) = nodes
            ranks = _joint_ranks(condition, str(rows), node_names[left], node_names[right])
            return Relation((left, right), (ranks[:count], ranks[count:]), operator, None)
    return _listed(condition, {node: (node_names[node], used) for node, used in columns.items()}, str(rows))


def _columns_by_node(expression: Expression, node_names: Sequence[str], table: Table) -> dict[int, list[str]]:
    """The columns that the expression reads from each node, in order of node."""
    node_of = {name.casefold(): node for node, name in enumerate(node_names)}
    found: dict[int, set[str]] = {}
    for part in descendants(expression.node):
        is_call = part.get("class") == "FUNCTION"  # `x.name.lower()` keeps its column in the function's path
        path = part["qualified_name"]["path"][:-1] if is_call else part.get("column_names", ())
        if len(path) >= 2 and path[0].casefold() in node_of:
            column = table.column(Name(path[1], expression.statement.place))
            found.setdefault(node_of[path[0].casefold()], set()).add(column)
    return {node: sorted(found[node]) for node in sorted(found)}


def _joint_ranks(comparison: Expression, rows: str, left_node: str, right_node: str) -> NDArray[np.int32]:
    engine, place = comparison.statement.engine, comparison.statement.place
    left, right = (f"{rows} AS {identifier(node)}" for node in (left_node, right_node))
    left_value, right_value = comparison.part("left").sql(), comparison.part("right").sql()
    # A union would quietly compare numbers with text as text. `coalesce` finds a common type or refuses.
    left_type = f"(SELECT {left_value} FROM {left} LIMIT 0)"
    right_type = f"(SELECT {right_value} FROM {right} LIMIT 0)"
    (ranks,) = engine.arrays(
        f"""
        SELECT CASE WHEN value IS NULL THEN -1 ELSE dense_rank() OVER (ORDER BY value NULLS LAST) - 1 END::INTEGER
        FROM (
            SELECT 0 AS side, seqql_entry, coalesce({left_value}, {right_type}) AS value FROM {left}
            UNION ALL SELECT 1, seqql_entry, coalesce({right_value}, {left_type}) FROM {right}
        )
        ORDER BY side, seqql_entry
        """,
        comparison.values(),
        place,
    )
    return ranks


def _listed(condition: Expression, nodes: dict[int, tuple[str, list[str]]], rows: str) -> Relation:
    engine = condition.statement.engine
    aliases = [identifier(name) for name, _ in nodes.values()]
    classes, members = [], []
    for alias, (_, columns) in zip(aliases, nodes.values(), strict=True):
        values = ", ".join(map(identifier, columns))
        ranked = f"SELECT *, (dense_rank() OVER (ORDER BY {values}) - 1)::INTEGER AS seqql_class FROM {rows}"
        classes += engine.arrays(f"SELECT seqql_class FROM ({ranked}) ORDER BY seqql_entry")
        members.append(f"(SELECT DISTINCT seqql_object, seqql_class, {values} FROM ({ranked})) AS {alias}")
    joined = members[0] + "".join(f" JOIN {member} USING (seqql_object)" for member in members[1:])
    tuples = ", ".join(f"{alias}.seqql_class AS class{index}" for index, alias in enumerate(aliases))
    allowed = engine.arrays(
        f"SELECT DISTINCT {tuples} FROM {joined} WHERE {condition.sql()} ORDER BY ALL",
        condition.values(),
        condition.statement.place,
    )
    return Relation(tuple(nodes), tuple(classes), None, np.stack(allowed, axis=1))
