"""The user's own SQL. DuckDB parses it, we resolve its tables and vet its functions, and DuckDB prints it again."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from pathlib import PurePath
from typing import Any, TypeAlias

import numpy as np

from seqql.data.column_types import select_with, typed_cell, typed_for_storage, typed_name
from seqql.data.engine import Engine
from seqql.data.roles import naming_columns
from seqql.data.sql import literal
from seqql.data.tables import Table
from seqql.data.timeline import MICROSECONDS
from seqql.errors import Error, Place, QueryError
from seqql.language.sources import File, Name, Select
from seqql.language.timing import Duration, Scale
from seqql.language.tokens import scan

Node: TypeAlias = dict[str, Any]
Parameters: TypeAlias = tuple[tuple[str, object], ...]
TableFinder: TypeAlias = Callable[[File | Name], Table]

SANDBOX_TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "repeat", "json_each", "json_tree"}
SANDBOX_HIDDEN_FUNCTIONS = re.compile(
    r"current_(setting|query)|getenv|getvariable|json_serialize_plan|get_block_size|format_type|write_log|sleep_ms|(duckdb|pg)_.*"
)
# The functions of DuckDB that read the clock or draw lots.
CHANGING_FUNCTIONS = re.compile(
    r"(gen_)?random(_uuid)?|uuid(v\d)?|now|today|ago|age|(get_)?current_\w+|local(time|timestamp)|transaction_timestamp"
)
DEEPEST_SQL = 80
ORDERINGS = re.compile(r"COMPARE_(LESS|GREATER)THAN\w*")


@dataclass
class Statement:
    """A `SELECT` that is fit to run. It holds on to the tables that it reads."""

    engine: Engine
    tree: Node
    parameters: Parameters
    place: Place | None
    find_table: TableFinder
    naming: set[str]
    is_stored: bool
    tables: list[Table] = field(default_factory=list)

    def __post_init__(self) -> None:
        selected = {id(item) for node in descendants(self.tree) for item in node.get("select_list", ())}
        operands = (node for node in descendants(self.tree) if "column_names" in node and id(node) not in selected)
        self._computed_with = {node["column_names"][-1].casefold() for node in operands if node["column_names"]}

    @classmethod
    def parse(
        cls,
        engine: Engine,
        select: Select,
        find_table: TableFinder,
        naming: Iterable[str] = (),
        is_stored: bool = False,
    ) -> Statement:
        """`naming` holds the result columns that will name objects or events."""
        sql = _with_paths(select.sql, select.parameters)
        try:
            tree = _parsed(engine, sql, select.place)
            statement = cls(engine, tree, select.parameters, select.place, find_table, _behind(tree, naming), is_stored)
            statement._resolve(tree, frozenset())
        except RecursionError:
            raise _too_deep(select.place) from None
        return statement

    def sql(self) -> str:
        return _printed(self.engine, self.tree, self.place)

    def is_repeatable(self) -> bool:
        """Whether the same tables always give the same rows."""
        for node in descendants(self.tree):
            name = (node.get("function_name") or node.get("column_names", [""])[-1]).lower()
            reads_outside = _table_function(node) not in (None, *SANDBOX_TABLE_FUNCTIONS)
            if reads_outside or node.get("sample") or CHANGING_FUNCTIONS.fullmatch(name):
                return False
        return True

    def values(self, node: Node | None = None) -> dict[str, object]:
        """The parameters that the statement, or a part of it, uses: DuckDB refuses any others."""
        given = {name.casefold(): value for name, value in self.parameters}
        values = {}
        for name in (part["identifier"] for part in descendants(node or self.tree) if part.get("class") == "PARAMETER"):
            if name.casefold() not in given:
                raise QueryError(f"the parameter ${name} has no value", self.place)
            values[name] = _sql_value(given[name.casefold()], self.place)
        return values

    def _resolve(self, node: Any, local_names: frozenset[str]) -> None:
        """`local_names` are the `WITH` names in scope."""
        if isinstance(node, list):
            for item in node:
                self._resolve(item, local_names)
        if not isinstance(node, dict):
            return
        if not self.engine.allow_files:
            _refuse_outside_sandbox(node, self.place)
        if node.get("type") == "BASE_TABLE":
            self._resolve(node.get("sample"), local_names)
            self._resolve_table(node, local_names)
            return
        for entry in node.get("cte_map", {}).get("map", ()):
            self._resolve(entry["value"], local_names)
            local_names |= {entry["key"].lower()}
        for key, child in node.items():
            recurs = key == "right" and node.get("type") == "RECURSIVE_CTE_NODE"
            if key != "cte_map":
                self._resolve(child, local_names | {node["cte_name"].lower()} if recurs else local_names)

    def _resolve_table(self, node: Node, local_names: frozenset[str]) -> None:
        *qualifiers, last = path = node["qualified_name"]["path"]
        if last.lower() in local_names and qualifiers in ([], ["recurring"]):
            return
        written = ".".join(path)
        is_file = bool(re.search(r"[./\\*]", written))
        table = self.find_table(File(written, self.place) if is_file else Name(written, self.place))
        self.tables.append(table)
        for warning in table.warnings:
            self.engine.run.warn(warning)
        alias = node["alias"] or (PurePath(written).name.partition(".")[0] if is_file else written)
        cells = {name: self._typed(table, name) for name in table.types}
        subquery = _parsed(self.engine, f"FROM ({select_with(table, cells)})", self.place)["node"]["from_table"]
        subquery |= {"alias": alias, "column_name_alias": node["column_name_alias"], "sample": node["sample"]}
        node.clear()
        node |= subquery

    def _typed(self, table: Table, column: str) -> str:
        if column.casefold() in self.naming | naming_columns(table.implied_roles):
            return typed_name(table, column)
        is_only_copied = self.is_stored and column.casefold() not in self._computed_with
        return (typed_for_storage if is_only_copied else typed_cell)(table, column)


@dataclass
class Expression:
    """A condition, or a part of one."""

    statement: Statement
    node: Node

    @classmethod
    def parse(
        cls, engine: Engine, sql: str, place: Place | None, parameters: Parameters, find_table: TableFinder
    ) -> Expression:
        statement = Statement.parse(engine, Select(f"SELECT ({sql}\n)", parameters, place), find_table)
        select = statement.tree["node"]
        if len(select.get("select_list", ())) != 1 or select["from_table"]["type"] != "EMPTY":
            raise QueryError("this is not an SQL condition", place)
        return cls(statement, select["select_list"][0])

    def part(self, key: str) -> Expression:
        return Expression(self.statement, self.node[key])

    def sql(self) -> str:
        tree = self.statement.tree
        alone = tree | {"node": tree["node"] | {"select_list": [self.node]}}
        return "(" + _printed(self.statement.engine, alone, self.statement.place).removeprefix("SELECT ") + ")"

    def values(self) -> dict[str, object]:
        return self.statement.values(self.node)

    def ordered_columns(self) -> set[str]:
        """The columns of which it asks whether one is below another. SQL would do that with text as well."""
        orderings = (node for node in descendants(self.node) if ORDERINGS.fullmatch(str(node.get("type"))))
        pairs = ([node[side].get("column_names") for side in ("left", "right")] for node in orderings)
        return {path[-1].casefold() for pair in pairs if all(pair) for path in pair}


def descendants(node: Any) -> Iterator[Node]:
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending += node.values()
        elif isinstance(node, list):
            pending += node


def _behind(tree: Node, columns: Iterable[str]) -> set[str]:
    """These columns, and those that the statement renames to them."""
    folded = {column.casefold() for column in columns}
    references = (node for node in descendants(tree) if node.get("class") == "COLUMN_REF")
    return folded | {node["column_names"][-1].casefold() for node in references if node["alias"].casefold() in folded}


def _parsed(engine: Engine, sql: str, place: Place | None) -> Node:
    if "\0" in sql:
        raise QueryError("SQL cannot hold a NUL character", place, "write chr(0)")
    [(serialized,)] = engine.rows("SELECT json_serialize_sql($sql)", {"sql": sql}, place)
    answer = json.loads(serialized)
    if answer["error"] and "expression depth" in answer["error_message"]:
        raise _too_deep(place)
    if answer["error"] and answer["error_type"] == "parser":
        raise QueryError(f"the SQL has a {answer['error_message'].removeprefix('a ')}", place)
    if answer["error"] or len(answer["statements"]) != 1:
        raise QueryError("embedded SQL must be one SELECT", place, "a PIVOT must list its values with IN (...)")
    return answer["statements"][0]


def _printed(engine: Engine, tree: Node, place: Place | None) -> str:
    serialized = json.dumps({"error": False, "statements": [tree]})
    try:
        return engine.rows("SELECT json_deserialize_sql($tree)", {"tree": serialized}, place)[0][0]
    except Error as error:
        raise _too_deep(place) if "nesting depth" in error.reason else error from None


def _too_deep(place: Place | None) -> QueryError:
    hint = "each operator of a + b + c is a level: group the terms in brackets, and name subqueries in WITH"
    return QueryError(f"the SQL is nested too deep: DuckDB takes about {DEEPEST_SQL} levels", place, hint)


def _with_paths(sql: str, parameters: Parameters) -> str:
    """DuckDB takes no parameter for a table, so `FROM $path` is written out, as a string."""
    paths = {f"${name}": str(value) for name, value in parameters if isinstance(value, str | PurePath)}
    pieces, copied = [], 0
    for before, lexeme in pairwise(scan(sql)):
        if before.key in ("FROM", "JOIN") and lexeme.text in paths:
            pieces += [sql[copied : lexeme.start], literal(paths[lexeme.text])]
            copied = lexeme.end
    return "".join(pieces) + sql[copied:]


def _table_function(node: Node) -> str | None:
    return node["function"].get("function_name", "").lower() if node.get("type") == "TABLE_FUNCTION" else None


def _refuse_outside_sandbox(node: Node, place: Place | None) -> None:
    if (name := _table_function(node)) is not None:
        allowed = name in SANDBOX_TABLE_FUNCTIONS
    elif node.get("type") == "SHOW_REF":
        name, allowed = "SHOW", bool(node.get("query"))
    else:
        name = node.get("function_name", "")
        allowed = not SANDBOX_HIDDEN_FUNCTIONS.fullmatch(name.lower())
    if not allowed:
        raise QueryError(f"{name} cannot be used: this connection has allow_files=False", place)


def _sql_value(value: object, place: Place | None) -> object:
    if isinstance(value, np.generic):
        value = value.astype("datetime64[us]").item() if isinstance(value, np.datetime64) else value.item()
    if isinstance(value, Duration):
        if value.scale is Scale.ELAPSED:
            return timedelta(microseconds=round(value.amount * MICROSECONDS[value.unit]))
        if value.scale is not Scale.NUMBER:
            raise QueryError("SQL cannot take a duration in calendar units or steps", place)
        value = value.amount
    if isinstance(value, Fraction):
        return value.numerator if value.denominator == 1 else Decimal(value.numerator) / value.denominator
    return str(value) if isinstance(value, PurePath) else value
