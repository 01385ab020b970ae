"""The DuckDB connection: opened when first needed, stopped on request, and with its errors made ours."""

from __future__ import annotations

import itertools
import os
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import nanoarrow as na
from numpy.typing import NDArray

from seqql.data.sql import literal
from seqql.errors import DataError, Error, LimitError, Place, QueryError
from seqql.results.arrow import texts_of
from seqql.results.columns import Column, Texts
from seqql.results.result import Result
from seqql.runtime import POLL_SECONDS, Run

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Outcome = TypeVar("Outcome")

CONFIGURATION: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,
    "pandas_analyze_sample": 2**31,  # every value of a column of Python objects has a say in its type
    "temp_directory": "",  # or DuckDB would spill into the working directory
}
SANDBOX = """
    SET enable_external_access = false;
    SET allowed_configs = ['memory_limit', 'threads', 'TimeZone'];
    SET lock_configuration = true
"""
TEXT_HINT = "a column that is not all numbers is text; try_cast(col AS DOUBLE) reads the numbers in it"
STORE = "seqql_store"


class Engine:
    """Working tables live in memory. What `CREATE` makes lives in the database attached as `STORE`."""

    def __init__(self, path: Path | None, allow_files: bool, run: Run) -> None:
        self.path = path
        self.is_read_only = bool(path and path.exists() and not os.access(path, os.W_OK))
        self.allow_files = allow_files
        self.run = run
        self.zone = "UTC"
        self._connection: DuckDBPyConnection | None = None
        self._closed = False
        self._applied: dict[str, str | None] = {}
        self._serial = itertools.count(1)
        self._unused: list[str] = []
        self._lock = threading.Lock()

    def call(self, work: Callable[[DuckDBPyConnection], Outcome], place: Place | None = None) -> Outcome:
        """Use the connection under the running statement's settings, time-out and cancellation."""
        self.run.check()
        return self._in_thread(lambda: work(self._prepared()), place, may_stop=True)

    def rows(self, sql: str, parameters: Mapping[str, object] | None = None, place: Place | None = None) -> list[Any]:
        return self.call(lambda connection: connection.execute(sql, parameters).fetchall(), place)

    def execute(self, sql: str, parameters: Mapping[str, object] | None = None, place: Place | None = None) -> None:
        self.rows(sql, parameters, place)

    def arrays(
        self, sql: str, parameters: Mapping[str, object] | None = None, place: Place | None = None
    ) -> list[NDArray[Any]]:
        columns: Mapping[str, Any] = self.call(
            lambda connection: connection.execute(sql, parameters).fetchnumpy(), place
        )
        return list(columns.values())

    def texts(self, sql: str) -> Texts:
        """One column without nulls. It comes as Arrow, and not as a Python string for each row."""
        return self.call(lambda connection: texts_of(na.Array(connection.sql(sql))))

    def column_types(self, relation: str) -> dict[str, str]:
        described = self.call(lambda connection: connection.sql(f"FROM {relation}").description)
        return {name: str(kind) for name, kind, *_ in described}

    def fresh_name(self) -> str:
        return f"seqql_work_{next(self._serial)}"

    def working_table(
        self, select: str, parameters: Mapping[str, object] | None = None, place: Place | None = None
    ) -> WorkingTable:
        name = self.fresh_name()
        self.execute(f"CREATE TEMP TABLE {name} AS {select}", parameters, place)
        table = WorkingTable(name)
        # The collector may run in the middle of another query, so the drop waits for the next one.
        weakref.finalize(table, self._unused.append, name)
        return table

    @contextmanager
    def viewing(self, frame: object) -> Iterator[str]:
        """The name under which SQL sees a pandas frame or an Arrow stream."""
        name = self.fresh_name()
        connection = self.call(lambda connection: connection.register(name, frame))
        try:
            yield name
        finally:
            connection.unregister(name)

    def viewing_columns(self, columns: Mapping[str, Column], row_count: int) -> AbstractContextManager[str]:
        return self.viewing(ArrowStream(Result(columns, row_count)))

    @contextmanager
    def transaction(self, on_commit: Callable[[], object]) -> Iterator[None]:
        import duckdb

        if self.is_read_only:
            raise DataError(f"cannot change {self.path}: the file is read-only")
        connection = self.call(lambda connection: connection)
        try:
            connection.begin()
            yield
            # A commit that has begun must finish, and be known to have.
            self._in_thread(lambda: (connection.commit(), on_commit()), None, may_stop=False)
        except BaseException:
            with suppress(duckdb.Error):  # a commit ends the transaction, whether it fails or not
                connection.rollback()
            raise

    @contextmanager
    def in_zone(self, zone: str | None) -> Iterator[None]:
        outer, self.zone = self.zone, zone or "UTC"
        try:
            yield
        finally:
            self.zone = outer

    def interrupt(self) -> None:
        if connection := self._connection:
            connection.interrupt()

    def close(self) -> None:
        with self._lock:
            connection, self._connection, self._closed = self._connection, None, True
            if connection:
                connection.close()

    def _in_thread(self, work: Callable[[], Outcome], place: Place | None, may_stop: bool) -> Outcome:
        """DuckDB does not notice Ctrl-C while it makes a table or a file, so this thread only waits and watches."""
        import duckdb

        with self._lock, ThreadPoolExecutor(1) as pool:
            task = pool.submit(self.run.watching()(work))
            try:
                while may_stop and wait([task], POLL_SECONDS).not_done:
                    self.run.check()
                return task.result()
            except (duckdb.Error, RuntimeError, OSError) as error:
                self.run.check()
                raise _translated(str(error), place) from None
            finally:
                while may_stop and not task.done():
                    self.interrupt()
                    wait([task], POLL_SECONDS)

    def _prepared(self) -> DuckDBPyConnection:
        connection = self._connection = self._connection or self._connect()
        settings = self.run.settings
        memory = None if settings.memory_limit is None else f"{settings.memory_limit} bytes"
        for option, value in {"memory_limit": memory, "threads": str(settings.threads), "TimeZone": self.zone}.items():
            if self._applied.get(option) != value:
                connection.execute(f"RESET {option}" if value is None else f"SET {option} = {literal(value)}")
                self._applied[option] = value
        while self._unused:
            connection.execute(f"DROP TABLE IF EXISTS {self._unused.pop()}")
        return connection

    def _connect(self) -> DuckDBPyConnection:
        import duckdb

        if self._closed:
            raise Error("the connection is closed")
        connection = duckdb.connect(config=CONFIGURATION)
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"ATTACH {literal(str(self.path or ':memory:'))} AS {STORE} (READ_ONLY {self.is_read_only})")
        if not self.allow_files:
            connection.execute(SANDBOX)
        return connection


class ArrowStream:
    """Shows DuckDB only the Arrow C stream of an object: its other ways in would import pyarrow."""

    def __init__(self, source: Any) -> None:
        self.__arrow_c_stream__ = source.__arrow_c_stream__


class WorkingTable:
    """The name of a table that is dropped when nothing holds this object."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __str__(self) -> str:
        return self.name


def _translated(message: str, place: Place | None) -> Error:
    """DuckDB's message, without its excerpt of SQL that the user never wrote."""
    kind, labelled, reason = message.partition("\n\nLINE ")[0].partition(" Error: ")
    if not labelled:
        kind, reason = "", kind
    if kind == "Out of Memory":
        return LimitError("reading the data needs more than memory_limit allows", place)
    reason, _, advice = reason.strip().partition("\n")
    fault = QueryError if kind in ("Parser", "Binder", "Catalog", "Permission") else DataError
    hint = TEXT_HINT if kind == "Binder" and "VARCHAR" in reason else advice.strip().partition("\n")[0]
    return fault(reason, place, hint if hint and not hint.endswith(":") else None)
