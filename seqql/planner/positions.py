"""A shape as a graph of element positions (Glushkov's construction), with timing rules on its arrows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from seqql.errors import LimitError
from seqql.language.shapes import ANY_ELEMENT, AnyPath, Chain, Choice, Edge, Element, Implication, Repeat, Shape
from seqql.language.timing import Limit
from seqql.planner.timing import RuleBook
from seqql.recognizer.problem import ANCHOR, LATER, PREVIOUS, SELF, SIMULTANEOUS

Guard: TypeAlias = frozenset[int]
FREE: Guard = frozenset()
MOST_ARROWS = 250_000
IMPLIES = -1  # in a guard, marks the arrow of a rule


class Position(NamedTuple):
    element: Element
    spread: Guard
    holds_anchor: bool


class Fragment(NamedTuple):
    """The ways into a part of a shape, out of it, and past it. Each carries the rules of the arrows that it crosses."""

    entries: list[tuple[int, Guard]]
    exits: list[tuple[int, Guard]]
    bypasses: list[Guard]

    def optional(self) -> Fragment:
        return self._replace(bypasses=[FREE])


NOTHING = Fragment([], [], [FREE])


class Positions:
    """`arrows[p, q]` lists the alternative guards under which position q may follow position p.

    With `limits` None, the positions only spell a pattern, and say nothing of the order of its items in time.
    """

    def __init__(self, shape: Shape | Implication, limits: Sequence[Limit] | None, rules: RuleBook) -> None:
        self.rules = rules
        self._spread = [limit for limit in limits or () if limit.measure == "spread"]
        gaps = rules.limits((limit for limit in limits or () if limit.measure == "gap"), PREVIOUS)
        self._every_gap = FREE if limits is None else gaps | {LATER}
        self.positions: list[Position] = []
        self.arrows: dict[tuple[int, int], list[Guard]] = defaultdict(list)
        whole = self._fragment(shape)
        self.first = list(dict.fromkeys(position for position, _ in whole.entries))
        self.last = {position for position, _ in whole.exits}

    def _fragment(self, shape: Shape | Implication) -> Fragment:
        match shape:
            case Element():
                return self._position(shape)
            case Choice(options):
                return _either([self._fragment(option) for option in options])
            case Chain(parts, edges):
                chain = self._fragment(parts[0])
                for before, edge, after in zip(parts, edges, parts[1:], strict=False):
                    chain = self._linked(chain, before, edge, self._fragment(after))
                return chain
            case Repeat():
                return self._repeated(shape)
            case AnyPath(nodes, links):
                fragments = [self._position(node.element) for node in nodes]
                for link in links:
                    self._linked(fragments[link.source], nodes[link.source].element, link.edge, fragments[link.target])
                sources, targets = {link.source for link in links}, {link.target for link in links}
                entries = [each.entries[0] for node, each in enumerate(fragments) if node not in targets]
                return Fragment(
                    entries, [each.exits[0] for node, each in enumerate(fragments) if node not in sources], []
                )
        left, right = (self._fragment(side)._replace(bypasses=[]) for side in (shape.antecedent, shape.consequent))
        return self._joined(left, self._rigid(shape.edge) | {IMPLIES}, right)

    def _position(self, element: Element, holds_anchor: bool = False) -> Fragment:
        spread = self.rules.limits(element.spread or self._spread, SELF) or frozenset([SIMULTANEOUS])
        self.positions.append(Position(element, spread, holds_anchor))
        way = [(len(self.positions) - 1, FREE)]
        return Fragment(way, way, [])

    def _repeated(self, repeat: Repeat) -> Fragment:
        """Built from the right, as `x (x (x)?)?`, so that the arrows grow with the copies and not with their square."""
        copies = max(repeat.least, 1) if repeat.most is None else repeat.most
        tail = NOTHING
        for copy in reversed(range(copies)):
            body = self._fragment(repeat.body)
            if repeat.most is None and tail is NOTHING:
                self._joined(body, FREE, body)
            may_stop_here = copy >= repeat.least or FREE in body.bypasses
            if may_stop_here:
                body = body._replace(bypasses=[])
            tail = self._joined(body, FREE, tail)
            if may_stop_here:
                tail = tail.optional()
        return tail

    def _rigid(self, edge: Edge) -> Guard:
        return self.rules.limits(edge.limits, PREVIOUS) | self.rules.forbidden(edge.absent, PREVIOUS)

    def _linked(self, before: Fragment, before_shape: Shape, edge: Edge, after: Fragment) -> Fragment:
        if not edge.elastic:
            return self._joined(before, self._rigid(edge), after)
        spans = [limit for limit in edge.limits if limit.measure == "span"]
        gaps = self.rules.limits((limit for limit in edge.limits if limit.measure == "gap"), PREVIOUS)
        forbidden = self.rules.forbidden(edge.absent, ANCHOR)
        # What must hold at the far side holds of the added elements too, holes aside, and so stops them early.
        onward = gaps | forbidden | self.rules.limits(spans, ANCHOR, with_holes=False)
        spread = before_shape.spread if isinstance(before_shape, Element) else ()
        added = self._position(Element(ANY_ELEMENT.terms, True, spread), holds_anchor=bool(spans or forbidden))
        self._joined(added, onward, added)
        reached = self._joined(before, onward, added.optional())
        return self._joined(reached, onward | self.rules.limits(spans, ANCHOR), after)

    def _joined(self, before: Fragment, guard: Guard, after: Fragment) -> Fragment:
        if len(self.arrows) + len(before.exits) * len(after.entries) > MOST_ARROWS:
            reason = f"the shape is too large: more than {MOST_ARROWS:,} pairs of its elements can be neighbours"
            raise LimitError(reason, hint="write a long run of optional parts as a repetition, such as (a | b){0,100}")
        for source, leaving in before.exits:
            for target, entering in after.entries:
                options = self.arrows[source, target]
                options[:] = _loosest([*options, leaving | guard | entering | self._every_gap])
        entries = [(target, past | guard | rules) for past in before.bypasses for target, rules in after.entries]
        exits = [(source, rules | guard | past) for past in after.bypasses for source, rules in before.exits]
        bypasses = _loosest(one | guard | other for one in before.bypasses for other in after.bypasses)
        return Fragment(before.entries + _loosest_ways(entries), after.exits + _loosest_ways(exits), bypasses)


def _either(options: list[Fragment]) -> Fragment:
    return Fragment(
        [way for option in options for way in option.entries],
        [way for option in options for way in option.exits],
        _loosest(guard for option in options for guard in option.bypasses),
    )


def _loosest(guards: Iterable[Guard]) -> list[Guard]:
    different = list(dict.fromkeys(guards))
    return [guard for guard in different if not any(other < guard for other in different)]


def _loosest_ways(ways: list[tuple[int, Guard]]) -> list[tuple[int, Guard]]:
    by_position = defaultdict(list)
    for position, guard in ways:
        by_position[position].append(guard)
    return [(position, guard) for position, guards in by_position.items() for guard in _loosest(guards)]
