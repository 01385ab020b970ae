"""Every kind of statement."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lark import Token, Tree

from seqql.language.binder.clauses import clauses_by_kind
from seqql.language.binder.queries import bind_clauses, bind_dependencies, bind_match, bind_mine
from seqql.language.binder.sources import bind_file, bind_pair_table, bind_select, bind_source
from seqql.language.binder.values import Syntax, Values, keywords
from seqql.language.conditions import And, Compare, Condition, Not, Or
from seqql.language.query import Query
from seqql.language.sources import Source
from seqql.language.statements import (
    Copy,
    CreateGranularity,
    CreateSequences,
    CreateStream,
    CreateTable,
    CreateTaxonomy,
    Describe,
    Drop,
    Every,
    Except,
    Explain,
    Insert,
    Intervals,
    Set,
    ShowTables,
    Statement,
)
from seqql.language.timing import BUILT_IN_UNITS


def bind_statement(values: Values, tree: Syntax) -> Any:
    """A `Statement`. Inside another, the grammar admits only the kinds that the outer one takes."""
    return _BINDERS[tree.data](values, tree)


def _create_sequences(values: Values, tree: Syntax) -> CreateSequences:
    or_replace, name, source = tree.children
    return CreateSequences(values.name(name), bind_source(values, source), bool(or_replace))


def _create_taxonomy(values: Values, tree: Syntax) -> CreateTaxonomy:
    or_replace, name, source = tree.children
    return CreateTaxonomy(values.name(name), *bind_pair_table(values, source, "child", "parent"), bool(or_replace))


def _create_granularity(values: Values, tree: Syntax) -> CreateGranularity:
    or_replace, word, definition = tree.children
    name = values.name(word)
    if name.text.lower().removesuffix("s") in BUILT_IN_UNITS:
        raise values.error(f"{name.text} is a built-in unit", word, "choose another name")
    return CreateGranularity(name, _granularity(values, definition), bool(or_replace))


def _granularity(values: Values, tree: Syntax) -> Except | Every | Intervals:
    if tree.data == "intervals":
        return Intervals(*bind_pair_table(values, tree.children[0], "start", "end"))
    if tree.data == "every":
        length, starting = tree.children
        every = Every(values.duration(length), values.number_or_text(starting))
        if not every.length.amount:
            raise values.error("a granule must be longer than 0", length)
        return every
    base, exceptions = tree.children
    texts = tuple(map(values.text, exceptions.children)) if exceptions else ()
    if exceptions and exceptions.data == "holidays":
        return Except(values.name(base), holidays=texts[0])
    return Except(values.name(base), dates=texts)


def _create_table(values: Values, tree: Syntax) -> CreateTable:
    or_replace, name, body = tree.children
    return CreateTable(values.name(name), bind_statement(values, body), bool(or_replace))


def _create_stream(values: Values, tree: Syntax) -> CreateStream:
    or_replace, word, options, clauses = tree.children
    error, tilt = options.children
    name, quantity = values.name(word), values.quantity(error)
    share = quantity.amount / 100 if quantity.unit else quantity.amount
    if quantity.unit not in ((), ("%",)) or not 0 < share < 1:
        raise values.error("ERROR is a share between 0% and 100%", error, "write, for example, ERROR 0.1%")
    query = Query(Source(name), place=values.place(tree))
    query = bind_clauses(values, query, clauses_by_kind(values, clauses, "CREATE STREAM"))
    if not _bounds_length(query.where):
        raise values.error("a stream needs a bound on the length of its patterns", tree, "add WHERE length <= 6")
    text = values.spelling(tree)
    parameters = values.sql_parameters([Token("WORD", text, tree.meta.start_pos)])
    stream = CreateStream(name, share, query, replace=bool(or_replace), text=text, parameters=parameters)
    if tilt and tilt.data == "tilt":
        return replace(stream, tilt=tuple(values.whole_number(count, least=2) for count in tilt.children))
    return replace(stream, windows_per_level=values.whole_number(tilt.children[0], least=1)) if tilt else stream


def _bounds_length(condition: Condition) -> bool:
    match condition:
        case Compare("length", "<" | "<=" | "=") | Not(Compare("length", ">" | ">=" | "!=")):
            return True
        case And(parts):
            return any(map(_bounds_length, parts))
        case Or(parts):
            return all(map(_bounds_length, parts))
    return False


def _insert(values: Values, tree: Syntax) -> Insert:
    name, source, batch_id = tree.children
    return Insert(values.name(name), bind_source(values, source), values.text(batch_id) if batch_id else None)


def _copy(values: Values, tree: Syntax) -> Copy:
    body, path, file_format = tree.children
    return Copy(
        bind_statement(values, body) if isinstance(body, Tree) else values.name(body),
        bind_file(values, path),
        values.text(file_format).lower() if file_format else None,
    )


def _explain(values: Values, tree: Syntax) -> Explain:
    mode, body = tree.children
    word = keywords(mode) if mode else None
    return Explain(bind_statement(values, body), analyze=word == "analyze", dot=word == "dot")


def _drop(values: Values, tree: Syntax) -> Drop:
    kind, if_exists, name = tree.children
    return Drop(keywords(kind), values.name(name), bool(if_exists))


def _set(values: Values, tree: Syntax) -> Set:
    option, value = tree.children
    return Set(values.name(option), values.number_or_text(value) if isinstance(value, Tree) else str(value))


_BINDERS: dict[str, Callable[[Values, Syntax], Statement]] = {
    "mine": bind_mine,
    "match": bind_match,
    "dependencies": bind_dependencies,
    "select": bind_select,
    "create_sequences": _create_sequences,
    "create_taxonomy": _create_taxonomy,
    "create_granularity": _create_granularity,
    "create_table": _create_table,
    "create_stream": _create_stream,
    "insert": _insert,
    "copy": _copy,
    "explain": _explain,
    "describe": lambda values, tree: Describe(bind_source(values, tree.children[0])),
    "show_tables": lambda values, tree: ShowTables(),
    "drop": _drop,
    "set": _set,
}
