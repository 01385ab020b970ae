"""The rows behind a log's points, for the clauses that look at their other columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.assembly import owners
from seqql.data.coding import encode_columns
from seqql.data.column_types import select_with, typed_cell, typed_name
from seqql.data.embedded import Expression, Parameters, TableFinder
from seqql.data.numbers import Numbers, read_attribute
from seqql.data.relations import Relation, relate
from seqql.data.roles import mentions, naming_columns
from seqql.data.sequences import Sequences
from seqql.data.sql import identifier
from seqql.data.strays import naming_strays, refuse_text_order
from seqql.data.tables import Table
from seqql.data.zones import zone_name
from seqql.errors import Place, QueryError
from seqql.language.conditions import NodeCondition
from seqql.language.sources import Name, Roles
from seqql.results.columns import Column, Texts


class RowLabels(NamedTuple):
    """`codes` holds -1 for a null, and rises in the order in which names print."""

    column: str
    codes: NDArray[np.int32]
    names: Texts


@dataclass(eq=False)
class Rows:
    """One entry for each pair of a row and a point that it gave, in order of point."""

    table: Table
    roles: Roles
    sequences: Sequences
    row: NDArray[np.int32]
    point: NDArray[np.int32]
    find_table: TableFinder
    _columns: dict[tuple[str, str], Any] = field(default_factory=dict, init=False)

    def holds(self, sql: str, place: Place | None, parameters: Parameters = ()) -> NDArray[np.bool_]:
        """Whether each entry's row meets an SQL condition. Null is false."""
        engine = self.table.engine
        with self._parsed(sql, place, parameters) as condition:
            flags = f"SELECT seqql_row, {condition.sql()} AS seqql_holds FROM ({self._numbered(sql)})"
            (meeting,) = engine.arrays(f"SELECT seqql_row FROM ({flags}) WHERE seqql_holds", condition.values(), place)
        by_row = np.zeros(max(self.row.max(initial=0), meeting.max(initial=0)) + 1, np.bool_)
        by_row[meeting] = True
        return by_row[self.row]

    def numbers(self, column: str, place: Place | None) -> Numbers:
        key = "numbers", self.table.column(Name(column, place))
        if key not in self._columns:
            values, present, scale = read_attribute(self.table, key[1], place)
            self._columns[key] = Numbers(values[self.row], present[self.row], scale)
        return self._columns[key]

    def labels(self, column: Name) -> RowLabels:
        key = "labels", self.table.column(column)
        if key not in self._columns:
            if self.table.is_list(key[1]):
                raise QueryError(f"{key[1]} is a list column, and one value for each row is needed", column.place)
            coded = encode_columns(self.table, [key[1]])
            codes = coded.codes[self.row]
            filled = codes >= 0
            used = coded.of_rows(self.row[filled])
            codes[filled] = used.codes
            self._columns[key] = RowLabels(key[1], codes, used.names())
        return self._columns[key]

    def relation(self, condition: NodeCondition, node_names: Sequence[str], parameters: Parameters = ()) -> Relation:
        engine = self.table.engine
        with self._parsed(condition.sql, condition.place, parameters) as expression:
            entries: dict[str, Column] = {
                "seqql_row": self.row,
                "seqql_entry": np.arange(len(self.row)),
                "seqql_object": self.objects(),
            }
            with engine.viewing_columns(entries, len(self.row)) as view:
                select = f"FROM {view} JOIN ({self._numbered(condition.sql)}) USING (seqql_row)"
                return relate(expression, node_names, self.table, select, len(self.row))

    def steps(self) -> NDArray[np.int32]:
        return owners(self.sequences.step_start)[self.point]

    def objects(self) -> NDArray[np.int32]:
        return owners(self.sequences.object_start)[self.steps()]

    @contextmanager
    def _parsed(self, sql: str, place: Place | None, parameters: Parameters) -> Iterator[Expression]:
        engine = self.table.engine
        with engine.in_zone(zone_name(self.roles.timezone)), naming_strays([self.table], sql, place):
            condition = Expression.parse(engine, sql, place, parameters, self.find_table)
            refuse_text_order(self.table, condition.ordered_columns(), place)
            yield condition

    def _numbered(self, sql: str) -> str:
        """The table with its rows numbered, and with the columns that the SQL mentions typed."""
        cells = {column: self._typed(column) for column in self.table.types if mentions(sql, column)}
        return f"SELECT *, row_number() OVER () - 1 AS seqql_row FROM ({select_with(self.table, cells)})"

    def _typed(self, column: str) -> str:
        table, roles = self.table, self.roles
        if roles.time and column == table.column(roles.time):
            return typed_cell(table, column, roles.time_format)
        if table.types[column] in ("FLOAT", "DOUBLE"):  # to DuckDB, NaN is above every number
            return f"CASE WHEN NOT isnan({identifier(column)}) THEN {identifier(column)} END"
        return (typed_name if column.casefold() in naming_columns(roles) else typed_cell)(table, column)
