"""Tables and their roles."""

from __future__ import annotations

from typing import Any

from lark import Tree

from seqql.language.binder.clauses import spelt
from seqql.language.binder.values import Syntax, Values, chosen
from seqql.language.diagnostics import listed
from seqql.language.embedded import inner_queries
from seqql.language.sources import FORMATS, File, Name, Roles, Select, Source, Table
from seqql.language.tokens import scan

_READING = ("format", "encoding", "delimiter", "skip", "timezone")
_SEQUENCE = ("object", "time", "event", "split", "session_gap")


def bind_source(values: Values, tree: Syntax) -> Source:
    table, *roles = tree.children
    return _source(values, table, _by_kind(values, roles, _SEQUENCE))


def bind_pair_table(values: Values, tree: Syntax, first: str, second: str) -> tuple[Source, Name, Name]:
    """A table with two roles of its own. Each is by default the column of its name."""
    table, *roles = tree.children
    by_kind = _by_kind(values, roles, (first, second))
    one, other = (
        values.name(by_kind.pop(kind).children[0]) if kind in by_kind else Name(kind, values.place(tree))
        for kind in (first, second)
    )
    return _source(values, table, by_kind), one, other


def bind_select(values: Values, tree: Syntax) -> Select:
    text, at, end = values.script.text, tree.meta.start_pos, tree.meta.end_pos
    sql = ""
    inner: dict[str, object] = {}
    for query in inner_queries([lexeme for lexeme in scan(text, at, end) if lexeme.kind != "COMMENT"]):
        name = f"({query[0].key} {len(inner) + 1})"
        inner[name] = values.bind(values, query)
        sql += f'{text[at : query[0].start]}FROM "{name}"'
        at = query[-1].start
    return Select(sql + text[at:end], values.sql_parameters(tree.children), values.place(tree), tuple(inner.items()))


def bind_file(values: Values, token: Syntax) -> File:
    path = values.text(token)
    if not path or "\0" in path:
        raise values.error("this is not a path", token)
    return File(path, values.place(token))


def _by_kind(values: Values, roles: list[Syntax], own: tuple[str, ...]) -> dict[str, Syntax]:
    by_kind = {}
    for role in roles:
        if role.data not in (*own, *_READING):
            roles_here = f"the roles here are {listed(map(spelt, (*own, *_READING)), 'and')}"
            raise values.error(f"{spelt(role.data)} does not apply to this table", role, roles_here)
        if role.data in by_kind:
            hint = f"for several columns, write {spelt(role.data)} (a, b)" if role.data in ("object", "event") else None
            raise values.error(f"{spelt(role.data)} is given twice", role, hint)
        by_kind[str(role.data)] = role
    return by_kind


def _source(values: Values, table: Syntax, roles: dict[str, Syntax]) -> Source:
    fields: dict[str, Any] = {}
    for kind, role in roles.items():
        fields |= _time(values, role) if kind == "time" else {kind: _role(values, role)}
    return Source(_table(values, table), Roles(**fields))


def _table(values: Values, table: Syntax) -> Table:
    if isinstance(table, Tree):
        return bind_select(values, table)
    return values.name(table) if table.type in ("WORD", "QUOTED_NAME") else bind_file(values, table)


def _role(values: Values, role: Syntax) -> object:
    if not role.children:  # OBJECT NONE
        return ()
    (value,) = role.children
    match role.data:
        case "object" | "event":
            return values.names(value)
        case "session_gap":
            return values.duration(value)
        case "skip":
            return values.whole_number(value)
    text = values.text(value)
    if not text:
        raise values.error(f"{spelt(role.data)} cannot be empty", value)
    if role.data != "format":
        return text
    if "%" in text:
        raise values.error(
            "this FORMAT is that of the file", role, f"for times, write TIME col FORMAT {value}, with no comma"
        )
    return chosen(Name(text, values.place(value)), FORMATS, "format")


def _time(values: Values, role: Syntax) -> dict[str, object]:
    if not role.children:
        return {"time_is_row": True}
    column, *options = role.children
    if len({option.data for option in options}) < len(options):
        raise values.error("TIME takes one FORMAT and one THEN", options[-1])
    fields: dict[str, object] = {"time": values.name(column)}
    for option in options:
        if option.data == "time_format":
            fields["time_format"] = values.text(option.children[0])
        elif option.children:
            fields["then"] = values.name(option.children[0])
        else:
            fields["then_row"] = True
    return fields
