"""The limits on the size of a query."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from seqql.errors import Place, QueryError
from seqql.language.shapes import AllNodes, AnyPath, Chain, Choice, Element, Event, Implication, Repeat, Shape
from seqql.language.tokens import CLOSERS, OPENERS, Lexeme, Script

if TYPE_CHECKING:
    from lark import Token, Tree

MAX_BYTES = 2**20
MAX_DEPTH = 100
MAX_ELEMENTS = 10_000
MAX_PAIRINGS = 100_000

_TOO_DEEP = f"the query is nested more than {MAX_DEPTH} deep"
_NESTING_OPERATORS = frozenset({"NOT", "!", "*", "+", "?"})
# Each of these signs stands for one more element. In SQL they mean other things.
_ELEMENT_SIGNS_AFTER: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("MATCH", "MATCHING", "CONTAINS"), ("->", "~>", "&")),
    **dict.fromkeys(("PATH", "NODES"), (":",)),
    **dict.fromkeys(("SELECT", "FROM", "DEFINE", "WHERE"), ()),
}


def refuse_unfit_text(text: str) -> None:
    try:
        refuse_long_text(len(text[: MAX_BYTES + 1].encode()))
    except UnicodeEncodeError as error:
        raise QueryError(f"character {error.start + 1} of the query is not valid Unicode") from None


def refuse_long_text(size: int) -> None:
    if size > MAX_BYTES:
        raise QueryError("the query is too large: the limit is 1 MB", hint="put long lists of values in a table")


def within_limits(script: Script, lexemes: Iterable[Lexeme]) -> Iterator[Lexeme]:
    """Refuses, before the rest is even scanned, what shows without parsing: deep nesting, and a shape far too long."""
    brackets = operators_in_a_row = elements = 0
    element_signs: tuple[str, ...] = ()
    for lexeme in lexemes:
        key = lexeme.key
        brackets += (key in OPENERS) - (key in CLOSERS)
        operators_in_a_row = operators_in_a_row + 1 if key in _NESTING_OPERATORS else 0
        if brackets > MAX_DEPTH or operators_in_a_row > MAX_DEPTH:
            raise script.error(_TOO_DEEP, lexeme)
        if key in _ELEMENT_SIGNS_AFTER:
            element_signs, elements = _ELEMENT_SIGNS_AFTER[key], 0
        elif key in element_signs and (elements := elements + 1) > MAX_ELEMENTS:
            raise _too_many_elements(script.place(lexeme.start, lexeme.end))
        yield lexeme


def refuse_deep_operators(script: Script, statement: Tree[Token]) -> None:
    """NOT, `!` and repetition also nest across brackets."""
    pending = [(statement, 0)]
    while pending:
        tree, depth = pending.pop()
        depth += tree.data in ("negation", "any_but", "repeat")
        if depth > MAX_DEPTH:
            raise QueryError(_TOO_DEEP, script.place(tree.meta.start_pos, tree.meta.end_pos))
        pending += [(child, depth) for child in tree.children if child is not None and not isinstance(child, str)]


def refuse_large_shape(shape: Shape | AllNodes | Implication, place: Place) -> None:
    if _unrolled(shape, lambda _: 1) > MAX_ELEMENTS:
        raise _too_many_elements(place)
    if _unrolled(shape, _pairings) > MAX_PAIRINGS:
        raise QueryError("the shape is too large: its elements have too many terms that are not plain events", place)


def _too_many_elements(place: Place) -> QueryError:
    reason = f"the shape is too large: it unrolls to more than {MAX_ELEMENTS:,} elements"
    return QueryError(reason, place, "repeat with * or +, and bound the pattern with WHERE length or size")


def refuse_wide_element(element: Element, place: Place) -> None:
    if _pairings(element) > MAX_ELEMENTS:
        raise QueryError(
            f"the element is too large: its terms unroll to more than {MAX_ELEMENTS:,} combinations",
            place,
            "use fewer different terms that are not plain events",
        )


def _pairings(element: Element) -> int:
    """The states in which an element can be part filled: an automaton counts the copies used of each open term."""
    copies = Counter(term for term in element.terms if not isinstance(term, Event))
    return math.prod(count + 1 for count in copies.values())


def _unrolled(shape: Shape | AllNodes | Implication, weight: Callable[[Element], int]) -> int:
    parts: tuple[Shape, ...]
    match shape:
        case Element():
            return weight(shape)
        case Repeat(body, least, most):
            return _unrolled(body, weight) * max(1, most or least)
        case Chain(parts) | Choice(parts):
            pass
        case AnyPath(nodes) | AllNodes(nodes):
            parts = tuple(node.element for node in nodes)
        case Implication(antecedent, _, consequent):
            parts = (antecedent, consequent)
    total = 0
    for part in parts:  # a loop, since a generator would double the depth of the stack
        total += _unrolled(part, weight)
    return total
