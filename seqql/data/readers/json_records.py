"""JSON and JSON Lines. Values are taken as text, so that DuckDB guesses no type from a sample."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import islice

from seqql.data.engine import Engine
from seqql.data.readers.files import Input, scratch_file
from seqql.data.sql import identifier, literal, literals, trimmed
from seqql.data.tables import Table, distinct_names
from seqql.errors import DataError

HINT = 'the file must hold an array of objects, or an object on each line, such as {"user": 7, "event": "login"}'
MAX_RECORD_BYTES = 16 << 20
BETWEEN_RECORDS = re.compile(r"[\s,]*")


def read_json(engine: Engine, file: Input) -> Table:
    text = file.read_text()
    layout = "array" if re.match(r"\s*\[", text) else "unstructured"
    options = f"format = '{layout}', compression = 'uncompressed', maximum_object_size = {MAX_RECORD_BYTES}"
    try:
        with scratch_file(text.encode(errors="replace")) as path:
            records = engine.working_table(f"SELECT json AS record FROM read_json_objects({path}, {options})")
    except DataError as error:
        for _ in _record_lines(file, text):
            pass
        raise DataError(f"cannot read {file.title}: {error.reason}", hint=HINT) from None
    del text

    def locate(row: int) -> str:
        line = next(islice(_record_lines(file, file.read_text()), row, None), None)
        return file.at(line) if line else file.title

    (strays,) = engine.arrays(f"SELECT NOT starts_with(record, '{{') FROM {records}")
    if strays.any():
        raise DataError(f"{locate(int(strays.argmax()))}: the record is not a JSON object", hint=HINT)
    keys = [key for (key,) in engine.rows(_keys_in_order(str(records)))]
    if not keys:
        raise DataError(f"{file.title} is empty: it has no record with a field", hint=HINT)
    spellings: dict[str, list[str]] = {}
    for key in keys:
        spellings.setdefault(key.strip().casefold(), []).append(key)
    pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in keys]
    values = engine.working_table(f"SELECT json_extract(record, {literals(pointers)}) AS cells FROM {records}")
    index_of = {key: index for index, key in enumerate(keys, 1)}
    # Column names ignore case, so keys that differ only in it are one column.
    cells = [f"coalesce({', '.join(f'cells[{index_of[key]}]' for key in group)})" for group in spellings.values()]
    tests = [f"bool_or(starts_with({cell}, {literal(opener)}))" for cell in cells for opener in "[{"]
    [nested] = engine.rows(f"SELECT {', '.join(tests)} FROM {values}")
    names = distinct_names([group[0].strip() for group in spellings.values()])
    columns = [
        f"{_column(cell, has_lists, has_objects)} AS {identifier(name)}"
        for cell, has_lists, has_objects, name in zip(cells, nested[::2], nested[1::2], names, strict=True)
    ]
    relation = engine.working_table(f"SELECT {', '.join(columns)} FROM {values}")
    return Table(engine, relation, file.title, untyped=True, locate=locate)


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
        return f"CASE WHEN {scalar} IS NOT NULL THEN list_transform({items}, lambda item: {trimmed('item')}) END"
    return f"nullif({cell}, 'null')" if has_objects else trimmed(scalar)


def _record_lines(file: Input, text: str) -> Iterator[int]:
    """The line on which each record starts. DuckDB counts bytes or records, so errors take this slower way."""
    decoder = json.JSONDecoder(parse_int=str)
    opening = re.match(r"\s*\[", text)
    position = opening.end() if opening else 0
    line, counted = 1, 0
    while (position := next(BETWEEN_RECORDS.finditer(text, position)).end()) < len(text):
        if opening and text[position] == "]":
            return
        line, counted = line + text.count("\n", counted, position), position
        yield line
        try:
            _, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            start = f" (in the record that starts on line {line})" * (error.lineno != line)
            raise file.fault(
                error.lineno, f"the JSON is malformed: {error.msg.removesuffix(' at')}{start}", HINT
            ) from None
        except RecursionError:
            raise file.fault(line, "the JSON is nested too deep") from None
