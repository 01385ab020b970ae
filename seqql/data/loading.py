"""From a table and its roles to a log."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqql.data.assembly import assemble
from seqql.data.coding import Coded, encode, encode_columns, joined_cells
from seqql.data.column_types import typed_cell
from seqql.data.embedded import TableFinder
from seqql.data.log import Log, Lost
from seqql.data.ordering import offsets, positions_in_runs, stable_order, starts_run
from seqql.data.rows import Rows
from seqql.data.sql import identifier, literal, trimmed
from seqql.data.tables import Table, as_text
from seqql.data.timeline import Timeline
from seqql.data.times import Times, read_times
from seqql.data.zones import zone_name
from seqql.errors import DataError, QueryError
from seqql.language.sources import Name, Roles
from seqql.results.columns import Texts

MAX_ENTRIES = 2**31 - 2
MAX_TIME_RANGE = 2**62
OBJECT_SEPARATOR = "\x1f"  # and not a colon, so that (a:b, c) and (a, b:c) stay two objects


class Events(NamedTuple):
    """`row` gives each entry's row, where a row can hold several events."""

    coded: Coded
    row: NDArray[np.int32] | None


def load_log(table: Table, roles: Roles, find_table: TableFinder) -> Log:
    """Without an EVENT every row has the same event."""
    (row_count,) = table.aggregate("count(*)")
    _refuse_too_many(table, row_count)
    objects = _objects(table, roles.object or (), row_count)
    times = _times(table, roles)
    events = _events(table, roles, row_count)
    kept, lost = _complete_rows(objects, times, events)
    warnings = (*table.warnings, *(lost.warnings(table.title) if row_count else [f"{table.title} has no rows"]))

    entry_row, coded = events.row, events.coded
    if entry_row is not None or not kept.all():
        chosen = np.flatnonzero((kept if entry_row is None else kept[entry_row]) & (coded.codes >= 0))
        entry_row = chosen.astype(np.int32) if entry_row is None else entry_row[chosen]
        coded = coded.of_rows(chosen)

    def by_entry(by_row: NDArray[Any]) -> NDArray[Any]:
        return by_row if entry_row is None else by_row[entry_row]

    ticks = by_entry(_row_numbers(objects.codes, kept) if times is None else times.ticks)
    if len(ticks) and int(ticks.max()) - int(ticks.min()) >= MAX_TIME_RANGE:
        raise DataError(f"the times of {table.title} lie more than 2^62 ticks apart")
    ties = _ties(table, roles, row_count)
    if entry_row is not None:
        objects = objects.of_rows(entry_row)
    sequences, find_order, starts_point = assemble(
        objects.codes, ticks, None if ties is None else by_entry(ties), coded.codes
    )
    timeline = times.timeline if times else Timeline()

    def find_rows() -> Rows:
        row = find_order() if entry_row is None else entry_row[find_order()]
        return Rows(table, roles, sequences, row, np.cumsum(starts_point, dtype=np.int32) - 1, find_table)

    return Log(sequences, coded.names(), objects.names, find_rows, timeline, ties is not None, warnings, lost)


def object_key(table: Table, names: tuple[Name, ...]) -> str:
    """SQL for the text that tells objects apart."""
    return joined_cells(table, _object_columns(table, names), OBJECT_SEPARATOR)


def _object_columns(table: Table, names: tuple[Name, ...]) -> list[str]:
    columns = [table.column(name) for name in names]
    for name, column in zip(names, columns, strict=True):
        if table.is_list(column):
            raise QueryError(f"{column} is a list column, and a row belongs to one object", name.place)
    return columns


def _objects(table: Table, names: tuple[Name, ...], row_count: int) -> Coded:
    return encode_columns(table, _object_columns(table, names), OBJECT_SEPARATOR) if names else _constant(row_count)


def _times(table: Table, roles: Roles) -> Times | None:
    zone = zone_name(roles.timezone)
    if roles.time is None:
        return None
    return read_times(table, table.column(roles.time), roles.time_format, roles.time.place).in_zone(zone)


def _events(table: Table, roles: Roles, row_count: int) -> Events:
    if roles.event is None:
        return Events(_constant(row_count), None)
    columns = [table.column(name) for name in roles.event]
    if roles.split is None and not any(map(table.is_list, columns)):
        return Events(encode_columns(table, columns), None)
    names, *others = (_event_list(table, column, roles.split) for column in columns)
    for other in others:
        endings = f"list_transform({other}, lambda seqql_last: seqql_first || ':' || seqql_last)"
        names = f"flatten(list_transform({names}, lambda seqql_first: {endings}))"
    (counts,) = table.engine.arrays(f"SELECT coalesce(len({names}), 0) FROM {table.relation}")
    _refuse_too_many(table, int(counts.sum()))
    coded = encode(
        Table(table.engine, f"(SELECT unnest({names}) AS event FROM {table.relation})", table.title), "event"
    )
    return Events(coded, np.repeat(np.arange(row_count, dtype=np.int32), counts))


def _event_list(table: Table, column: str, split: str | None) -> str:
    if table.is_list(column):
        item = as_text("seqql_item", table.types[column].rpartition("[")[0])
        cells = f"list_transform({identifier(column)}, lambda seqql_item: {item})"
    else:
        cells = f"[{table.text(column)}]"
    if split is None:
        return cells
    if not split:
        raise QueryError("SPLIT needs the text that stands between events, as in SPLIT ','")
    pieces = f"flatten(list_transform({cells}, lambda seqql_cell: string_split(seqql_cell, {literal(split)})))"
    return f"list_transform({pieces}, lambda seqql_piece: {trimmed('seqql_piece')})"


def _ties(table: Table, roles: Roles, row_count: int) -> NDArray[Any] | None:
    """What orders the rows of one time. Rows with an empty tie-break come last, together."""
    if roles.then is None:
        return np.arange(row_count, dtype=np.int32) if roles.then_row else None
    column = table.column(roles.then)
    value = typed_cell(table, column)
    if value == identifier(column) and table.types[column] == "VARCHAR":
        coded = encode_columns(table, [column])
        return np.where(coded.codes < 0, coded.name_count, coded.codes)
    (ranks,) = table.engine.arrays(f"""
        SELECT dense_rank() OVER (ORDER BY value NULLS LAST)::INTEGER
        FROM (SELECT {value} AS value, row_number() OVER () AS position FROM {table.relation}) ORDER BY position
    """)
    return ranks


def _complete_rows(objects: Coded, times: Times | None, events: Events) -> tuple[NDArray[np.bool_], Lost]:
    """Which rows have an object, a time and an event, and what the others lack."""
    has_event = events.coded.codes >= 0
    if events.row is not None:
        has_event = np.bincount(events.row[has_event], minlength=len(objects.codes)) > 0
    present = {"object": objects.codes >= 0} | ({"time": times.present} if times else {}) | {"event": has_event}
    kept = np.logical_and.reduce(list(present.values()))
    lacking = frozenset(role for role, filled in present.items() if not filled.all())
    return kept, Lost(len(kept) - int(np.count_nonzero(kept)), lacking)


def _row_numbers(objects: NDArray[np.int32], kept: NDArray[np.bool_]) -> NDArray[np.int64]:
    owner = np.where(kept, objects, -1)
    order = stable_order([owner])
    numbers = np.empty(len(order), np.int64)
    numbers[order] = positions_in_runs(offsets(starts_run(owner[order])))
    return numbers


def _constant(row_count: int) -> Coded:
    names = ["1"][:row_count]
    return Coded(np.zeros(row_count, np.int32), len(names), lambda: Texts.of(names))


def _refuse_too_many(table: Table, count: int) -> None:
    if count > MAX_ENTRIES:
        raise DataError(f"{table.title} has {count:,} events, and a source may have at most {MAX_ENTRIES:,}")
    table.engine.run.reserve(48 * count, f"loading {table.title}")
