"""`MINE` and `MATCH`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from seqql.errors import QueryError
from seqql.language.binder.clauses import clauses_by_kind, spelt
from seqql.language.binder.conditions import ColumnResolver, HavingBinder, LengthBinder
from seqql.language.binder.graphs import bind_graph, bind_multiset
from seqql.language.binder.methods import bind_method, refuse_unfit_method
from seqql.language.binder.shapes import ShapeBinder
from seqql.language.binder.sources import bind_source
from seqql.language.binder.values import Syntax, Values, chosen, keywords, refuse_repeats
from seqql.language.binder.where import WhereBinder
from seqql.language.columns import STREAM_COLUMNS, result_columns
from seqql.language.conditions import ALWAYS
from seqql.language.query import STRATEGIES, Batches, Dependencies, LastBatches, Period, Query, SortKey, Target
from seqql.language.shapes import ANY_ELEMENT, ANY_PATTERN, AllNodes, Edge, Implication, Shape, Symbol
from seqql.language.sizes import refuse_large_shape
from seqql.language.sources import Name, Source


def bind_mine(values: Values, tree: Syntax) -> Query:
    condense, target, source, clauses = tree.children
    words = keywords(target).split()
    episodes: Any = words[0] if len(words) > 1 else None
    query = Query(bind_source(values, source), episodes=episodes, place=values.place(tree))
    if words[-1] == "rules":
        if condense:
            raise values.error(f"rules cannot be {keywords(condense).upper()}", condense)
        query = replace(query, target=Target.EPISODE_RULES if episodes else Target.RULES)
    if condense:
        query = replace(query, condense="closed" if keywords(condense) == "closed" else "maximal")
    return bind_clauses(values, query, clauses_by_kind(values, clauses, "MINE"))


def bind_match(values: Values, tree: Syntax) -> Query:
    _, source, clauses = tree.children
    query = Query(bind_source(values, source), Target.MATCHES, place=values.place(tree))
    # Like a MATCHING clause, the statement has its shape as its first child.
    return bind_clauses(values, query, {"matching": tree} | clauses_by_kind(values, clauses, "MATCH"))


def bind_dependencies(values: Values, tree: Syntax) -> Dependencies:
    source, clauses = tree.children
    given = {kind: clause.children[0] for kind, clause in clauses_by_kind(values, clauses, "MINE DEPENDENCIES").items()}
    for kind in ("over", "lag", "limit"):
        if kind not in given:
            hint = "write MINE DEPENDENCIES FROM source OVER (col, ...) LAG 1 LIMIT 20"
            raise values.error(f"MINE DEPENDENCIES needs {spelt(kind)}", tree, hint)
    lag = values.whole_number(given["lag"], least=1)
    block = values.whole_number(given["block"], least=1) if "block" in given else 1
    if lag < block:
        raise values.error("LAG must be at least BLOCK, or the two sides would overlap", given["lag"])
    return Dependencies(
        source=bind_source(values, source),
        over=values.names(given["over"]),
        lag=lag,
        limit=values.whole_number(given["limit"]),
        block=block,
        where=LengthBinder(values).condition(given["where"]) if "where" in given else ALWAYS,
        place=values.place(tree),
    )


def bind_clauses(values: Values, query: Query, clauses: dict[str, Syntax]) -> Query:
    """Each step needs only what the steps before it have bound."""
    first = {kind: clause.children[0] for kind, clause in clauses.items()}
    query = replace(
        query,
        taxonomy=values.name(first["with_taxonomy"]) if "with_taxonomy" in first else None,
        dimensions=values.names(first["dimensions"]) if "dimensions" in first else (),
        profile=values.names(first["profile"]) if "profile" in first else (),
        group_by=values.name(first["group_by"]) if "group_by" in first else None,
        limit=values.whole_number(first["limit"]) if "limit" in first else None,
        strategy=_strategy(values.name(first["using"])) if "using" in first else None,
        batches=_batches(values, query.source, clauses),
        parameters=_sql_parameters(values, clauses),
    )
    shapes = ShapeBinder(values, _symbols(values, clauses), query.dimensions, query.taxonomy is not None)
    if "matching" in first:
        query = _with_shape(shapes, query, first["matching"])
    elif query.target is Target.RULES:
        query = replace(query, shape=Implication(ANY_PATTERN, Edge(), ANY_ELEMENT))
    if "count_by" in clauses:
        query = bind_method(values, query, clauses["count_by"])
    if "where" in first:
        query = WhereBinder(shapes, query).bind(first["where"])
    refuse_unfit_method(query, values.place(clauses["count_by"]) if "count_by" in clauses else query.place)
    _refuse_clashing_columns(values, query, first.get("matching"))
    if "having" in first:
        query = replace(query, having=HavingBinder(values, query).condition(first["having"]))
    if "order_by" in clauses:
        query = replace(query, order=_order(values, query, clauses["order_by"]))
    return query


def _strategy(name: Name) -> Name:
    return replace(name, text=chosen(name, STRATEGIES, "strategy"))


def _batches(values: Values, source: Source, clauses: dict[str, Syntax]) -> Batches | LastBatches | Period | None:
    can_be_stream = isinstance(source.table, Name)
    ranges = [clauses[kind] for kind in ("batches", "period") if kind in clauses]
    if not ranges:
        words = {word.lower() for word in _tokens(clauses, ("having", "order_by"), "WORD")}
        is_stream = can_be_stream and not words.isdisjoint(STREAM_COLUMNS)
        return Batches() if is_stream else None
    if not can_be_stream or len(ranges) > 1:
        raise values.error("only a stream takes a range of batches, and only one", ranges[-1])
    if "period" in clauses:
        return Period(*map(values.number_or_text, ranges[0].children))
    first = values.whole_number(ranges[0].children[0], least=1)
    if len(ranges[0].children) == 1:
        return LastBatches(first)
    return Batches(first, values.whole_number(ranges[0].children[1], least=first))


def _sql_parameters(values: Values, clauses: dict[str, Syntax]) -> tuple[tuple[str, object], ...]:
    if "$" not in values.script.text:
        return ()
    return values.sql_parameters(_tokens(clauses, ("define", "where"), "DEFINE_SQL", "NODE_SQL"))


def _symbols(values: Values, clauses: dict[str, Syntax]) -> dict[str, Symbol]:
    """A symbol ignores case, unless it is used as declared: then another spelling is an event."""
    if "define" not in clauses:
        return {}
    definitions = [definition.children for definition in clauses["define"].children]
    refuse_repeats((values.name(word) for word, _ in definitions), "is defined twice")
    symbols = {str(word): Symbol(str(word), str(sql), values.place(sql)) for word, sql in definitions}
    words = set(map(str, _tokens(clauses, ("matching", "where"), "WORD")))
    respelt = {name.casefold(): symbol for name, symbol in symbols.items() if name not in words}
    return symbols | {word: respelt[word.casefold()] for word in words if word.casefold() in respelt}


def _tokens(clauses: dict[str, Syntax], kinds: tuple[str, ...], *types: str) -> list[Syntax]:
    return [
        child
        for kind in kinds
        if kind in clauses
        for tree in clauses[kind].iter_subtrees_topdown()
        for child in tree.children
        if getattr(child, "type", None) in types
    ]


def _with_shape(shapes: ShapeBinder, query: Query, tree: Syntax) -> Query:
    values = shapes.values
    if query.target is Target.RULES and tree.data != "implication":
        raise values.error("the shape of a rule needs =>", tree, "write MATCHING antecedent => consequent")
    if query.target is not Target.RULES and tree.data == "implication":
        raise values.error("=> is for MINE RULES", tree.children[1], "for a sequence, write ->")
    if query.episodes == "serial" and tree.data in ("all_nodes", "multiset"):
        raise values.error("a serial episode is a sequence", tree, "for this shape, write MINE PATTERNS")
    if query.episodes == "parallel":
        if query.target is not Target.PATTERNS or tree.data not in ("multiset", "event_name"):
            hint = "write WHERE CONTAINS event, or MINE PARALLEL EPISODES ... MATCHING a & b"
            raise values.error("this shape does not apply to parallel episodes", tree, hint)
        # One given multiset is counted as the graph that it is.
        shape = _multiset(shapes, tree)
        query = replace(query, episodes=None)
    else:
        shape = _whole_shape(shapes, tree)
    refuse_large_shape(shape, values.place(tree))
    return replace(query, shape=shape)


def _whole_shape(shapes: ShapeBinder, tree: Syntax) -> Shape | AllNodes | Implication:
    match tree.data:
        case "implication":
            antecedent, arrow, consequent = tree.children
            return Implication(shapes.shape(antecedent), shapes.edge(arrow), shapes.shape(consequent))
        case "any_path" | "all_nodes":
            return bind_graph(shapes, tree)
        case "multiset":
            return _multiset(shapes, tree)
    return shapes.shape(tree)


def _multiset(shapes: ShapeBinder, tree: Syntax) -> Shape | AllNodes | Implication:
    return bind_multiset(shapes, tree.children if tree.data == "multiset" else [tree])


def _refuse_clashing_columns(values: Values, query: Query, shape: Syntax) -> None:
    """The class and the nodes name columns of their own."""
    seen = set()
    for column in result_columns(query):
        if column.casefold() in seen:
            reason = f"the result would have two columns named {column}"
            if query.group_by and query.group_by.text.casefold() == column.casefold():
                raise QueryError(reason, query.group_by.place, "rename the column with FROM (SELECT ... AS ...)")
            raise values.error(reason, shape, "rename the node")
        seen.add(column.casefold())


def _order(values: Values, query: Query, clause: Syntax) -> tuple[SortKey, ...]:
    resolver, columns = ColumnResolver(query), result_columns(query)
    keys = []
    for token, direction in (key.children for key in clause.children):
        if token.type != "NUMBER":
            column = resolver.resolve(values.name(token))
        elif (number := values.whole_number(token, least=1)) <= len(columns):
            column = columns[number - 1]
        else:
            raise values.error(f"the result has only {len(columns)} columns", token)
        keys.append(SortKey(column, descending=direction is not None and keywords(direction) == "desc"))
    return tuple(keys)
