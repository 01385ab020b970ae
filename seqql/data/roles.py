"""Deciding which columns play the roles that a statement leaves out."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import fields, replace

from seqql.data.sql import identifier
from seqql.data.tables import Table, listed
from seqql.errors import Place, QueryError
from seqql.language.sources import Name, Roles

DEFAULT_ROLES = Roles((Name("object"),), Name("time"), event=(Name("event"),))


def role_columns(roles: Roles) -> list[Name]:
    named = [*(roles.object or ()), roles.time, roles.then, *(roles.event or ())]
    return [name for name in named if name is not None]


def naming_columns(roles: Roles) -> set[str]:
    """The columns that name objects and events, folded."""
    roles = overlaid(roles, DEFAULT_ROLES)
    return {name.text.casefold() for name in (*(roles.object or ()), *(roles.event or ()))}


def overlaid(roles: Roles, defaults: Roles) -> Roles:
    """The written roles, and the defaults for the rest. `TIME` with its `FORMAT` and `THEN` is one role."""
    if roles.time or roles.time_is_row:
        defaults = replace(defaults, time=None, time_is_row=False, time_format=None, then=None, then_row=False)
    written = {role.name: value for role in fields(roles) if (value := getattr(roles, role.name)) not in (None, False)}
    return replace(defaults, **written)


def with_defaults(roles: Roles, table: Table, place: Place | None, needs_event: bool = True) -> Roles:
    """Give each role that is left out to the column of its name. OBJECT and TIME may stay open."""
    roles = overlaid(roles, table.implied_roles)
    for name in role_columns(roles):
        table.column(name)
    if roles.object is None and table.find("object"):
        roles = replace(roles, object=(Name("object", place),))
    if roles.time is None and not roles.time_is_row and table.find("time"):
        roles = replace(roles, time=Name("time", place))
    if roles.event is None and needs_event:
        if not table.find("event"):
            reason = f"{table.title} has no column named event; its columns are {listed(list(table.types))}"
            raise QueryError(reason, place, "say which columns play the roles: (OBJECT col, TIME col, EVENT col)")
        roles = replace(roles, event=(Name("event", place),))
    return roles


def refuse_guess(roles: Roles, table: Table, used: Collection[str], place: Place | None) -> None:
    """A column that the statement never uses may be the object or the time that it forgot to name."""
    fixes = {}
    if roles.object is None:
        fixes["OBJECT"] = "OBJECT col, or OBJECT NONE for one long sequence"
    if roles.time is None and not roles.time_is_row:
        fixes["TIME"] = "TIME col, or TIME ROW for the order of the rows"
    if not fixes:
        return
    playing = {table.column(name) for name in role_columns(roles)}
    unused = [
        column for column in table.types if column not in playing and not any(mentions(text, column) for text in used)
    ]
    if unused:
        reason = f"no {' or '.join(fixes)} is given, and {table.title} has columns that are not used: {listed(unused)}"
        raise QueryError(reason, place, "add the role " + "; and ".join(fixes.values()))


def mentions(sql: str, column: str) -> bool:
    """Whether a column's name, or a piece of SQL, refers to the column."""
    if sql.casefold() == column.casefold():
        return True
    words = re.findall(r"""'[^']*'|"(?:[^"]|"")*"|\$?\w+""", sql.casefold())
    return column.casefold() in words or identifier(column).casefold() in words
