"""Reading a taxonomy's edges, and checking that they form no cycle."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter

from seqql.data.tables import Table
from seqql.errors import DataError
from seqql.language.names import quoted_event
from seqql.language.statements import CreateTaxonomy


def taxonomy_edges(table: Table, statement: CreateTaxonomy) -> list[tuple[str, str]]:
    """The distinct (child, parent) pairs. A row with no parent names a root, and adds no edge."""
    child, parent = (table.column(name) for name in (statement.child, statement.parent))
    for column, name in ((child, statement.child), (parent, statement.parent)):
        if table.is_list(column):
            raise DataError(f"{column} is a list column", name.place, "give each edge a row, with SELECT unnest(...)")
    orphaned = f"{table.text(child)} IS NULL AND {table.text(parent)} IS NOT NULL"
    table.refuse(parent, orphaned, f"has an empty {child}", statement.child.place)
    edges = table.engine.rows(f"""
        SELECT DISTINCT {table.text(child)}, {table.text(parent)} FROM {table.relation}
        WHERE {table.text(parent)} IS NOT NULL ORDER BY ALL
    """)
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for below, above in edges:
        sorter.add(above, below)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = " -> ".join(map(quoted_event, error.args[1]))
        raise DataError(f"the taxonomy has a cycle: {cycle}", statement.name.place) from None
    return edges
