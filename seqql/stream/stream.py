"""A stream as it stands: its definition, its windows and the ids of its batches."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from seqql.data.database import Database
from seqql.data.streams import StreamTable
from seqql.data.timeline import Timeline
from seqql.language.script import statements
from seqql.language.sources import Name
from seqql.language.statements import CreateStream
from seqql.language.timing import Duration, Scale
from seqql.planner.syntax import parts_of
from seqql.runtime import Run
from seqql.stream.storage import from_json, packed, to_json, unpacked
from seqql.stream.times import joined
from seqql.stream.windows import Window


@dataclass
class Stream:
    definition: CreateStream
    windows: list[Window]
    batch_ids: set[str]

    @property
    def name(self) -> str:
        return self.definition.name.text

    @property
    def batches(self) -> int:
        return self.windows[-1].last_batch if self.windows else 0

    @property
    def timeline(self) -> Timeline:
        span = joined(window.times for window in self.windows)
        return span.timeline if span else Timeline(is_empty=True)

    def advance(self, windows: list[Window], batch_id: str | None, table: StreamTable) -> None:
        """Take these as the windows after one more batch, if and when the database has them."""

        def on_commit() -> None:
            self.windows = windows
            self.batch_ids.update([] if batch_id is None else [batch_id])

        old = {(window.first_batch, window.last_batch) for window in self.windows}
        by_range = {(window.first_batch, window.last_batch): window for window in windows}
        new = {batches: partial(packed, window) for batches, window in by_range.items() if batches not in old}
        table.add_batch(self.batches + 1, batch_id, new, on_commit)


def create(statement: CreateStream, database: Database, run: Run) -> None:
    parameters = {
        name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in statement.parameters
    }
    named = [duration for duration in parts_of(statement.query, Duration) if duration.scale is Scale.NAMED]
    database.create_stream(statement, to_json([statement.text, parameters], []), named, run)


def opened(name: Name, database: Database, run: Run) -> Stream:
    table = database.stream(name, run)
    if table.opened is None:
        [definition] = statements(*from_json(table.definition, {}))
        windows = [unpacked(content, name.text) for content in table.windows()]
        table.opened = Stream(cast(CreateStream, definition), windows, table.batch_ids())
    return cast(Stream, table.opened)
