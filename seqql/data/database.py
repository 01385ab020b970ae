"""What the rest of seqql asks of the data: loading sources, plain SQL, and the statements that make and drop things."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from seqql.data import granularities
from seqql.data.catalog import Catalog, Entry
from seqql.data.clocks import Clock, Granularity
from seqql.data.describe import describe_log, text_result
from seqql.data.engine import ArrowStream, Engine
from seqql.data.export import export
from seqql.data.log import Log
from seqql.data.readers.files import Input
from seqql.data.sources import Sources
from seqql.data.steps import Steps, steps_of
from seqql.data.streams import COLUMNS, StreamTable
from seqql.data.tables import Table
from seqql.data.taxonomies import taxonomy_edges
from seqql.errors import QueryError
from seqql.language.sources import File, Name, Roles, Select, Source
from seqql.language.statements import (
    CreateGranularity,
    CreateSequences,
    CreateStream,
    CreateTaxonomy,
    Drop,
    Every,
    Except,
)
from seqql.language.timing import Duration
from seqql.results.result import Result
from seqql.runtime import Run, Settings, available_cores


class Database:
    """One statement at a time may use it, from any thread. DuckDB starts only when a statement needs it.

    What a method does later, such as `log.rows.holds(...)`, is watched by the `run` that was given last.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        allow_files: bool = True,
        threads: int | None = None,
        memory_limit: int | None = None,
    ) -> None:
        self._settings = Settings(threads or available_cores(), memory_limit=memory_limit)
        file = None if path is None or path == ":memory:" else Path(path).expanduser().absolute()
        self._engine = Engine(file, allow_files, Run(self._settings))
        self._catalog = Catalog(self._engine)
        self._sources = Sources(self._engine, self._catalog)
        self._streams: WeakKeyDictionary[Entry, StreamTable] = WeakKeyDictionary()

    @property
    def folder(self) -> Path | None:
        """Where relative paths start. None is the working directory."""
        return self._sources.folder

    @folder.setter
    def folder(self, folder: Path | None) -> None:
        self._sources.folder = folder

    def register(self, name: str, frame: Any) -> None:
        self._sources.register(name, frame)

    def output_path(self, file: File) -> Path:
        path = self._sources.path_of(file)
        if self._engine.path and os.path.realpath(path).removesuffix(".wal") == os.path.realpath(self._engine.path):
            raise QueryError(f"{file.path} is this database's own file", file.place)
        return path

    def inputs(self, file: File, encoding: str | None) -> tuple[Input, ...]:
        return self._sources.inputs(file, encoding)

    def definitions(self) -> list[Entry]:
        """What another database needs in order to read a query as this one does."""
        return [entry for entry in self._catalog if entry.kind in ("taxonomy", "granularity")]

    def close(self) -> None:
        self._engine.close()
        self._streams.clear()
        self._sources = Sources(self._engine, self._catalog)

    def load(self, source: Source, run: Run, used: Collection[str] = ()) -> Log:
        """`used` holds the column names and the pieces of SQL that the statement uses beside the roles."""
        self._begin(run)
        return self._sources.log(source, used)

    def load_once(self, source: Source, run: Run, used: Collection[str]) -> Log:
        """As `load`, but the rows of a file or a `SELECT` are held only as long as the log is."""
        try:
            return self.load(source, run, used)
        finally:
            if not isinstance(source.table, Name):
                self._sources.forget(source.table)

    def load_steps(self, source: Source, over: tuple[Name, ...], run: Run) -> Steps:
        self._begin(run)
        return steps_of(self._sources.log(source, (), over), over, run)

    def clock(self, duration: Duration, log: Log) -> Clock:
        return self._sources.clock(duration, log)

    def taxonomy(self, name: Name) -> list[tuple[str, str]]:
        """The (child, parent) pairs."""
        return [(child, parent) for child, parent in self._catalog.get("taxonomy", name).definition]

    def select(self, select: Select, run: Run) -> Result:
        self._begin(run)
        with self._sources.statement(select) as statement:
            sql, values = statement.sql(), statement.values()
            if run.settings.memory_limit is not None:
                # Rows that stream out of DuckDB escape its memory limit, so they must first fit in a table.
                rows = self._engine.working_table(sql, values, select.place)
                sql, values = f"FROM {rows}", {}
            return self._engine.call(lambda duckdb: Result.from_arrow(duckdb.sql(sql, params=values)), select.place)

    def explain(self, select: Select, analyze: bool, run: Run) -> list[str]:
        """DuckDB's own plan."""
        self._begin(run)
        with self._sources.statement(select) as statement:
            rows = self._engine.rows(
                f"EXPLAIN {'ANALYZE ' * analyze}{statement.sql()}", statement.values(), select.place
            )
        return [line for _, plan in rows for line in plan.splitlines()]

    def describe(self, source: Source, run: Run) -> Result:
        """A summary of the sequences. A named table that holds no events has its columns listed instead."""
        self._begin(run)
        if isinstance(source.table, Name) and source.roles == Roles():
            table = self._sources.table(source)
            if not table.find("event") and not table.implied_roles.event:
                return text_result({"column": list(table.types), "type": list(table.types.values())})
        return describe_log(self._sources.log(source, ()))

    def export(self, result: Result, path: Path, format: str, run: Run, escape_formulas: bool) -> None:
        self._begin(run)
        export(self._engine, result, path, format, escape_formulas)

    def show_tables(self) -> Result:
        frames = [(frame.name, "registered") for frame in self._sources.frames.values()]
        rows = sorted([*frames, *((entry.name, entry.kind) for entry in self._catalog)])
        return text_result({"name": [name for name, _ in rows], "kind": [kind for _, kind in rows]})

    def create_sequences(self, statement: CreateSequences, run: Run) -> None:
        self._begin(run)
        self.require_free("sequences", statement.name, statement.replace)
        self._sources.store_sequences(statement.name.text, statement.source)
        self._sources.frames.pop(statement.name.text.casefold(), None)

    def create_table(self, name: Name, body: Result | Select, replace: bool, run: Run) -> None:
        self._begin(run)
        self.require_free("table", name, replace)
        entry = Entry("table", name.text, None)
        if isinstance(body, Select):
            with self._sources.statement(body, is_stored=True) as statement:
                self._catalog.put(entry, statement.sql(), statement.values(), body.place)
        else:
            with self._engine.viewing(ArrowStream(body)) as view:
                self._catalog.put(entry, f"FROM {view}")
        self._sources.frames.pop(name.text.casefold(), None)

    def create_taxonomy(self, statement: CreateTaxonomy, run: Run) -> None:
        self._begin(run)
        self.require_free("taxonomy", statement.name, statement.replace)
        table = self._table(statement.source, statement.child, statement.parent)
        self._catalog.put(Entry("taxonomy", statement.name.text, taxonomy_edges(table, statement)))

    def create_granularity(self, statement: CreateGranularity, run: Run) -> None:
        self._begin(run)
        name, definition = statement.name, statement.definition
        granularities.refuse_built_in(name)
        self.require_free("granularity", name, statement.replace)
        granularity: Granularity
        if isinstance(definition, Except):
            granularity = granularities.with_exceptions(self._catalog, definition, name.place)
        elif isinstance(definition, Every):
            granularity = granularities.periodic(definition, name.place)
        else:
            granularity = granularities.listed(
                self._table(definition.source, definition.start, definition.end), definition
            )
        self._catalog.put(Entry("granularity", name.text, granularities.stored(granularity)))

    def create_stream(self, statement: CreateStream, definition: Any, named: Iterable[Duration], run: Run) -> None:
        """`definition` is JSON. The taxonomy, and the granularities that `named` counts in, must outlast the stream."""
        self._begin(run)
        name, taxonomy = statement.name, statement.query.taxonomy
        self.require_free("stream", name, statement.replace)
        uses = [["granularity", granularities.find_granularity(self._catalog, duration)[0]] for duration in named]
        uses += [["taxonomy", self._catalog.get("taxonomy", taxonomy).name]] if taxonomy else []
        self._catalog.put(Entry("stream", name.text, {"statement": definition, "uses": uses}), COLUMNS)
        self._sources.frames.pop(name.text.casefold(), None)

    def is_stream(self, source: Source) -> bool:
        name = source.table
        if not isinstance(name, Name) or self._is_frame("stream", name):
            return False
        entry = self._catalog.find("stream", name.text)
        return entry is not None and entry.kind == "stream"

    def stream(self, name: Name, run: Run) -> StreamTable:
        self._begin(run)
        entry = self._catalog.get("stream", name)
        if entry.kind != "stream":
            raise QueryError(f"{name.text} is not a stream", name.place, "make one with CREATE STREAM")
        table = StreamTable(self._engine, entry.relation, entry.definition["statement"])
        return self._streams.setdefault(entry, table)

    def require_free(self, kind: str, name: Name, replace: bool) -> None:
        """Refuse a name that is taken. `OR REPLACE` replaces only a thing of the same kind, or a registered frame."""
        entry = self._catalog.find(kind, name.text)
        if entry and entry.kind != kind:
            raise QueryError(
                f"the name {name.text} is taken", name.place, f"first DROP {entry.kind.upper()} {name.text}"
            )
        if not replace and (entry or self._is_frame(kind, name)):
            raise QueryError(f"{name.text} already exists", name.place, f"write CREATE OR REPLACE {kind.upper()}")

    def drop(self, statement: Drop) -> None:
        self._begin(Run(self._settings))
        kind, name = statement.kind, statement.name
        if kind == "table" and self._is_frame(kind, name):
            del self._sources.frames[name.text.casefold()]
        elif self._catalog.find(kind, name.text) or not statement.if_exists:
            entry = self._catalog.get(kind, name)
            if entry.kind != kind:
                raise QueryError(
                    f"{name.text} is not of the kind {kind}", name.place, f"write DROP {entry.kind.upper()}"
                )
            self._catalog.remove(entry)

    def names(self) -> list[str]:
        """Everything that has a name, for completion."""
        return sorted({*self._sources.names(), *(entry.name for entry in self._catalog)})

    def columns(self, table: File | Name) -> list[str]:
        self._begin(Run(self._settings))
        return list(self._sources.find_table(table).types)

    def event_names(self) -> list[str]:
        """The events of the sources that are loaded."""
        logs = [log for origin in self._sources.origins() for roles, log in origin.logs.items() if roles.event]
        return sorted({name for log in logs for name in log.events.tolist()})

    def _begin(self, run: Run) -> None:
        self._engine.run = run

    def _is_frame(self, kind: str, name: Name) -> bool:
        return kind in ("table", "sequences", "stream") and name.text.casefold() in self._sources.frames

    def _table(self, source: Source, *wanted: Name) -> Table:
        table = self._sources.table(source, wanted)
        for name in wanted:
            table.column(name)
        for warning in table.warnings:
            self._engine.run.warn(warning)
        return table
