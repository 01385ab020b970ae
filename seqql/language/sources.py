"""Where rows come from, and which columns play which role."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from seqql.errors import Place
from seqql.language.timing import Duration

FORMATS = ("csv", "tsv", "parquet", "json", "jsonl", "xlsx", "xes", "spmf", "basket")


@dataclass(frozen=True)
class Name:
    """A column or a named thing, as written. Names match without regard to case."""

    text: str
    place: Place | None = field(default=None, compare=False)


@dataclass(frozen=True)
class File:
    """A path or a glob. Where the file is a piece of a longer text, messages count `lines_before` too."""

    path: str
    place: Place | None = field(default=None, compare=False)
    lines_before: int = 0


@dataclass(frozen=True)
class Select:
    """Plain SQL, with the values of the `$parameters` that it uses.

    Each `MINE` or `MATCH` that was written inside it is in `inner`, under the name by which the SQL reads its result.
    """

    sql: str
    parameters: tuple[tuple[str, object], ...] = ()
    place: Place | None = field(default=None, compare=False)
    inner: tuple[tuple[str, Any], ...] = ()


Table: TypeAlias = File | Name | Select


@dataclass(frozen=True)
class Roles:
    """A role that is left out is None. `OBJECT NONE` is an empty `object`."""

    object: tuple[Name, ...] | None = None
    time: Name | None = None
    time_is_row: bool = False
    time_format: str | None = None
    then: Name | None = None
    then_row: bool = False
    event: tuple[Name, ...] | None = None
    split: str | None = None
    session_gap: Duration | None = None
    timezone: str | None = None
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    skip: int | None = None


@dataclass(frozen=True)
class Source:
    table: Table
    roles: Roles = Roles()
