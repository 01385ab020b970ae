"""Random limits, terms, shapes and graphs over a world's events."""

from dataclasses import replace
from itertools import combinations, pairwise

from tests.reference.shapes import AllNodes, AnyPath, Chain, Choice, Edge, Element, Implication, Repeat
from tests.reference.terms import AnyBut, AnyEvent, Named, OneOf, Symbol, Under
from tests.reference.timing import BusinessDay, Duration, Limit, Table

SYMBOLS = (Symbol("dear", "price", ">=", 2), Symbol("cheap", "price", "<", 3))


class Shapes:
    def __init__(self, world):
        self.world, self.features, self.chooser = world, world.features, world.chooser
        self.pick, self.one_in, self.several = self.chooser.pick, self.chooser.one_in, self.chooser.several
        self.units = world.drawn_units()
        self.events = sorted({point.event for sequence in world.log.sequences for point in sequence.points})

    def duration(self, *sizes):
        if not self.units or self.one_in(4):
            return self.world.elapsed(self.pick(*sizes))
        unit = self.pick(*self.units)
        is_strict = isinstance(unit, BusinessDay | Table) and self.one_in(3)
        return Duration((self.pick(*sizes) + 1) // 2, unit, is_strict)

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
        return (Under if is_general else Named)(self.pick(*self.events))

    def specific_term(self):
        if "define" in self.features and not self.one_in(3):
            return self.pick(*SYMBOLS)
        return OneOf((self.named(), self.named())) if self.one_in(4) else self.named()

    def term(self):
        kind = self.pick("any", "specific", "specific", "but")
        if kind == "but":
            return AnyBut(self.named() if not self.one_in(4) else OneOf((self.named(), self.named())))
        return AnyEvent() if kind == "any" else self.specific_term()

    def element(self):
        count, is_open = self.pick(*[(1, False)] * 4, (0, True), (0, True), (1, True), (1, True), (2, False), (2, True))
        has_spread = "spread" in self.features and (is_open or count > 1) and self.one_in(2)
        return Element(self.several(self.term, count, count), is_open, (self.spread(),) if has_spread else ())

    def edge(self, may_stretch=True, has_both_sides=True):
        if "edges" not in self.features:
            return Edge()
        elastic = may_stretch and self.one_in(3)
        limits = self.several(lambda: self.limit("gap"), 0, 1)
        if elastic and has_both_sides and self.one_in(2):
            limits += (self.upper("span", 4, 3, 6),)
        absent = (self.term(),) if (has_both_sides or not elastic) and self.one_in(3) else ()
        return Edge(elastic, limits, absent)

    def chain(self, depth):
        parts = tuple(self.shape(depth - 1) for _ in range(self.pick(2, 2, 3)))
        edges = [
            self.edge(has_both_sides=not (left.can_be_empty or right.can_be_empty)) for left, right in pairwise(parts)
        ]
        return Chain(parts, tuple(edges))

    def shape(self, depth):
        kind = self.pick("element", "element", "repeat", "repeat", "chain", "choice") if depth else "element"
        if kind == "repeat":
            return Repeat(self.shape(depth - 1), *self.pick((1, None), (0, None), (0, 1), (1, 2), (2, 2), (2, None)))
        if kind == "choice":
            return Choice((self.shape(depth - 1), self.shape(depth - 1)))
        return self.chain(depth) if kind == "chain" else self.element()

    def whole_shape(self):
        return self.shape(3) if "edges" not in self.features and self.one_in(2) else self.chain(self.pick(2, 1, 3))

    def implication(self):
        return Implication(self.shape(2), self.edge(may_stretch=False), self.shape(1))

    def graph(self, kind, node, edge, has_one_root):
        """Links run forward through `names`, and the nodes are declared in another order."""
        names = ["n0", "n1", "n2", "n3"][: self.pick(2, 3, 3, 4)]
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
