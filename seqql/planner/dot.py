"""A query's automaton or graph in Graphviz's DOT language."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from seqql.language.printer import printed
from seqql.language.shapes import AllNodes, AnyPath
from seqql.planner.compiler import Compiled
from seqql.planner.positions import IMPLIES, Guard
from seqql.printable import printable


def dot_lines(compiled: Compiled) -> list[str]:
    shape = compiled.query.shape
    body = _graph(shape) if isinstance(shape, AllNodes | AnyPath) else _automaton(compiled)
    return ["digraph shape {", "  rankdir=LR;", *(f"  {line};" for line in body), "}"]


def _graph(graph: AllNodes | AnyPath) -> Iterator[str]:
    for index, node in enumerate(graph.nodes):
        yield f"n{index} [{_label([f'{node.name}:{printed(node.element)}'])}]"
    for link in graph.links:
        limits = [*map(printed, link.edge.limits), *(f"NO {printed(term)}" for term in link.edge.absent)]
        yield f"n{link.source} -> n{link.target} [{_label(limits)}{', style=dashed' * link.edge.elastic}]"


def _automaton(compiled: Compiled) -> Iterator[str]:
    """A state for each element of the unrolled shape."""
    positions = compiled.positions

    def words(guard: Guard) -> list[str]:
        wording = positions.rules.wording | {IMPLIES: "=>"}
        return [wording[rule] for rule in sorted(guard) if rule in wording]

    yield "start [shape=point]"
    for index, position in enumerate(positions.positions):
        element = printed(replace(position.element, spread=()))
        yield f"n{index} [{_label([element, *words(position.spread)])}{', peripheries=2' * (index in positions.last)}]"
    yield from (f"start -> n{index}" for index in positions.first)
    for (source, target), guards in positions.arrows.items():
        yield from (f"n{source} -> n{target} [{_label(words(guard))}]" for guard in guards)


def _label(lines: Iterable[str]) -> str:
    """DOT reads backslashes and HTML entities inside quotes."""
    escaped = (printable(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return 'label="' + "\\n".join(escaped) + '"'
