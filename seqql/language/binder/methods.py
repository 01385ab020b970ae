"""`COUNT BY`, and what each method needs of the rest of the query."""

from __future__ import annotations

from dataclasses import replace

from seqql.errors import Place, QueryError
from seqql.language.binder.values import Syntax, Values, keywords
from seqql.language.diagnostics import listed
from seqql.language.query import Method, Query, Target
from seqql.language.shapes import AllNodes
from seqql.language.timing import Scale

_ABBREVIATIONS = {
    "cobj": Method.OBJECTS,
    "cwin": Method.WINDOWS,
    "cminwin": Method.MINIMAL_WINDOWS,
    "cwinmin": Method.MINIMAL_WINDOWS,
    "cdist_o": Method.OVERLAPPING,
    "cdist": Method.DISTINCT,
}
_BY_WINDOWS = (Method.WINDOWS, Method.MINIMAL_WINDOWS)
_METHODS_OF = {
    Target.PATTERNS: tuple(Method),
    Target.RULES: (Method.OBJECTS, *_BY_WINDOWS, Method.DISTINCT),
    Target.EPISODE_RULES: _BY_WINDOWS,
    Target.MATCHES: tuple(method for method in Method if method is not Method.WINDOWS),
}
_ELAPSED = (Scale.NUMBER, Scale.ELAPSED)


def bind_method(values: Values, query: Query, clause: Syntax) -> Query:
    words, every = clause.children
    method = _ABBREVIATIONS.get(keywords(words)) or Method(keywords(words).upper())
    stride = values.duration(every) if every else None
    if stride and method not in _BY_WINDOWS:
        raise values.error("EVERY is for windows", every)
    if stride and (stride.scale not in _ELAPSED or not stride.amount):
        raise values.error(
            "windows start EVERY so much elapsed time, above 0", every, "write, for example, EVERY 1 hour"
        )
    return replace(query, method=method, window_stride=stride)


def refuse_unfit_method(query: Query, place: Place | None) -> None:
    methods = _METHODS_OF[query.target]
    if query.method not in methods:
        hint = f"write COUNT BY {listed(method.value for method in methods)}"
        raise QueryError(f"{query.target.value} cannot be counted by {query.method.value}", place, hint)
    if query.method is Method.WINDOWS and not any(
        limit.measure == "span" and limit.is_upper and limit.duration.scale in _ELAPSED for limit in query.limits
    ):
        hint = "add WHERE span <= d, in elapsed time such as 10 minutes, or a number on numeric time"
        raise QueryError("COUNT BY WINDOWS needs the width of a window", place, hint)
    if query.method is Method.STARTS:
        _require_one_root(query, place)


def _require_one_root(query: Query, place: Place | None) -> None:
    if not isinstance(query.shape, AllNodes) or query.shape.is_multiset:
        raise QueryError(
            "COUNT BY STARTS needs ALL NODES with one root", place, "write, for example, MATCHING ALL NODES x:a -> y:b"
        )
    targets = {link.target for link in query.shape.links}
    roots = [node.name for index, node in enumerate(query.shape.nodes) if index not in targets]
    if len(roots) > 1:
        raise QueryError(f"COUNT BY STARTS needs one root, and no edge leads to {listed(roots)}", place)
