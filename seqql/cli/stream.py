"""`seqql stream`: a script whose `INSERT INTO name FROM stdin`, and all after it, runs once for each batch."""

from __future__ import annotations

import re
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TextIO

from seqql.cli.batches import Cutter, Record, Records
from seqql.cli.console import Console
from seqql.cli.files import STANDARD_INPUT, read_query, shown_name
from seqql.cli.main import FAULT
from seqql.cli.messages import report, say
from seqql.errors import Error, QueryError
from seqql.language.query import Query
from seqql.language.script import statements
from seqql.language.sources import File, Name, Roles, Source
from seqql.language.statements import CreateStream, Insert, Statement
from seqql.stream.question import standing_query
from seqql.stream.stream import Stream, opened

TITLE = "standard input"
ROWS_BY_DEFAULT = 10_000


def main(options: Namespace) -> int:
    name = options.file or STANDARD_INPUT
    try:
        script = statements(read_query(name) if options.text is None else options.text, dict(options.param))
        at = _position_of_insert(script)
        insert = script[at]
        assert isinstance(insert, Insert)
        roles = insert.source.roles
        cutter = Cutter(roles, options.rows, options.objects, options.every, options.wait)
        if not (options.rows or options.objects or options.every or options.wait):
            cutter.rows = ROWS_BY_DEFAULT
        with Console(options) as console:
            feed = Feed(console, name, insert, script[at + 1 :])
            feed.prepare(script[:at])
            return feed.take(Records(_standard_input(roles), roles), cutter)
    except UnicodeError as fault:
        report(Error(f"{TITLE} is not in its ENCODING: {fault}"))
    except Error as error:
        report(error, shown_name(name))
    return FAULT


def _position_of_insert(script: Sequence[Statement]) -> int:
    positions = [
        at
        for at, each in enumerate(script)
        if isinstance(each, Insert) and getattr(each.source.table, "text", "").casefold() == "stdin"
    ]
    if len(positions) != 1:
        hint = "write INSERT INTO name FROM stdin (OBJECT col, TIME col, EVENT col), and then the standing query"
        raise QueryError("the script must have one INSERT that reads stdin", hint=hint)
    return positions[0]


def _standard_input(roles: Roles) -> TextIO:
    """Bytes that do not decode pass through, so that only their own batch is refused."""
    try:
        encoding = roles.encoding or "utf-8"
        return open(sys.stdin.fileno(), encoding=encoding, errors="surrogateescape", newline="", closefd=False)
    except LookupError:
        raise QueryError(f"ENCODING {roles.encoding!r} is not one of Python's text codecs") from None


@dataclass
class Feed:
    console: Console
    script_name: str
    insert: Insert
    standing: Sequence[Statement]

    def prepare(self, setup: Sequence[Statement]) -> None:
        """A stream that the database has already, just as the script creates it, is carried on."""
        for statement in setup:
            is_there = isinstance(statement, CreateStream) and not statement.replace and self._exists(statement)
            if not is_there:
                self._run([statement])
        stream = self._stream(self.insert.stream)
        for query in self.standing:
            if (
                isinstance(query, Query)
                and getattr(query.source.table, "text", "").casefold() == stream.name.casefold()
            ):
                standing_query(query, stream)

    def take(self, records: Records, cutter: Cutter) -> int:
        status = 0
        for batch in cutter.batches(self._not_yet_taken(iter(records), self._batch_ends())):
            lines = f"lines {batch[0].first_line} to {batch[-1].last_line}"
            is_taken = self._succeeds(partial(self._insert, batch, records))
            say(f"batch {self._stream(self.insert.stream).batches}: {lines}" if is_taken else f"refused: {lines}")
            if not (is_taken and self._succeeds(partial(self._run, self.standing))):
                status = FAULT
        return status

    def _succeeds(self, action: Callable[[], None]) -> bool:
        try:
            action()
        except Error as error:
            report(error, shown_name(self.script_name) if error.place else None)
            return False
        return True

    def _insert(self, batch: list[Record], records: Records) -> None:
        roles, label = self.insert.source.roles, self.insert.batch_id
        file = File(TITLE, lines_before=batch[0].first_line - 1 - records.header.last_line)
        source = Source(file, replace(roles, format=records.format))
        batch_id = None if label is None else f"{label}:{batch[-1].last_line}:{batch[-1].checksum}"
        text = "".join(record.text for record in (records.header, *batch))
        with tempfile.TemporaryDirectory(prefix="seqql-") as folder:
            Path(folder, TITLE).write_bytes(text.encode(roles.encoding or "utf-8", "surrogateescape"))
            self.console.run([replace(self.insert, source=source, batch_id=batch_id)], Path(folder))

    def _batch_ends(self) -> dict[int, str]:
        """The last line of each batch that was taken under this ID, and its checksum."""
        if self.insert.batch_id is None:
            return {}
        ours = re.compile(re.escape(self.insert.batch_id) + ":([0-9]{1,18}):([0-9a-f]{8})")
        matches = map(ours.fullmatch, self._stream(self.insert.stream).batch_ids)
        return {int(found[1]): found[2] for found in matches if found}

    def _not_yet_taken(self, records: Iterator[Record], batch_ends: dict[int, str]) -> Iterator[Record]:
        """A replay may be cut in other places. Other input is refused, since skipping its lines would lose them."""
        for line, checksum in sorted(batch_ends.items()):
            last = next((record for record in records if record.last_line >= line), None)
            if last is None or (last.last_line, last.checksum) != (line, checksum):
                reason = f"{TITLE} is not what the stream took under ID {self.insert.batch_id!r}: line {line} differs"
                raise Error(reason, hint="give new input a new ID, or none")
        if batch_ends:
            say(f"carrying on after line {max(batch_ends)}, which the stream has already")
        yield from records

    def _exists(self, statement: CreateStream) -> bool:
        with self.console.connection.working() as (database, _):
            if not database.is_stream(Source(statement.name)):
                return False
        return replace(self._stream(statement.name).definition, replace=False) == statement

    def _stream(self, name: Name) -> Stream:
        with self.console.connection.working() as (database, run):
            return opened(name, database, run)

    def _run(self, script: Sequence[Statement]) -> None:
        self.console.run(script, Path(self.script_name).parent)
