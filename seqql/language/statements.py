"""The checked statements of a script."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias

from seqql.language.query import Dependencies, Query
from seqql.language.sources import File, Name, Select, Source
from seqql.language.timing import Duration


@dataclass(frozen=True)
class CreateSequences:
    name: Name
    source: Source
    replace: bool = False


@dataclass(frozen=True)
class CreateTaxonomy:
    """The source's roles say only how to read the file."""

    name: Name
    source: Source
    child: Name
    parent: Name
    replace: bool = False


@dataclass(frozen=True)
class Except:
    """`AS base EXCEPT HOLIDAYS 'FI'` or `EXCEPT ('2026-12-24', ...)`"""

    base: Name
    holidays: str | None = None
    dates: tuple[str, ...] = ()


@dataclass(frozen=True)
class Every:
    """`EVERY 8 hours STARTING '2026-01-01 06:00'`"""

    length: Duration
    starting: str | Fraction


@dataclass(frozen=True)
class Intervals:
    """`FROM table (START col, END col)`. The source's roles say only how to read the file."""

    source: Source
    start: Name
    end: Name


@dataclass(frozen=True)
class CreateGranularity:
    name: Name
    definition: Except | Every | Intervals
    replace: bool = False


@dataclass(frozen=True)
class CreateTable:
    name: Name
    body: Query | Dependencies | Select
    replace: bool = False


@dataclass(frozen=True)
class CreateStream:
    """`query` has the stream's shape, limits and conditions, and its name as the source. `error` 0.1% is 1/1000."""

    name: Name
    error: Fraction
    query: Query
    windows_per_level: int = 2
    tilt: tuple[int, ...] = ()
    replace: bool = False
    text: str = field(default="", compare=False)  # with `parameters`, it binds to this statement again
    parameters: tuple[tuple[str, object], ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Insert:
    """`INSERT INTO stream FROM source [ID 'batch id']`"""

    stream: Name
    source: Source
    batch_id: str | None = None


@dataclass(frozen=True)
class Copy:
    """`format` is None where the file's extension decides."""

    body: Query | Dependencies | Select | Describe | Explain | Name
    file: File
    format: str | None = None


@dataclass(frozen=True)
class Explain:
    """`EXPLAIN [ANALYZE | DOT] statement`"""

    body: Query | Dependencies | Select
    analyze: bool = False
    dot: bool = False


@dataclass(frozen=True)
class Describe:
    source: Source


@dataclass(frozen=True)
class ShowTables:
    pass


@dataclass(frozen=True)
class Drop:
    """`kind` is table, sequences, taxonomy, granularity or stream."""

    kind: str
    name: Name
    if_exists: bool = False


@dataclass(frozen=True)
class Set:
    option: Name
    value: Fraction | str


Statement: TypeAlias = (
    Query
    | Dependencies
    | Select
    | CreateSequences
    | CreateTaxonomy
    | CreateGranularity
    | CreateTable
    | CreateStream
    | Insert
    | Copy
    | Explain
    | Describe
    | ShowTables
    | Drop
    | Set
)
