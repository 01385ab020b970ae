"""The result columns of counted patterns and rules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from seqql.execution.measures import Ratio, fisher_p_values
from seqql.execution.patterns import Counted, pattern_table
from seqql.execution.table import Source, Table
from seqql.kernel import Ints
from seqql.language.printer import graph_pieces
from seqql.language.shapes import AllNodes
from seqql.planner.compiler import Compiled
from seqql.recognizer.problem import MEMBER, OUTSIDER, SEQUENCE
from seqql.results.columns import Elements, Labels, Texts
from seqql.results.patterns.store import KIND_BITS, KIND_MASK, Patterns
from seqql.results.patterns.text import graph_texts, multiset_texts, sequence_texts

SPELLING = ""  # a column that no query can name: each pattern's events and kinds of item, as Python objects


def speller(compiled: Compiled) -> Callable[[Patterns], Texts]:
    shape, vocabulary = compiled.query.shape, compiled.vocabulary
    if isinstance(shape, AllNodes):
        return lambda patterns: graph_texts(patterns, vocabulary.printed, graph_pieces(shape))
    spell = sequence_texts if compiled.problem.layout.form == SEQUENCE else multiset_texts
    return lambda patterns: spell(patterns, vocabulary.printed)


def table_of(compiled: Compiled, counted: Counted, role: Ints) -> Table:
    """`role` sets the class apart from the other objects, whatever the profile."""
    patterns, support, names, spell = (
        counted.patterns,
        counted.counts["support"],
        compiled.vocabulary.names,
        speller(compiled),
    )
    basis = compiled.bases(patterns, role == MEMBER)
    ratios = {"frequency": Ratio((support,), (basis,)), **counted.ratios}
    sources: dict[str, Source] = {"support": support.__getitem__}
    if "other_support" in counted.counts:
        other_support, other_basis = counted.counts["other_support"], compiled.bases(patterns, role == OUTSIDER)
        ratios["other_frequency"] = Ratio((other_support,), (other_basis,))
        ratios["growth"] = replace(ratios["frequency"] / ratios["other_frequency"], may_be_infinite=True)
        sources["p_value"] = lambda rows: fisher_p_values(
            support[rows], basis[rows], other_support[rows], other_basis[rows]
        )
    sources |= {name: ratio.__getitem__ for name, ratio in ratios.items()}
    for name, spelt in {"pattern": patterns, **counted.sides}.items():
        sources[name] = partial(lambda spelt, rows: spell(spelt.take(rows)), spelt)
    if isinstance(compiled.query.shape, AllNodes) and not compiled.query.shape.is_multiset:
        for index, node in enumerate(compiled.query.shape.nodes):
            sources[node.name] = partial(
                lambda at, rows: Labels(patterns.items[patterns.offsets[rows] + at] >> KIND_BITS, names), index
            )

    def spellings(rows: Ints) -> Ints:
        chosen, event = patterns.take(rows), compiled.vocabulary.event
        items = [(event(item >> KIND_BITS), item & KIND_MASK) for item in chosen.items.tolist()]
        return np.fromiter((items[begin:end] for begin, end in pairwise(chosen.offsets.tolist())), object, len(rows))

    sources[SPELLING] = spellings

    def elements(rows: Ints) -> Elements:
        chosen = patterns.take(rows)
        return Elements(chosen.offsets, chosen.events, chosen.starts_element, names)

    table = pattern_table(compiled, patterns)
    has_elements = compiled.problem.layout.form == SEQUENCE and not counted.sides
    return replace(table, sources={**table.sources, **sources}, elements=elements if has_elements else None)
