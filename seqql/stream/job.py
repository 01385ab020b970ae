"""The engine at work on objects that a stream has in hand."""

from __future__ import annotations

from seqql.data.database import Database
from seqql.data.log import Log
from seqql.execution.job import Extent, Job
from seqql.language.query import Query
from seqql.runtime import Run


class QuietRun(Run):
    def warn(self, message: str) -> None:
        """A piece of a stream may well be one object, or lack an event, so the engine's doubts do not apply."""


class StreamJob(Job):
    def __init__(self, query: Query, log: Log, database: Database, run: Run) -> None:
        self.log = log
        super().__init__(query, database, QuietRun(**vars(run)))

    def load(self) -> tuple[Log, Extent]:
        return self.log, Extent.of(self.log)
