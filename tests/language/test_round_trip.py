"""Printing a bound value and reading it back gives that value."""

from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from seqql.language.binder.shapes import only_term
from seqql.language.conditions import And, Compare, Contains, Not, Or
from seqql.language.names import event_order
from seqql.language.parser import terminals
from seqql.language.printer import printed
from seqql.language.script import formatted, statements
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
    Link,
    Node,
    OneOf,
    Repeat,
    Under,
)
from seqql.language.timing import Duration, Limit, Scale

KEYWORDS = sorted(word for word in terminals() if word[0].isalpha())
SOURCE = 't DIMENSIONS (genre, "unit price")'


def several(items, least=2):
    return st.lists(items, min_size=least, max_size=3).map(tuple)


names = st.one_of(
    st.sampled_from(KEYWORDS).map(str.lower),
    st.sampled_from(["_", "007", "1e5", "1.5", "e", "é", "²", "o'clock", "a b", "--", "$x", "gap"]),
    st.text(st.characters(codec="utf-8"), min_size=1, max_size=4),
)
attributes = st.just(()) | st.tuples(st.tuples(st.just("genre"), names), st.tuples(st.just("unit price"), names))
events = st.builds(Event, names, attributes)
terms = st.recursive(
    events | st.just(AnyEvent()) | st.builds(Under, events),
    lambda inner: st.builds(AnyBut, inner) | st.builds(OneOf, several(inner)),
    max_leaves=3,
)
amounts = st.integers(0, 300).map(lambda tenths: Fraction(tenths, 10))
durations = st.one_of(
    st.builds(Duration, amounts),
    st.builds(Duration, amounts, st.just(Scale.ELAPSED), st.sampled_from(["second", "week"])),
    st.builds(Duration, amounts, st.just(Scale.CALENDAR), st.just("month")),
    st.builds(Duration, amounts, st.just(Scale.STEP), st.just("step")),
    st.builds(Duration, amounts, st.just(Scale.NAMED), st.sampled_from(["shifts", "block"]), st.booleans()),
)
gaps = several(st.builds(Limit, st.just("gap"), st.sampled_from(["<", "<=", ">=", ">"]), durations), 0)
spreads = st.just(()) | st.tuples(st.builds(Limit, st.just("spread"), st.just("<="), durations))
rigid_edges = st.builds(Edge, st.just(False), gaps, several(terms, 0))
edges = rigid_edges | st.builds(Edge, st.just(True), gaps)
single_terms = st.builds(Element, st.tuples(terms))
elements = st.one_of(
    single_terms,
    st.builds(Element, several(terms, 1), st.booleans(), spreads),
    st.builds(Element, st.just(()), st.just(True), spreads),
)


@st.composite
def chains(draw, shapes):
    parts = draw(several(shapes))
    return Chain(parts, tuple(draw(edges) for _ in parts[1:]))


def compounds(shapes):
    copies = st.sampled_from([(0, None), (1, None), (0, 1), (2, 2), (2, None), (2, 3)])
    choices = several(shapes).filter(lambda options: not all(map(only_term, options))).map(Choice)
    return chains(shapes) | choices | st.builds(lambda body, counts: Repeat(body, *counts), shapes, copies)


@st.composite
def graphs(draw, kind, contents, arrows):
    labels = draw(st.lists(st.sampled_from(["x", "end", "no", "from", "a b", "any"]), min_size=1, unique=True))
    pairs = [(a, b) for a in range(len(labels)) for b in range(a + 1, len(labels)) if draw(st.booleans())]
    nodes = tuple(Node(label, draw(contents)) for label in labels)
    return kind(nodes, tuple(Link(a, b, draw(arrows)) for a, b in pairs))


def connectives(conditions):
    conjuncts = several(conditions.filter(lambda condition: not isinstance(condition, And)))
    return st.builds(Not, conditions) | st.builds(Or, several(conditions)) | st.builds(And, conjuncts)


comparisons = st.builds(Compare, st.sampled_from(["length", "size"]), st.sampled_from(["<", "=", "!="]), amounts)
containments = st.builds(Contains, several(st.lists(events, min_size=1, max_size=2, unique=True).map(tuple), 1))


def read(text):
    (query,) = statements(text)
    tidy = formatted(text)
    assert statements(tidy) == [query]
    assert formatted(tidy) == tidy
    return query


@settings(deadline=None)
@given(
    st.recursive(elements, compounds, max_leaves=4)
    | graphs(AnyPath, elements, edges)
    | graphs(AllNodes, single_terms, rigid_edges)
)
def test_shapes(shape):
    assert read(f"MINE PATTERNS FROM {SOURCE} MATCHING {printed(shape)} LIMIT 1").shape == shape
    assert read(f"MATCH {printed(shape)} FROM {SOURCE}").shape == shape


@settings(deadline=None)
@given(st.recursive(comparisons | containments, connectives, max_leaves=5))
def test_conditions(condition):
    assert read(f"MINE PATTERNS FROM {SOURCE} WHERE {printed(condition)} COUNT BY OBJECTS").where == condition


def test_every_keyword_can_be_an_event():
    for word in KEYWORDS:
        text = printed(Event(word))
        query = read(f"MATCH {text} -[NO {text}]-> {text} FROM t WHERE CONTAINS {text} AND NO {text} AFTER")
        assert query.shape.parts[0].terms[0] == query.absences[0].term == query.where.elements[0][0] == Event(word)


def test_events_sort_as_integers_then_by_code_point():
    ordered = ["007", "7", "9", "10", "9" * 5000, "-1", "Z", "a z", "b", "é"]
    assert sorted(set(ordered), key=event_order) == ordered
