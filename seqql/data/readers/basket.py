"""cSPADE's format: an event-set to a line, as `sid eid size items...`."""

from __future__ import annotations

from seqql.data.engine import Engine
from seqql.data.readers.files import Input
from seqql.data.tables import Table, copy_cells, shown

HINT = "a line is: object, time, the number of items, and the items, as in: 1 10 2 C D"


def read_basket(engine: Engine, file: Input) -> Table:
    objects: list[str] = []
    times: list[str] = []
    events: list[str] = []
    lines: list[int] = []
    for line, text in enumerate(file.read_text().split("\n"), 1):
        if not (fields := text.split()):
            continue
        if len(fields) < 3:
            raise file.fault(line, f"{shown(text)} has too few fields", HINT)
        owner, time, size, *items = fields
        if size.lstrip("0") != str(len(items)).lstrip("0"):
            raise file.fault(line, f"the size is {shown(size)}, and {len(items)} items follow", HINT)
        items = items or [""]
        objects += [owner] * len(items)
        times += [time] * len(items)
        events += items
        lines += [line] * len(items)
    relation = copy_cells(engine, {"object": objects, "time": times, "event": events})
    return Table(engine, relation, file.title, untyped=True, locate=lambda row: file.at(lines[row]))
