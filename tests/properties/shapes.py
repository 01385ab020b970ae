"""Random limits, terms, shapes and graphs over a world's events."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations, pairwise

from tests.reference.log import Event
from tests.reference.shapes import AllNodes, AnyPath, Chain, Choice, Edge, Element, Implication, Multiset, Repeat
from tests.reference.terms import AnyBut, AnyEvent, Named, OneOf, Symbol, Under
from tests.reference.timing import BusinessDay, Duration, Limit, Table

SYMBOLS = (Symbol("dear", "price", ">=", 2), Symbol("cheap", "price", "<", 3))
ELEMENT_FORMS = (
    *[(1, False)] * 8,
    *[(0, True), (1, True)] * 4,
    *[(2, False), (2, True)] * 2,
    (3, False),
)  # terms, is open
COPIES = (*[(1, None), (0, None), (0, 1)] * 2, (1, 2), (2, 2), (2, None), (0, 3), (2, 3), (0, 70))


class Shapes:
    def __init__(self, world):
        self.world, self.features, self.chooser = world, world.features, world.chooser
        self.pick, self.one_in, self.several = self.chooser.pick, self.chooser.one_in, self.chooser.several
        self.units = world.drawn_units()
        self.points = [point for sequence in world.log.sequences for point in sequence.points]

    def event(self):
        """As likely as it is common in the log."""
        return Event("unheard") if self.one_in(30) else self.points[self.chooser.number(0, len(self.points) - 1)].event

    def duration(self, *sizes):
        size = self.pick(*sizes)
        if "odd durations" in self.features and self.one_in(2):
            size = self.pick(0, Fraction(1, 2), Fraction(5, 2), 40, 400, 2**62, 10**30)
        if not self.units or self.one_in(4):
            return self.world.elapsed(size)
        unit = self.pick(*self.units)
        is_strict = isinstance(unit, BusinessDay | Table) and self.one_in(3)
        return Duration((size + 1) // 2 if size.denominator == 1 else size, unit, is_strict)

    def upper(self, measure, *sizes):
        return Limit(measure, self.pick("<=", "<=", "<"), self.duration(*sizes))

    def limit(self, measure):
        sign = self.pick("<=", "<=", ">=", ">", "=", "BETWEEN")
        if sign == "<=":
            return self.upper(measure, 3, 2, 4, 1, 6)
        if sign == "BETWEEN":
            most = self.duration(3, 2, 5)
            return Limit(measure, sign, most, least=self.pick(0, most.amount // 2))
        return Limit(measure, sign, self.duration(1, 2, 0, 3))

    def spread(self):
        return Limit("spread", "<=", self.duration(1, 2, 0)) if not self.one_in(5) else self.upper("spread", 2, 3)

    def named(self):
        is_general = self.features & {"taxonomy", "dimensions"} and self.one_in(2)
        return (Under if is_general else Named)(self.event())

    def specific_term(self):
        if "define" in self.features and not self.one_in(3):
            return self.pick(*SYMBOLS)
        return OneOf((self.named(), self.named())) if self.one_in(4) else self.named()

    def term(self):
        kind = self.pick("any", "specific", "specific", "but")
        if self.one_in(12):
            return OneOf((self.term(), self.term())) if kind != "but" else AnyBut(self.term())
        if kind == "but":
            return AnyBut(self.specific_term())
        return AnyEvent() if kind == "any" else self.specific_term()

    def element(self):
        count, is_open = self.pick(*ELEMENT_FORMS)
        has_spread = "spread" in self.features and self.one_in(2 if is_open or count > 1 else 8)
        return Element(self.several(self.term, count, count), is_open, (self.spread(),) if has_spread else ())

    def edge(self, may_stretch=True, has_both_sides=True):
        if "edges" not in self.features:
            return Edge()
        elastic = may_stretch and self.one_in(3)
        limits = tuple(self.limit("gap") for _ in range(self.pick(0, 1, 0, 1, 2)))
        if not has_both_sides and elastic:
            return Edge(elastic, limits)
        if self.one_in(2 if elastic else 10):
            limits += (self.upper("span", 4, 3, 6),)
        return Edge(elastic, limits, tuple(self.term() for _ in range(self.pick(0, 0, 0, 0, 0, 1, 1, 2))))

    def chain(self, depth):
        parts = tuple(self.shape(depth - 1) for _ in range(self.pick(2, 2, 3)))
        edges = [
            self.edge(has_both_sides=not (left.can_be_empty or right.can_be_empty)) for left, right in pairwise(parts)
        ]
        return Chain(parts, tuple(edges))

    def shape(self, depth):
        kind = self.pick("element", "element", "repeat", "repeat", "chain", "choice") if depth else "element"
        if kind == "repeat":
            return Repeat(self.shape(depth - 1), *self.pick(*COPIES[: None if depth == 1 else -1]))
        if kind == "choice":
            return Choice((self.shape(depth - 1), self.shape(depth - 1)))
        return self.chain(depth) if kind == "chain" else self.element()

    def whole_shape(self):
        if "many terms" in self.features:
            return Chain((self.shape(1), self.many_options(), Repeat(self.element(), 0, 1)), (self.edge(False),) * 2)
        return self.shape(3) if "edges" not in self.features and self.one_in(2) else self.chain(self.pick(2, 1, 3))

    def many_options(self):
        """More terms, states and classes of events than a word has bits."""
        events = list(dict.fromkeys(point.event for point in self.points))[:70]
        edge, optional = self.edge(may_stretch=False), Repeat(self.element(), 0, 1)
        return Choice(tuple(Chain((Element((Named(event),)), optional), (edge,)) for event in events))

    def multiset(self):
        return Multiset(self.several(self.event, 2, 3))

    def implication(self):
        return Implication(self.shape(2), self.edge(may_stretch=False), self.shape(1))

    def graph(self, kind, node, edge, has_one_root):
        """Links run forward through `names`, and the nodes are declared in another order."""
        names = ["n0", "n1", "n2", "n3"][: self.pick(2, 3, 3, 4, 1)]
        pairs = {(self.pick(*names[:index]), name) for index, name in enumerate(names) if index}
        if not has_one_root and len(pairs) > 1 and self.one_in(2):
            pairs.remove(self.pick(*sorted(pairs)))
        pairs |= {pair for pair in combinations(names, 2) if self.one_in(5)}
        declared = names[::-1] if self.one_in(4) else names
        return kind(tuple((name, node()) for name in declared), tuple((a, edge(), b) for a, b in sorted(pairs)))

    def any_path(self):
        return self.graph(AnyPath, self.element, self.edge, has_one_root=False)

    def all_nodes(self, has_one_root):
        def node():
            return Element((self.term() if self.one_in(2) else AnyEvent(),))

        def edge():
            rigid = self.edge(may_stretch=False)
            from_zero = Limit("gap", "BETWEEN", self.duration(3, 2, 5), least=0)
            return replace(rigid, limits=(from_zero,)) if self.one_in(3) else rigid

        return self.graph(AllNodes, node, edge, has_one_root)
