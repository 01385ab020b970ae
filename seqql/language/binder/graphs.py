"""`ANY PATH`, `ALL NODES` and `a & a & b`."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from seqql.errors import QueryError, did_you_mean
from seqql.language.binder.shapes import ShapeBinder, only_term
from seqql.language.binder.values import Syntax, refuse_repeats
from seqql.language.names import event_order
from seqql.language.printer import printed
from seqql.language.shapes import AllNodes, AnyPath, Element, Event, Link, Node


def bind_graph(shapes: ShapeBinder, tree: Syntax) -> AnyPath | AllNodes:
    values = shapes.values
    is_structure = tree.data == "all_nodes"
    mentions = [node.children for path in tree.children for node in path.children[::2]]
    declared = [(values.name(name), element) for name, element in mentions if element]
    refuse_repeats((name for name, _ in declared), "is declared twice: refer to it by its name alone")
    nodes = tuple(Node(name.text, _node_element(shapes, element, is_structure)) for name, element in declared)
    index_of = {node.name.casefold(): index for index, node in enumerate(nodes)}

    def index(node: Syntax) -> int:
        name = values.name(node.children[0])
        if name.text.casefold() not in index_of:
            how = f"declare it as {name.text}:event, or as {name.text}:_ for any event"
            hint = did_you_mean(name.text, (node.name for node in nodes)) or how
            raise QueryError(f"unknown node {name.text}", name.place, hint)
        return index_of[name.text.casefold()]

    links = []
    for path in tree.children:
        ends = pairwise([index(node) for node in path.children[::2]])
        for (source, target), arrow in zip(ends, path.children[1::2], strict=True):
            if is_structure and arrow.data == "elastic":
                raise values.error("the edges of ALL NODES are rigid", arrow, "write -> or -[...]->")
            links.append(Link(source, target, shapes.edge(arrow)))
    _refuse_cycle(nodes, links)
    links.sort(key=lambda link: (link.source, link.target))
    return (AllNodes if is_structure else AnyPath)(nodes, tuple(links))


def bind_multiset(shapes: ShapeBinder, members: list[Syntax]) -> AllNodes:
    events = []
    for member in members:
        event = shapes.term(member)
        if not isinstance(event, Event):
            hint = "for other terms, write MINE PATTERNS ... MATCHING ALL NODES x:term, y:term"
            raise shapes.values.error("a parallel episode is made of plain events", member, hint)
        events.append(event)
    events.sort(key=lambda event: event_order(printed(event) if event.values else event.name))
    nodes = tuple(Node(f"n{number}", Element((event,))) for number, event in enumerate(events, 1))
    return AllNodes(nodes, (), is_multiset=True)


def _node_element(shapes: ShapeBinder, tree: Syntax, is_structure: bool) -> Element:
    element = shapes.shape(tree)
    if is_structure and only_term(element) is None:
        raise shapes.values.error(
            "a node of ALL NODES is one term", tree, "write an event, _, or a choice such as (a | b)"
        )
    if not isinstance(element, Element):
        raise shapes.values.error("a node is one element", tree, "give each element a node of its own")
    return element


def _refuse_cycle(nodes: tuple[Node, ...], links: list[Link]) -> None:
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for link in links:
        sorter.add(link.target, link.source)
    try:
        sorter.prepare()
    except CycleError as error:
        ring = error.args[1][1:]
        first = ring.index(min(ring))
        cycle = ring[first:] + ring[: first + 1]
        steps = set(pairwise(cycle))
        closing = next(link for link in reversed(links) if (link.source, link.target) in steps)
        names = " -> ".join(nodes[index].name for index in cycle)
        raise QueryError(f"the graph has a cycle: {names}", closing.edge.place) from None
