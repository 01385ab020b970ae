"""JSON and JSON Lines. Values are taken as text, so that DuckDB guesses no type from a sample."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, count, groupby

from seqql.data.engine import Engine, WorkingTable
from seqql.data.readers.files import Input, locator, scratch_file, watched
from seqql.data.sql import cleaned, identifier, literals, select_as
from seqql.data.tables import Table, distinct_names, reserve_cells
from seqql.errors import DataError

HINT = 'the file must hold an array of objects, or an object on each line, such as {"user": 7, "event": "login"}'
MAX_RECORD_BYTES = 16 << 20


def read_json(engine: Engine, files: Sequence[Input]) -> list[Table]:
    """One table for each run of files that hold an array, or that do not."""
    return [_read_alike(engine, list(alike), is_array) for is_array, alike in groupby(files, _holds_array)]


def _holds_array(file: Input) -> bool:
    return next(filter(None, map(str.lstrip, file.blocks())), "").startswith("[")


def _read_alike(engine: Engine, files: list[Input], is_array: bool) -> Table:
    title, locate = files[0].title, locator(files, _record_lines)
    records = Table(engine, _records(engine, files, is_array), title)
    if len(strays := records.rows_where("NOT starts_with(record, '{')")):
        raise DataError(f"{locate(int(strays[0]))}: the record is not a JSON object", hint=HINT)
    keys = [key for (key,) in engine.rows(_keys_in_order(str(records.relation)))]
    if not keys:
        raise DataError(f"{title} is empty: it has no record with a field", hint=HINT)
    reserve_cells(engine, records.aggregate("count(*)")[0], len(keys), title)
    # Column names ignore case, so keys that differ only in it are one column.
    spellings: dict[str, list[str]] = {}
    for key in keys:
        spellings.setdefault(key.strip().casefold(), []).append(key)
    groups = list(spellings.values())
    names = [identifier(name) for name in distinct_names([group[0].strip() for group in groups])]

    def extracted(function: str, columns: Iterable[str]) -> Table:
        pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for group in groups for key in group]
        lists = f"SELECT {function}(record, {literals(pointers)}) AS cells FROM {records.relation}"
        index = count(1)
        values = [f"coalesce({', '.join(f'cells[{next(index)}]' for _ in group)})" for group in groups]
        select = select_as(columns, names, f"({select_as(values, names, f'({lists})')})")
        return Table(engine, engine.working_table(select), title, True, locate=locate)

    table = extracted("json_extract_string", map(cleaned, names))
    if not any(table.aggregate(*(f"bool_or({name} ^@ '[' OR {name} ^@ '{{')" for name in names))):
        return table
    # As text, a list or an object looks like a string that starts with a bracket.
    table = extracted("json_extract", names)
    nested = table.aggregate(*(f"bool_or({name} ^@ '{opener}')" for name in names for opener in "[{"))
    return extracted("json_extract", map(_column, names, nested[::2], nested[1::2]))


def _records(engine: Engine, files: list[Input], is_array: bool) -> WorkingTable:
    layout = "array" if is_array else "unstructured"
    options = f"format = '{layout}', compression = 'uncompressed', maximum_object_size = {MAX_RECORD_BYTES}"
    with ExitStack() as copies:
        paths = [copies.enter_context(scratch_file(watched(file.utf8(), engine.run, file.title))) for file in files]
        try:
            return engine.working_table(
                f"SELECT json AS record FROM read_json_objects([{', '.join(paths)}], {options})"
            )
        except DataError as error:
            for _ in chain.from_iterable(map(_record_lines, files)):
                engine.run.check()
            reason = re.sub(r' in file "[^"]*"', "", error.reason)  # which is our copy
            raise DataError(f"cannot read {files[0].title}: {reason}", hint=HINT) from None


def _keys_in_order(records: str) -> str:
    return f"""
        SELECT key FROM (
            SELECT unnest(keys) AS key, first_row, generate_subscripts(keys, 1) AS position
            FROM (SELECT json_keys(record) AS keys, min(rowid) AS first_row FROM {records} GROUP BY keys)
        )
        GROUP BY key ORDER BY min((first_row, position))
    """


def _column(cell: str, has_lists: bool, has_objects: bool) -> str:
    scalar = f"({cell} ->> '$')"
    if has_lists:
        items = f"CASE WHEN starts_with({cell}, '[') THEN {cell} ->> '$[*]' ELSE [{scalar}] END"
        return f"CASE WHEN {scalar} IS NOT NULL THEN list_transform({items}, lambda item: {cleaned('item')}) END"
    return f"nullif({cell}, 'null')" if has_objects else cleaned(scalar)


def _record_lines(file: Input) -> Iterator[int]:
    """The line on which each record starts. DuckDB counts bytes or records, so errors take this slower way."""
    text, decoder = "".join(file.blocks()), json.JSONDecoder(parse_int=str)

    def after(pattern: str, position: int) -> int:
        return next(re.compile(rf"\s*{pattern}\s*").finditer(text, position)).end()

    is_array, end = text.lstrip().startswith("["), len(text.rstrip())
    closing = end - 1 if text.endswith("]", 0, end) else -1
    position, line, counted = after(r"\[?", 0), 1, 0
    try:
        while is_array or position < end:
            if is_array and position == closing and not text[:position].rstrip().endswith(","):
                return
            line, counted = line + text.count("\n", counted, position), position
            yield line
            position = after("", decoder.raw_decode(text, position)[1])
            if position - counted > MAX_RECORD_BYTES:
                raise file.fault(line, f"the record is longer than {MAX_RECORD_BYTES >> 20} MB", HINT)
            if is_array and text.startswith(",", position):
                position = after(",", position)
            elif is_array and position != closing:
                raise json.JSONDecodeError("Expecting ',' or the last ']'", text, position)
    except json.JSONDecodeError as error:
        start = f" (in the record that starts on line {line})" * (error.lineno != line)
        raise file.fault(error.lineno, f"the JSON is malformed: {error.msg.removesuffix(' at')}{start}", HINT) from None
    except RecursionError:
        raise file.fault(line, "the JSON is nested too deep") from None
