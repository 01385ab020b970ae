"""A checked `MINE` or `MATCH`, with its parameters bound and its defaults filled in."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from typing import Literal

from seqql.errors import Place
from seqql.language.conditions import ALWAYS, Absence, Aggregate, Condition, NodeCondition
from seqql.language.shapes import ANY_PATTERN, AllNodes, Implication, Shape
from seqql.language.sources import Name, Source
from seqql.language.timing import Duration, Limit

STRATEGIES = ("prefixspan", "cspade", "gsp", "spirit_n", "spirit_l", "spirit_v", "spirit_r", "winepi", "minepi", "tag")


class Target(Enum):
    """What the rows of the result are."""

    PATTERNS = "patterns"
    RULES = "rules"
    EPISODE_RULES = "episode rules"
    MATCHES = "matches"


class Method(Enum):
    OBJECTS = "OBJECTS"
    WINDOWS = "WINDOWS"
    MINIMAL_WINDOWS = "MINIMAL WINDOWS"
    OVERLAPPING = "OVERLAPPING OCCURRENCES"
    DISTINCT = "DISTINCT OCCURRENCES"
    STARTS = "STARTS"


@dataclass(frozen=True)
class SortKey:
    column: str
    descending: bool = False


@dataclass(frozen=True)
class Batches:
    """`BATCHES first TO last` of a stream, both included. By default, all of them."""

    first: int = 1
    last: int | None = None


@dataclass(frozen=True)
class LastBatches:
    count: int


@dataclass(frozen=True)
class Period:
    """The batches of a stream `BETWEEN start AND end`."""

    start: str | Fraction
    end: str | Fraction


@dataclass(frozen=True)
class Query:
    """`shape` is an Implication for RULES and only then. An empty `order` stands for the default."""

    source: Source
    target: Target = Target.PATTERNS
    episodes: Literal["serial", "parallel"] | None = None
    condense: Literal["closed", "maximal"] | None = None
    taxonomy: Name | None = None
    dimensions: tuple[Name, ...] = ()
    profile: tuple[Name, ...] = ()
    shape: Shape | AllNodes | Implication = ANY_PATTERN
    limits: tuple[Limit, ...] = ()
    antecedent_limits: tuple[Limit, ...] = ()
    absences: tuple[Absence, ...] = ()
    aggregates: tuple[Aggregate, ...] = ()
    node_conditions: tuple[NodeCondition, ...] = ()
    where: Condition = ALWAYS
    method: Method = Method.OBJECTS
    window_stride: Duration | None = None
    group_by: Name | None = None
    having: Condition = ALWAYS
    order: tuple[SortKey, ...] = ()
    limit: int | None = None
    strategy: Name | None = None
    parameters: tuple[tuple[str, object], ...] = ()  # the values that DEFINE and node conditions use
    batches: Batches | LastBatches | Period | None = None  # set only if the source must be a stream
    place: Place | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Dependencies:
    """`MINE DEPENDENCIES`"""

    source: Source
    over: tuple[Name, ...]
    lag: int
    limit: int
    block: int = 1
    where: Condition = ALWAYS
    place: Place | None = field(default=None, compare=False)
