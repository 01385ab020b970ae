"""A session: a database, its options, and the statements that run on it."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from seqql.data.database import Database
from seqql.errors import Error, LimitError
from seqql.language.query import Query
from seqql.language.script import statements
from seqql.language.statements import Copy, Set, Statement
from seqql.results.result import Result
from seqql.runtime import Run
from seqql.session.dispatch import answer, inner_results
from seqql.session.options import changed_options, read_option, starting_options

if TYPE_CHECKING:
    from distributed import Client

    from seqql.execution.job import Job, NewJob


class Connection:
    """Runs statements, and keeps what they load and create. Threads may share one: their calls take turns.

    With a `path`, what `CREATE` makes is kept in that file. With `allow_files=False` no statement can reach a file or
    the network, and `SET` cannot raise the limits given here. `memory_limit` is in bytes or like "2GB", and `timeout`
    is in seconds. `on_progress` is called during long work with a stage's name and the share of it that is done.
    `cluster` is a Dask scheduler's address, a Dask client, or "local" to start `threads` worker processes here.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        threads: int | None = None,
        cluster: str | Client | None = None,
        allow_files: bool = True,
        timeout: float | None = None,
        memory_limit: int | str | None = None,
        max_patterns: int | None = None,
        on_progress: Callable[[str, float], None] | None = None,
    ) -> None:
        self._start = self.options = starting_options(
            threads=threads, timeout=timeout, memory_limit=memory_limit, max_patterns=max_patterns
        )
        limits = self._start.limits
        self._database = Database(
            path, allow_files=allow_files, threads=limits.threads, memory_limit=limits.memory_limit
        )
        self._allow_files = allow_files
        self._on_progress = on_progress
        self._turn = threading.RLock()
        self._call = Run(limits)
        self._closed = False
        self._workers = None
        if cluster is not None:
            from seqql.cluster.workers import Workers

            try:
                self._workers = Workers(cluster, limits.threads)
            except BaseException:
                self._database.close()
                raise

    def execute(self, text: str, params: Mapping[str, Any] | None = None, *, timeout: float | None = None) -> Result:
        """Run a script and return its last statement's result. `timeout` is in seconds, for the whole call."""
        return self.run(statements(text, params), timeout=timeout)

    def run(self, script: Sequence[Statement], *, timeout: float | None = None, folder: Path | None = None) -> Result:
        """Run parsed statements, with their relative paths starting at `folder`."""
        # A stranger must not get more time by sending more statements.
        budgets = [timeout, None if self._allow_files else self._start.limits.timeout]
        budget = min((read_option("timeout", seconds) for seconds in budgets if seconds is not None), default=None)
        result, new_job = Result({}, 0), self._cluster_job if self._workers else None
        with self.working() as (database, call):
            database.folder = folder
            for statement in script:
                run = replace(call, settings=self.options.limits, began=time.monotonic())
                own = run.settings.timeout
                if budget is not None and (own is None or call.began + budget < run.began + own):
                    run = replace(call, settings=replace(run.settings, timeout=budget))
                run.check()
                with run.watching(), inner_results(statement, database, run, new_job):
                    result = self._outcome(statement, database, run, new_job)
        return result

    def register(self, name: str, table: Any) -> None:
        """Give a name to a pandas, Polars or Arrow table, to lists of lists, or to a Result."""
        if not isinstance(name, str):
            raise Error(f"a table's name is text, not a {type(name).__name__}", hint='write register("log", table)')
        with self.working() as (database, _):
            database.register(name, table)

    def cancel(self) -> None:
        """Stop the call that another thread is running: it raises `Cancelled`. The connection stays usable."""
        self._call.cancel()

    def close(self) -> None:
        with self._turn:
            self._closed = True
            self._database.close()
            if self._workers:
                self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *fault: object) -> None:
        self.close()

    @contextmanager
    def working(self) -> Iterator[tuple[Database, Run]]:
        """This thread's turn with the database, under a run that `cancel` stops."""
        with self._turn:
            if self._closed:
                raise Error("the connection is closed")
            self._call = Run(self.options.limits, self._on_progress)
            try:
                with self._call.watching():
                    yield self._database, self._call
            except MemoryError:
                raise LimitError("the query ran out of memory", hint="raise the support, or bound length") from None

    def _outcome(self, statement: Statement, database: Database, run: Run, new_job: NewJob | None) -> Result:
        match statement:
            case Set():
                self.options = changed_options(self.options, statement, self._start, self._allow_files)
            case Copy(body, file, stated_format):
                from seqql.session.copying import copy_to, file_format

                path = database.output_path(file)
                chosen = file_format(file, stated_format)
                result = answer(body, database, run, new_job)
                copy_to(result, path, chosen, run, self.options.escape_formulas, database)
            case _:
                return answer(statement, database, run, new_job)
        return Result({}, 0)

    def _cluster_job(self, query: Query, database: Database, run: Run) -> Job:
        from seqql.cluster.job import ClusterJob

        assert self._workers
        return ClusterJob(query, database, run, self._workers, self.options.cluster_scheme)


connect = Connection


def query(
    text: str, tables: Mapping[str, Any] | None = None, params: Mapping[str, Any] | None = None, **options: Any
) -> Result:
    """Run a script on a fresh connection that knows `tables` by name. `options` are those of `connect`."""
    script = statements(text, params)
    if not isinstance(tables, Mapping | None):
        raise Error(f"tables is a {type(tables).__name__}", hint='name each table, as in tables={"log": frame}')
    with Connection(**options) as connection:
        for name, table in (tables or {}).items():
            connection.register(name, table)
        return connection.run(script)
