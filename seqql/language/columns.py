"""The columns that a query returns."""

from __future__ import annotations

from seqql.language.query import Method, Query, Target
from seqql.language.shapes import AllNodes

STREAM_COLUMNS = ("support_max", "first_batch", "last_batch")
SHARE_OF = {"support": "frequency", "support_max": "frequency_max"}  # what a percentage of a count compares
COLUMNS_OF = {
    Target.PATTERNS: ("pattern", "support", "frequency", "length"),
    Target.RULES: ("antecedent", "consequent", "support", "frequency", "confidence", "lift", "coverage"),
    Target.EPISODE_RULES: ("antecedent", "consequent", "support", "frequency", "confidence"),
    Target.MATCHES: ("object", "pattern", "start", "end", "times"),
}


def result_columns(query: Query) -> tuple[str, ...]:
    """In output order."""
    columns = [*_object_columns(query), *COLUMNS_OF[query.target], *_node_columns(query)]
    if query.group_by:
        columns += ["other_frequency", "growth"]
        if query.method is Method.OBJECTS:
            columns.append("p_value")
    if query.batches:
        columns += STREAM_COLUMNS
    return tuple(columns)


def text_columns(query: Query) -> tuple[str, ...]:
    return (*_object_columns(query), "pattern", "antecedent", "consequent", *_node_columns(query))


def _object_columns(query: Query) -> list[str]:
    return ([query.group_by.text] if query.group_by else []) + (["profile"] if query.profile else [])


def _node_columns(query: Query) -> list[str]:
    if query.target is Target.PATTERNS and isinstance(query.shape, AllNodes) and not query.shape.is_multiset:
        return [node.name for node in query.shape.nodes]
    return []
