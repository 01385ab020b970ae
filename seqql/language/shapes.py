"""Terms, shapes and graphs: what `MATCHING` describes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

from seqql.errors import Place
from seqql.language.timing import Limit


@dataclass(frozen=True)
class Event:
    """An event by name. `values` are its (column, value) pairs in `DIMENSIONS` order and spelling."""

    name: str
    values: tuple[tuple[str, str], ...] = ()
    place: Place | None = field(default=None, compare=False)


@dataclass(frozen=True)
class AnyEvent:
    """`_`"""


@dataclass(frozen=True)
class Under:
    event: Event


@dataclass(frozen=True)
class Symbol:
    """A `DEFINE`d name, with its SQL condition."""

    name: str
    condition: str
    place: Place | None = field(default=None, compare=False)


@dataclass(frozen=True)
class AnyBut:
    term: Term


@dataclass(frozen=True)
class OneOf:
    terms: tuple[Term, ...]


Term: TypeAlias = Event | AnyEvent | Under | Symbol | AnyBut | OneOf


@dataclass(frozen=True)
class Element:
    """Points that pair off with `terms`, and any further points if `is_open`. `.` is open and has no terms."""

    terms: tuple[Term, ...]
    is_open: bool = False
    spread: tuple[Limit, ...] = ()


@dataclass(frozen=True)
class Edge:
    elastic: bool = False
    limits: tuple[Limit, ...] = ()
    absent: tuple[Term, ...] = ()
    place: Place | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Chain:
    """`parts[0] edges[0] parts[1] edges[1] ...`"""

    parts: tuple[Shape, ...]
    edges: tuple[Edge, ...]


@dataclass(frozen=True)
class Choice:
    options: tuple[Shape, ...]


@dataclass(frozen=True)
class Repeat:
    body: Shape
    least: int
    most: int | None


@dataclass(frozen=True)
class Node:
    name: str
    element: Element


@dataclass(frozen=True)
class Link:
    """An edge of a graph, between two indexes into its nodes."""

    source: int
    target: int
    edge: Edge


@dataclass(frozen=True)
class AnyPath:
    """An acyclic graph, with its nodes in the order of their declaration."""

    nodes: tuple[Node, ...]
    links: tuple[Link, ...]


@dataclass(frozen=True)
class AllNodes:
    """An acyclic graph of rigid edges, whose nodes are one term each, in the order of their declaration.

    `a & a & b` is a multiset: its events in print order, with no links, printed as it is written.
    """

    nodes: tuple[Node, ...]
    links: tuple[Link, ...]
    is_multiset: bool = False


@dataclass(frozen=True)
class Implication:
    """`X =[limits]=> Y`"""

    antecedent: Shape
    edge: Edge
    consequent: Shape


Shape: TypeAlias = Element | Chain | Choice | Repeat | AnyPath

ANY_ELEMENT = Element((), is_open=True)
ANY_PATTERN = Repeat(ANY_ELEMENT, 1, None)
