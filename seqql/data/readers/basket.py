"""cSPADE's format: an event-set to a line, as `sid eid size items...`."""

from __future__ import annotations

import numpy as np

from seqql.data.engine import Engine
from seqql.data.readers.files import Input, gathered
from seqql.data.tables import Table, shown
from seqql.results.columns import Texts

HINT = "a line is: object, time, the number of items, and the items, as in: 1 10 2 C D"
FIELDS = "list_filter(string_split(replace(replace(text, '\t', ' '), '\n', ''), ' '), lambda field: field != '')"


def read_basket(engine: Engine, file: Input) -> Table:
    data = np.frombuffer(gathered(file.utf8(), engine.run, file.title), np.uint8)
    texts = Texts(np.concatenate(([0], np.flatnonzero(data == ord("\n")) + 1, [len(data)])), data)
    with engine.viewing_columns({"line": np.arange(len(texts)) + 1, "text": texts}, len(texts)) as view:
        filled = engine.working_table(f"FROM (SELECT line, {FIELDS} AS fields FROM {view}) WHERE len(fields) > 0")
    lines = Table(engine, filled, file.title)
    wrong_size = "ltrim(fields[3], '0') IS DISTINCT FROM ltrim((len(fields) - 3)::VARCHAR, '0')"
    for line, fields in lines.first("(line, fields)", wrong_size):
        if len(fields) < 3:
            raise file.fault(line, f"{shown(' '.join(fields))} has too few fields", HINT)
        raise file.fault(line, f"the size is {shown(fields[2])}, and {len(fields) - 3} items follow", HINT)
    # A line with no items is a row with no event.
    items = "unnest(list_resize(fields[4:], greatest(len(fields) - 3, 1)))"
    relation = engine.working_table(f"SELECT fields[1] AS object, fields[2] AS time, {items} AS event FROM {filled}")
    numbers, counts = engine.arrays(f"SELECT line, greatest(len(fields) - 3, 1) FROM {filled}")
    return Table(engine, relation, file.title, True, locate=lambda row: file.at(np.repeat(numbers, counts)[row]))
