"""From a file, a name or a `SELECT` to a table or a log, doing no work twice."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, ref

from seqql.data.catalog import Catalog, Entry
from seqql.data.clocks import Clock, clock_of
from seqql.data.embedded import Statement
from seqql.data.engine import Engine
from seqql.data.granularities import find_granularity
from seqql.data.log import Log
from seqql.data.origin import Origin
from seqql.data.readers.files import Input, find_inputs, format_of
from seqql.data.readers.formats import header_choice, read_files
from seqql.data.readers.frames import is_frame, read_frame
from seqql.data.readers.nested import Nested, is_list, read_lists
from seqql.data.readers.spmf import read_spmf
from seqql.data.roles import DEFAULT_ROLES, naming_columns, overlaid, refuse_guess, role_columns, with_defaults
from seqql.data.sessions import in_sessions
from seqql.data.sql import literal
from seqql.data.stored_roles import roles_from_json, roles_to_json
from seqql.data.strays import naming_strays
from seqql.data.tables import Table
from seqql.data.zones import zone_name
from seqql.errors import DataError, QueryError, did_you_mean
from seqql.language.sources import File, Name, Roles, Select, Source
from seqql.language.timing import Duration, Scale

SOURCES_KEPT = 16


@dataclass
class Frame:
    """A registered object. It is read when it is first used."""

    name: str
    data: Any
    origin: Origin | None = None


class Key(NamedTuple):
    """A file or a `SELECT`, and all that has a say in how its rows are read."""

    folder: Path | None
    text: str
    reading: Hashable


class Sources:
    def __init__(self, engine: Engine, catalog: Catalog) -> None:
        self.folder: Path | None = None
        self.frames: dict[str, Frame] = {}
        self._engine = engine
        self._catalog = catalog
        self._stored: WeakKeyDictionary[Entry, Origin] = WeakKeyDictionary()
        self._kept: dict[Key, tuple[object, Origin]] = {}  # the most recently used last

    def register(self, name: str, data: Any) -> None:
        if not is_frame(data) and not (is_list(data) and isinstance(data, Sized)):
            hint = "give a pandas or Polars data frame, Arrow data, or a list of lists"
            raise DataError(f"{name} is a {type(data).__name__}, which cannot be used as a table", hint=hint)
        self.frames[name.casefold()] = Frame(name, data)

    def names(self) -> list[str]:
        return sorted({*self._catalog.names("table"), *(frame.name for frame in self.frames.values())})

    def path_of(self, file: File) -> Path:
        if not self._engine.allow_files:
            raise QueryError(f"{file.path} cannot be reached: this connection has allow_files=False", file.place)
        return (self.folder or Path.cwd()) / os.path.expanduser(file.path)

    def inputs(self, file: File, encoding: str | None) -> tuple[Input, ...]:
        self.path_of(file)
        return find_inputs(file, self.folder or Path.cwd(), encoding)

    def table(self, source: Source, wanted: Sequence[Name] = ()) -> Table:
        """`wanted` holds the columns by which a file's header is found."""
        return self.origin(source, wanted).table

    def find_table(self, table: File | Name) -> Table:
        return self.table(Source(table))

    @contextmanager
    def statement(self, select: Select, naming: Iterable[str] = (), is_stored: bool = False) -> Iterator[Statement]:
        if self._engine.allow_files:
            # Only a call such as read_csv('x') needs this: we open the other files ourselves.
            self._engine.execute(f"SET file_search_path = {literal(str(self.folder or ''))}")
        statement = Statement.parse(self._engine, select, self.find_table, naming, is_stored)
        with naming_strays(statement.tables, select.sql, select.place):
            yield statement

    def log(self, source: Source, used: Collection[str], over: Sequence[Name] = ()) -> Log:
        """With `over`, the source needs those columns and has no events."""
        return self._warned(self._log_of(*self.with_roles(source, used, over)))

    def store_sequences(self, name: str, source: Source) -> None:
        origin, roles = self.with_roles(source, (), ())
        self._warned(self._log_of(origin, roles))
        table = origin.table
        facts = {"roles": roles_to_json(roles), "untyped": table.untyped, "decimal_comma": table.decimal_comma}
        entry = Entry("sequences", name, facts)
        self._catalog.put(entry, f"FROM {table.relation}")
        # The copy has the same rows in the same order, so the log that is loaded already serves for it.
        log, copy = origin.logs[_without_gap(roles)], self._of_entry(entry)
        copy.logs[_without_gap(copy.table.implied_roles)] = replace(
            log, find_rows=lambda: replace(log.rows, table=copy.table)
        )

    def clock(self, duration: Duration, log: Log) -> Clock:
        name, granularity = find_granularity(self._catalog, duration)
        key = Clock, name, granularity, duration.strict
        if key not in log.derived:
            log.derived[key] = clock_of(granularity, name, duration, log.timeline, log.sequences.step_time)
        return log.derived[key]

    def forget(self, table: File | Select) -> None:
        text = table.path if isinstance(table, File) else table.sql
        self._kept = {key: kept for key, kept in self._kept.items() if (key.folder, key.text) != (self.folder, text)}

    def origins(self) -> list[Origin]:
        """All that is loaded."""
        frames = [frame.origin for frame in self.frames.values() if frame.origin]
        return [*frames, *self._stored.values(), *(origin for _, origin in self._kept.values())]

    def origin(self, source: Source, wanted: Sequence[Name]) -> Origin:
        match source.table:
            case File() as file:
                return self._file(file, source.roles, wanted)
            case Name() as name:
                return self._named(name)
        return self._selected(source.table, source.roles)

    def _file(self, file: File, roles: Roles, wanted: Sequence[Name]) -> Origin:
        inputs = self.inputs(file, roles.encoding)
        file_format = format_of(inputs, roles, file.place)
        if roles.skip and file_format not in ("csv", "tsv", "xlsx"):
            raise QueryError(f"SKIP passes over the lines above a header, and {file_format} has none", file.place)
        title = inputs[0].title if len(inputs) == 1 else file.path

        def read() -> Table | Nested:
            if file_format == "spmf":
                return read_spmf(inputs, title, self._engine.run)
            return read_files(self._engine, inputs, title, file_format, roles, wanted)

        header = header_choice(inputs, file_format, roles, wanted)
        reading = file_format, roles.delimiter, roles.skip, roles.split, roles.encoding, header
        return self._kept_or_read(Key(self.folder, file.path, reading), inputs, read)

    def _selected(self, select: Select, roles: Roles) -> Origin:
        engine, naming = self._engine, frozenset(naming_columns(roles))
        with engine.in_zone(zone_name(roles.timezone)), self.statement(select, naming) as statement:

            def read() -> Table:
                rows = engine.working_table(statement.sql(), statement.values(), statement.place)
                return Table(engine, rows, "the SELECT")

            if not statement.is_repeatable():
                return Origin(engine, read())
            # A table that has changed is a new object.
            version = (
                [(type(value), value) for _, value in select.parameters],
                [ref(table) for table in statement.tables],
            )
            return self._kept_or_read(Key(self.folder, select.sql, (engine.zone, naming)), version, read)

    def _kept_or_read(self, key: Key, version: object, read: Callable[[], Table | Nested]) -> Origin:
        known_version, origin = self._kept.pop(key, (None, None))
        if origin is None or known_version != version:
            del origin  # before its successor takes as much room
            origin = Origin(self._engine, read())
        self._kept[key] = version, origin
        if len(self._kept) > SOURCES_KEPT:
            del self._kept[next(iter(self._kept))]
        return origin

    def _named(self, name: Name) -> Origin:
        if frame := self.frames.get(name.text.casefold()):
            if frame.origin is None:
                title, data = frame.name, frame.data
                content = read_frame(self._engine, title, data) if is_frame(data) else read_lists(title, data)
                frame.origin = Origin(self._engine, content)
            return frame.origin
        if entry := self._catalog.find("table", name.text):
            if entry.kind == "stream":
                hint = f"ask it with MINE PATTERNS FROM {name.text} HAVING support >= ..."
                raise QueryError(f"{name.text} is a stream, which keeps counts and not rows", name.place, hint)
            return self._of_entry(entry)
        hint = did_you_mean(name.text, self.names()) or "a file's path goes in single quotes"
        raise QueryError(f"there is no table named {name.text}", name.place, hint)

    def _of_entry(self, entry: Entry) -> Origin:
        if entry not in self._stored:
            table = Table(self._engine, entry.relation, entry.name)
            if entry.kind == "sequences":
                table.untyped, table.decimal_comma = entry.definition["untyped"], entry.definition["decimal_comma"]
                table.implied_roles = roles_from_json(entry.definition["roles"])
            self._stored[entry] = Origin(self._engine, table)
        return self._stored[entry]

    def with_roles(self, source: Source, used: Collection[str], over: Sequence[Name]) -> tuple[Origin, Roles]:
        # Once the rows are read, these roles have done their work.
        roles = replace(source.roles, format=None, encoding=None, delimiter=None, skip=None)
        events = () if over or roles.event else (Name("event", source.table.place),)
        origin = self.origin(source, [*role_columns(roles), *over, *events])
        if isinstance(origin.content, Nested) and _without_gap(roles) == Roles():
            roles = overlaid(roles, DEFAULT_ROLES)
        else:
            roles = with_defaults(roles, origin.table, source.table.place, needs_event=not over)
            refuse_guess(roles, origin.table, [*used, *(name.text for name in over)], source.table.place)
        return origin, replace(roles, event=None, split=None) if over else roles

    def _log_of(self, origin: Origin, roles: Roles) -> Log:
        gap, roles = roles.session_gap, _without_gap(roles)
        log = origin.log(roles, self.find_table)
        if gap is None:
            return log
        key = in_sessions, gap, find_granularity(self._catalog, gap) if gap.scale is Scale.NAMED else None
        if key not in log.derived:
            log.derived[key] = in_sessions(log, gap, bool(roles.object), self.clock)
        return log.derived[key]

    def _warned(self, log: Log) -> Log:
        for warning in log.warnings:
            self._engine.run.warn(warning)
        return log


def _without_gap(roles: Roles) -> Roles:
    return replace(roles, session_gap=None)
