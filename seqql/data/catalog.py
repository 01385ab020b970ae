"""What `CREATE` has made. It lives in one DuckDB database, and each change to it is one transaction."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seqql.data.engine import CONFIGURATION, STORE, Engine
from seqql.data.sql import identifier, literal
from seqql.errors import DataError, Place, QueryError, did_you_mean
from seqql.language.sources import Name

FORMAT_VERSION = 1
SCHEMA = f"""
    CREATE SCHEMA IF NOT EXISTS {STORE}.seqql;
    CREATE TABLE IF NOT EXISTS {STORE}.seqql.format AS SELECT {FORMAT_VERSION} AS version;
    CREATE TABLE IF NOT EXISTS {STORE}.seqql.catalog (kind VARCHAR, name VARCHAR, definition VARCHAR)
"""
# What `FROM` can name shares one space of names. Each other kind has its own.
SPACE_OF_KIND = {
    **dict.fromkeys(("table", "sequences", "stream"), "table"),
    "taxonomy": "taxonomy",
    "granularity": "granularity",
}


@dataclass(eq=False)
class Entry:
    """A named thing: a definition in JSON and, for some kinds, a table."""

    kind: str
    name: str
    definition: Any

    @property
    def relation(self) -> str:
        space = SPACE_OF_KIND[self.kind]
        return (
            f"{STORE}.main.{identifier(self.name)}"
            if space == "table"
            else f"{STORE}.seqql.{identifier(f'{space} {self.name}')}"
        )


class Catalog:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._entries: dict[tuple[str, str], Entry] = {}
        if engine.path:
            _create_or_check(engine.path)
            for kind, name, definition in engine.rows(f"FROM {STORE}.seqql.catalog"):
                self._entries[_key(kind, name)] = Entry(kind, name, json.loads(definition))

    def __iter__(self) -> Iterator[Entry]:
        return iter(list(self._entries.values()))

    def find(self, kind: str, name: str) -> Entry | None:
        """The entry of this name in the kind's space of names. It may be of another kind."""
        return self._entries.get(_key(kind, name))

    def names(self, kind: str) -> list[str]:
        return [entry.name for entry in self if SPACE_OF_KIND[entry.kind] == SPACE_OF_KIND[kind]]

    def get(self, kind: str, name: Name) -> Entry:
        if entry := self.find(kind, name.text):
            return entry
        hint = did_you_mean(name.text, self.names(kind)) or f"make it with CREATE {kind.upper()}"
        raise QueryError(f"there is no {kind} named {name.text}", name.place, hint)

    def put(
        self,
        entry: Entry,
        select: str | None = None,
        parameters: Mapping[str, object] | None = None,
        place: Place | None = None,
    ) -> None:
        """Add or replace an entry, with the rows of `select` as its table. `select` may read the old entry."""
        old = self.find(entry.kind, entry.name)
        entry.name = old.name if old else entry.name
        with self._engine.transaction(lambda: self._entries.update({_key(entry.kind, entry.name): entry})):
            self._engine.execute(SCHEMA)
            if select:
                self._engine.execute(f"CREATE OR REPLACE TABLE {entry.relation} AS {select}", parameters, place)
            if old:
                self._delete(old)
            row = {"kind": entry.kind, "name": entry.name, "definition": json.dumps(entry.definition)}
            self._engine.execute(f"INSERT INTO {STORE}.seqql.catalog VALUES ($kind, $name, $definition)", row)

    def remove(self, entry: Entry) -> None:
        with self._engine.transaction(lambda: self._entries.pop(_key(entry.kind, entry.name))):
            self._engine.execute(f"DROP TABLE IF EXISTS {entry.relation}")
            self._delete(entry)

    def _delete(self, entry: Entry) -> None:
        for stream in self:
            if stream.kind == "stream" and [entry.kind, entry.name] in stream.definition["uses"]:
                reason = f"the stream {stream.name} has counted by the {entry.kind} {entry.name}, which cannot change"
                raise QueryError(reason, hint=f"use another name, or first DROP STREAM {stream.name}")
        row = {"kind": entry.kind, "name": entry.name}
        self._engine.execute(f"DELETE FROM {STORE}.seqql.catalog WHERE kind = $kind AND name = $name", row)


def _key(kind: str, name: str) -> tuple[str, str]:
    return SPACE_OF_KIND[kind], name.casefold()


def _create_or_check(path: Path) -> None:
    import duckdb

    try:
        with duckdb.connect(config=CONFIGURATION) as connection:
            if not path.exists() or (path.is_file() and not path.stat().st_size):
                # The file takes its name only when it is whole, so a kill leaves no half-made database.
                with tempfile.TemporaryDirectory(dir=path.parent, prefix=".seqql-") as folder:
                    fresh = Path(folder, "new")
                    connection.execute(f"ATTACH {literal(str(fresh))} AS {STORE}; {SCHEMA}; DETACH {STORE}").fetchall()
                    os.replace(fresh, path)
            connection.execute(f"ATTACH {literal(str(path))} AS {STORE} (TYPE duckdb, READ_ONLY)").fetchall()
            [(version,)] = connection.execute(f"SELECT max(version)::INTEGER FROM {STORE}.seqql.format").fetchall()
    except OSError as error:
        raise DataError(f"cannot open {path}: {error.strerror}") from None
    except (duckdb.CatalogException, duckdb.BinderException):
        raise DataError(f"{path} is not a seqql database, and was left as it is") from None
    except duckdb.Error as error:
        reason = str(error).splitlines()[0].split(" Error: ")[-1]
        if in_use := re.search(r"Conflicting lock.*(PID \d+)|Unique file handle conflict", reason):
            reason = f"cannot open {path}: it is in use by another connection, in {in_use[1] or 'this process'}"
            raise DataError(reason, hint="close that one first") from None
        raise DataError(f"cannot open {path} as a seqql database: {reason}") from None
    if version != FORMAT_VERSION:
        reason = f"{path} has format version {version}, and this seqql reads version {FORMAT_VERSION}"
        raise DataError(reason, hint="a newer seqql wrote it: upgrade to open it")
