"""Shapes. `ends(reading, start)` is the set of positions `end` for which `reading.elements[start:end]` fits."""

from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

from tests.reference.timing import bounds_on, extent_holds, first, gaps_hold, last, spread_holds


class Reading(NamedTuple):
    """One occurrence to be read by a shape, with WHERE's limits and the points around it."""

    elements: tuple
    limits: tuple
    sequence: object
    log: object


def listed(items):
    return ", ".join(map(str, items))


@dataclass(frozen=True)
class Element:
    terms: tuple = ()
    is_open: bool = False
    spread: tuple = ()

    def __str__(self):
        if len(self.terms) == 1 and not self.is_open and not self.spread:
            return str(self.terms[0])
        body = f"({listed(self.terms + ('...',) * self.is_open)})" if self.terms else "."
        return body + (f"[{listed(self.spread)}]" if self.spread else "")

    @property
    def can_be_empty(self):
        return False

    def fits(self, points, reading):
        if not self.is_open and len(points) != len(self.terms):
            return False
        return spread_holds(self.spread or reading.limits, points, reading.log) and any(
            all(term.fits(point, reading.log) for term, point in zip(self.terms, paired, strict=True))
            for paired in permutations(points, len(self.terms))
        )

    def ends(self, reading, start):
        return {start + 1} if start < len(reading.elements) and self.fits(reading.elements[start], reading) else set()


@dataclass(frozen=True)
class Edge:
    elastic: bool = False
    limits: tuple = ()
    absent: tuple = ()

    def __str__(self):
        return self.arrow("~" if self.elastic else "-")

    def arrow(self, shaft):
        inside = listed([*self.limits, *(f"NO {term}" for term in self.absent)])
        return f"{shaft}[{inside}]{shaft}>" if inside else f"{shaft}>"

    @property
    def admits_equal_times(self):
        return any(bound.sign == ">=" and bound.duration.amount == 0 for bound in bounds_on("gap", self.limits))

    def reaches(self, before, after, sequence, log):
        """The edge's `span` and `NO`, between the elements on its two sides."""
        between = [point for point in sequence.points if last(before) < point.moment < first(after)]
        is_clear = not any(term.fits(point, log) for term in self.absent for point in between)
        return is_clear and extent_holds("span", self.limits, before + after, log)

    def ends(self, reading, start, left):
        """Where the right side may start, when the shape `left` has ended at `start`."""
        elements, _, sequence, log = reading
        added = Element(is_open=True, spread=left.spread if isinstance(left, Element) else ())
        ends = set()
        for end in range(start, len(elements) + 1):
            if 0 < end < len(elements) and not gaps_hold(self.limits, elements[end - 1], elements[end], log):
                break
            if start == 0 or end == len(elements) or self.reaches(elements[start - 1], elements[end], sequence, log):
                ends.add(end)
            if not (self.elastic and added.ends(reading, end)):
                break
        return ends


def ends_from(starts, step, reading, *more):
    return {end for start in starts for end in step.ends(reading, start, *more)}


def bracketed(shape):
    return str(shape) if isinstance(shape, Element) else f"({shape})"


@dataclass(frozen=True)
class Chain:
    parts: tuple
    edges: tuple

    def __str__(self):
        words = [str(part) if isinstance(part, Repeat) else bracketed(part) for part in self.parts]
        return words[0] + "".join(f" {edge} {word}" for edge, word in zip(self.edges, words[1:], strict=True))

    @property
    def can_be_empty(self):
        return all(part.can_be_empty for part in self.parts)

    def ends(self, reading, start):
        ends = self.parts[0].ends(reading, start)
        for left, edge, right in zip(self.parts, self.edges, self.parts[1:], strict=False):
            ends = ends_from(ends_from(ends, edge, reading, left), right, reading)
        return ends


@dataclass(frozen=True)
class Choice:
    options: tuple

    def __str__(self):
        return " | ".join(map(str, self.options))

    @property
    def can_be_empty(self):
        return any(option.can_be_empty for option in self.options)

    def ends(self, reading, start):
        return {end for option in self.options for end in option.ends(reading, start)}


@dataclass(frozen=True)
class Repeat:
    body: object
    least: int
    most: int | None

    def __str__(self):
        counts = (
            f"{{{self.least}}}"
            if self.least == self.most
            else f"{{{self.least},{'' if self.most is None else self.most}}}"
        )
        return bracketed(self.body) + {"{0,}": "*", "{1,}": "+", "{0,1}": "?"}.get(counts, counts)

    @property
    def can_be_empty(self):
        return self.least == 0 or self.body.can_be_empty

    def ends(self, reading, start):
        ends, reached = set(), {start}
        for count in range((self.least + len(reading.elements) if self.most is None else self.most) + 1):
            if count >= self.least:
                ends |= reached
            reached = ends_from(reached, self.body, reading)
            if not reached:
                break
        return ends


@dataclass(frozen=True)
class Graph:
    """`nodes` are (name, element) pairs in the order of their declaration, and `links` (name, edge, name) triples."""

    nodes: tuple
    links: tuple

    def __str__(self):
        nodes = [f"{name}:{element}" for name, element in self.nodes]
        return f"{self.keyword} {listed(nodes + [' '.join(map(str, link)) for link in self.links])}"

    @property
    def names(self):
        return [name for name, _ in self.nodes]

    @property
    def roots(self):
        return [name for name in self.names if all(target != name for _, _, target in self.links)]


class AnyPath(Graph):
    keyword = "ANY PATH"

    def paths_from(self, name):
        element = dict(self.nodes)[name]
        onward = [
            (edge, path) for source, edge, target in self.links if source == name for path in self.paths_from(target)
        ]
        return [Chain((element, *path.parts), (edge, *path.edges)) for edge, path in onward] or [Chain((element,), ())]

    def ends(self, reading, start):
        return Choice(tuple(path for root in self.roots for path in self.paths_from(root))).ends(reading, start)


class AllNodes(Graph):
    keyword = "ALL NODES"


@dataclass(frozen=True)
class Multiset:
    """One parallel episode."""

    events: tuple

    def __str__(self):
        return " & ".join(map(str, self.events))


@dataclass(frozen=True)
class Implication:
    antecedent: object
    edge: Edge
    consequent: object

    def __str__(self):
        return f"{self.antecedent} {self.edge.arrow('=')} {self.consequent}"

    def splits(self, reading):
        size = len(reading.elements)
        return [
            split
            for split in self.antecedent.ends(reading, 0) - {0, size}
            if self.edge.ends(reading, split, self.antecedent) and size in self.consequent.ends(reading, split)
        ]


ANY_ELEMENT = Element(is_open=True)
ANY_PATTERN = Repeat(ANY_ELEMENT, 1, None)
ANY_RULE = Implication(ANY_PATTERN, Edge(), ANY_ELEMENT)
