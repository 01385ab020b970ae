"""Bound shapes, limits and conditions as query text that means the same."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Context, Decimal
from fractions import Fraction
from typing import TypeAlias

from seqql.language.conditions import Absence, Aggregate, And, Compare, Condition, Contains, Not, Or
from seqql.language.names import quoted_column, quoted_event, quoted_text
from seqql.language.shapes import (
    AllNodes,
    AnyBut,
    AnyEvent,
    AnyPath,
    Chain,
    Choice,
    Edge,
    Element,
    Event,
    Implication,
    OneOf,
    Repeat,
    Shape,
    Symbol,
    Term,
    Under,
)
from seqql.language.timing import Duration, Limit, Scale

Printable: TypeAlias = (
    Term | Shape | AllNodes | Implication | Edge | Limit | Duration | Condition | Absence | Aggregate | Fraction
)


def printed(value: Printable) -> str:
    match value:
        case Fraction():
            return f"{Context(prec=60).divide(Decimal(value.numerator), value.denominator):f}"
        case Duration():
            return _duration(value)
        case Limit(measure, operator, duration):
            return f"{measure} {operator} {_duration(duration)}"
        case Edge():
            return _arrow(value, "~" if value.elastic else "-")
        case Implication(antecedent, edge, consequent):
            return f"{_shape(antecedent)} {_arrow(edge, '=')} {_shape(consequent)}"
        case Absence(term, side, within):
            reach = f" WITHIN {_duration(within)}" if within else ""
            return f"NO {_term(term)}{reach} {side.upper()}"
        case Aggregate(function, column, operator, bound):
            return f"{function}({quoted_column(column)}) {operator} {printed(bound)}"
        case Compare() | Contains() | And() | Or() | Not():
            return _condition(value)
        case Element() | Chain() | Choice() | Repeat() | AnyPath() | AllNodes():
            return _shape(value)
    return _term(value)


def graph_pieces(graph: AllNodes | AnyPath) -> list[str]:
    """The text before, between and after the nodes' events, which makes them a valid shape."""
    if isinstance(graph, AllNodes) and graph.is_multiset:
        return ["", *[" & "] * (len(graph.nodes) - 1), ""]
    names = [quoted_column(node.name) for node in graph.nodes]
    # A link between two nodes that are declared in a row is written between their declarations.
    joints = {0: "ALL NODES " if isinstance(graph, AllNodes) else "ANY PATH "}
    other_links = ""
    for link in graph.links:
        if link.target == link.source + 1 and link.target not in joints:
            joints[link.target] = f" {printed(link.edge)} "
        else:
            other_links += f", {names[link.source]} {printed(link.edge)} {names[link.target]}"
    return [*(f"{joints.get(index, ', ')}{name}:" for index, name in enumerate(names)), other_links]


def _term(term: Term) -> str:
    match term:
        case Event(name, values):
            pairs = ", ".join(f"{quoted_column(column)}={quoted_event(value)}" for column, value in values)
            return quoted_event(name) + (f"[{pairs}]" if pairs else "")
        case AnyEvent():
            return "_"
        case Under(event):
            return f"UNDER {_term(event)}"
        case Symbol(name):
            return name
        case AnyBut(excluded):
            return f"!{_term(excluded)}"
        case OneOf(terms):
            return f"({' | '.join(map(_term, terms))})"


def _shape(shape: Shape | AllNodes, enclose: tuple[type, ...] = ()) -> str:
    """`enclose` has the kinds of shape that need brackets where this one stands."""
    match shape:
        case Element():
            return _element(shape)
        case Repeat(body, least, most):
            text = _shape(body, (Choice, Chain, Repeat)) + _copies(least, most)
        case Chain(parts, edges):
            text = _shape(parts[0], (Choice, Chain))
            for edge, part in zip(edges, parts[1:], strict=True):
                text += f" {printed(edge)} {_shape(part, (Choice, Chain))}"
        case Choice(options):
            text = " | ".join([_shape(option, (Choice,)) for option in options])
        case AnyPath(nodes) | AllNodes(nodes):
            *pieces, last = graph_pieces(shape)
            text = "".join(piece + _element(node.element) for piece, node in zip(pieces, nodes, strict=True)) + last
    return f"({text})" if isinstance(shape, enclose) else text


def _element(element: Element) -> str:
    spread = f"[{', '.join(map(printed, element.spread))}]" if element.spread else ""
    members = [*map(_term, element.terms), *["..."] * element.is_open]
    if not element.terms:
        return f".{spread}"
    return members[0] if len(members) == 1 and not spread else f"({', '.join(members)}){spread}"


def _copies(least: int, most: int | None) -> str:
    if most is None:
        return {0: "*", 1: "+"}.get(least, f"{{{least},}}")
    if least == most:
        return f"{{{least}}}"
    return "?" if (least, most) == (0, 1) else f"{{{least},{most}}}"


def _arrow(edge: Edge, shaft: str) -> str:
    limits = ", ".join([*_paired(edge.limits), *(f"NO {_term(term)}" for term in edge.absent)])
    return f"{shaft}[{limits}]{shaft}>" if limits else f"{shaft}>"


def _paired(limits: Sequence[Limit]) -> Iterator[str]:
    """The limits, with a lower and an upper bound in one unit written as `=` or BETWEEN."""
    pending = list(reversed(limits))
    while pending:
        lower = pending.pop()
        upper = pending[-1] if pending else lower
        in_upper_unit = replace(upper.duration, amount=lower.duration.amount)
        if upper.operator == "<=" and lower == Limit(upper.measure, ">=", in_upper_unit):
            pending.pop()
            start = "=" if lower.duration == upper.duration else f"BETWEEN {printed(lower.duration.amount)} AND"
            yield f"{upper.measure} {start} {_duration(upper.duration)}"
        else:
            yield printed(lower)


def _duration(duration: Duration) -> str:
    words = [printed(duration.amount)]
    if duration.strict:
        words.append("STRICT")
    if duration.scale is Scale.CALENDAR:
        words.append("CALENDAR")
    if duration.scale is Scale.NAMED:
        words.append(quoted_column(duration.unit))
    elif duration.unit:
        words.append(duration.unit + "s" * (duration.amount != 1))
    return " ".join(words)


def _condition(condition: Condition, enclose: tuple[type, ...] = ()) -> str:
    match condition:
        case Compare(column, operator, value):
            constant = quoted_text(value) if isinstance(value, str) else printed(value)
            text = f"{quoted_column(column)} {operator} {constant}"
        case Contains(elements):
            text = "CONTAINS " + " -> ".join(_element(Element(events)) for events in elements)
        case Not(part):
            text = f"NOT {_condition(part, (And, Or))}"
        case And(parts):
            text = " AND ".join([_condition(part, (And, Or)) for part in parts])
        case Or(parts):
            text = " OR ".join([_condition(part, (Or,)) for part in parts])
    return f"({text})" if isinstance(condition, enclose) else text
