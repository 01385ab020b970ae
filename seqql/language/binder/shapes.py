"""Terms, elements, edges and the regular expressions over them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

from seqql.language.binder.comparisons import operand_of, timing_limits, upper_bounds
from seqql.language.binder.values import Syntax, Values, chosen, refuse_repeats
from seqql.language.shapes import (
    AnyBut,
    AnyEvent,
    Chain,
    Choice,
    Edge,
    Element,
    Event,
    OneOf,
    Repeat,
    Shape,
    Symbol,
    Term,
    Under,
)
from seqql.language.sizes import refuse_wide_element
from seqql.language.sources import Name
from seqql.language.timing import MEASURES, Limit, Measure

_TERMS = "a term is an event, _, !term, UNDER event, a DEFINEd symbol, or a choice of terms such as (a | b)"


@dataclass(frozen=True)
class ShapeBinder:
    """`symbols` has each DEFINEd symbol under the words that stand for it."""

    values: Values
    symbols: Mapping[str, Symbol]
    dimensions: tuple[Name, ...]
    has_taxonomy: bool

    def shape(self, tree: Syntax) -> Shape:
        match tree.data:
            case "choice":
                return _choice(tuple(map(self.shape, tree.children)))
            case "chain":
                return self._chain(tuple(map(self.shape, tree.children[::2])), tree.children[1::2])
            case "repeat":
                return Repeat(self.shape(tree.children[0]), *self._copies(tree.children[1]))
            case "bracketed":
                return self._bracketed(list(map(self.shape, tree.children[:-2])), tree)
            case "any_but":
                return self._any_but(self.shape(tree.children[0]), tree.children[0])
            case "any_element":
                return Element((), is_open=True, spread=self._spread(tree.children[0]))
            case "any_event":
                return Element((AnyEvent(),))
            case "under":
                return Element((self._under(tree),))
        label, *attributes = tree.children
        is_symbol = label.type == "WORD" and label in self.symbols and not attributes
        return Element((self.symbols[label] if is_symbol else self.event(tree),))

    def term(self, tree: Syntax) -> Term:
        return self._as_term(self.shape(tree), tree)

    def event(self, tree: Syntax) -> Event:
        label, *attributes = tree.children
        values = self._attributes(attributes) if attributes else ()
        return Event(self.values.text(label), values, self.values.place(tree))

    def edge(self, tree: Syntax) -> Edge:
        is_elastic = tree.data == "elastic"
        limits: list[Limit] = []
        absent = []
        for item in tree.children:
            if item.data == "none_between":
                absent.append(self.term(item.children[0]))
            else:
                limits += self._edge_limits(item, is_elastic)
        return Edge(is_elastic, tuple(limits), tuple(absent), self.values.place(tree))

    def _edge_limits(self, comparison: Syntax, is_elastic: bool) -> list[Limit]:
        measure = self._measure(comparison)
        if measure == "spread":
            raise self.values.error(
                "spread belongs to an element, not an edge", comparison, "write (a, b)[spread <= 5]"
            )
        limits = timing_limits(self.values, measure, comparison)
        if measure == "gap":
            return limits
        limits = upper_bounds(self.values, limits, "span on an edge", comparison)
        # Over two neighbouring elements, an upper bound on the span is one on the gap.
        return limits if is_elastic else [replace(limit, measure="gap") for limit in limits]

    def _spread(self, tree: Syntax) -> tuple[Limit, ...]:
        limits: list[Limit] = []
        for item in tree.children if tree else ():
            if item.data == "none_between" or self._measure(item) != "spread":
                hint = "gap and NO go on an edge, as in a -[gap <= 5]-> b"
                raise self.values.error("an element takes only a limit on its spread", item, hint)
            limits += timing_limits(self.values, "spread", item)
        return tuple(limits)

    def _measure(self, comparison: Syntax) -> Measure:
        operand = operand_of(comparison)
        return cast(Measure, chosen(Name(self.values.spelling(operand), self.values.place(operand)), MEASURES, "limit"))

    def _chain(self, parts: tuple[Shape, ...], arrows: list[Syntax]) -> Chain:
        edges = tuple(map(self.edge, arrows))
        for index, edge in enumerate(edges):
            needs_both_ends = edge.elastic and (edge.absent or any(limit.measure == "span" for limit in edge.limits))
            if needs_both_ends and any(map(_can_be_empty, parts[index : index + 2])):
                raise self.values.error(
                    "span and NO on an elastic edge need an element on each side, and one side can be empty",
                    arrows[index],
                    "write + for *, or put brackets around the optional part and its neighbour",
                )
        return Chain(parts, edges)

    def _copies(self, tree: Syntax) -> tuple[int, int | None]:
        match tree.children:
            case [sign]:
                return (1 if sign == "+" else 0), (1 if sign == "?" else None)
            case [_, count, _]:
                return self.values.whole_number(count), self.values.whole_number(count)
            case [_, count, _, _]:
                return self.values.whole_number(count), None
        least = self.values.whole_number(tree.children[1])
        return least, self.values.whole_number(tree.children[3], least)

    def _bracketed(self, members: list[Shape], tree: Syntax) -> Shape:
        *written, and_more, spread = tree.children
        shape = members[0]
        if and_more or len(members) > 1:
            shape = Element(tuple(map(self._as_term, members, written)), is_open=and_more is not None)
            refuse_wide_element(shape, self.values.place(tree))
        if not spread:
            return shape
        if not isinstance(shape, Element):
            raise self.values.error("a spread can follow only one element", spread, "for all, use WHERE spread <= ...")
        return replace(shape, spread=shape.spread + self._spread(spread))

    def _any_but(self, operand: Shape, tree: Syntax) -> Element:
        # In `!(a | b)[spread <= 5]` the spread parses with the brackets, and belongs to the whole element.
        spread = operand.spread if isinstance(operand, Element) else ()
        term = self._as_term(replace(operand, spread=()) if isinstance(operand, Element) else operand, tree)
        return Element((AnyBut(term),), spread=spread)

    def _under(self, tree: Syntax) -> Under:
        if not self.has_taxonomy and not self.dimensions:
            raise self.values.error("UNDER needs a taxonomy", tree, "add WITH TAXONOMY name, or DIMENSIONS (...)")
        return Under(self.event(tree.children[0]))

    def _attributes(self, trees: list[Syntax]) -> tuple[tuple[str, str], ...]:
        names = [self.values.name(tree.children[0]) for tree in trees]
        if not self.dimensions:
            hint = f"add DIMENSIONS ({', '.join(tree.children[0] for tree in trees)}) after the source"
            raise self.values.error("an event has attributes only under DIMENSIONS", trees[0], hint)
        refuse_repeats(names, "has two values")
        columns = [dimension.text for dimension in self.dimensions]
        given = {
            chosen(name, columns, "dimension"): self.values.text(tree.children[1])
            for name, tree in zip(names, trees, strict=True)
        }
        return tuple((column, given[column]) for column in columns if column in given)

    def _as_term(self, shape: Shape, tree: Syntax) -> Term:
        term = only_term(shape)
        if term is None:
            raise self.values.error("expected one term here", tree, _TERMS)
        return term


def only_term(shape: Shape) -> Term | None:
    """The term of a shape that is nothing more than one."""
    if isinstance(shape, Element) and len(shape.terms) == 1 and not shape.is_open and not shape.spread:
        return shape.terms[0]
    return None


def _choice(options: tuple[Shape, ...]) -> Shape:
    terms = tuple(filter(None, map(only_term, options)))
    return Element((OneOf(terms),)) if len(terms) == len(options) else Choice(options)


def _can_be_empty(shape: Shape) -> bool:
    match shape:
        case Repeat(body, least):
            return least == 0 or _can_be_empty(body)
        case Chain(parts):
            return all(map(_can_be_empty, parts))
        case Choice(options):
            return any(map(_can_be_empty, options))
    return False
