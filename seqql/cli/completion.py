"""What Tab offers: whatever the parser expects next, filled in from the catalog, the files and the data."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from seqql.cli.help import COMMANDS, TOPICS
from seqql.cli.main import FORMATS
from seqql.errors import Error
from seqql.language.completion import expected_after
from seqql.language.names import quoted_event
from seqql.language.script import statements
from seqql.language.sources import File, Name, Source
from seqql.language.statements import Describe
from seqql.printable import printable
from seqql.session.connection import Connection
from seqql.session.options import OPTION_NAMES

MOST_OFFERED = 500
LOADING_SECONDS = 3.0
ARGUMENTS = {".help": TOPICS, ".format": FORMATS, ".timer": ("on", "off"), ".rows": ("all",)}
# Comments and closed quotes are passed over, so that the last group is the word or open quote being typed.
TYPED = re.compile(r"""(?s)(?:--[^\n]*\n|/\*.*?\*/|'(?:[^']|'')*+'|"[^"]*"|\w++(?!\Z)|[^'"\w])*+(.*)""")
TABLE = r"'(?:[^']|'')*'|\w+"
BRACKETS = r"""\((?:'[^']*'|"[^"]*"|[^()'"]|\([^()]*\))*+\)"""
SOURCE = re.compile(rf"(?i)\b(?:FROM|DESCRIBE)\s*(({TABLE}|{BRACKETS})\s*(?:{BRACKETS})?)")


class QueryCompleter(Completer):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        before = document.text_before_cursor
        if before.lstrip().startswith("."):
            command, space, typed = before.lstrip().partition(" ")
            if not space:
                return _offers(command, COMMANDS)
            return _offers(typed, _paths(typed) if command == ".read" else ARGUMENTS.get(command, ()))
        typed = TYPED.findall(before)[0]
        before = before.removesuffix(typed)
        statement = before.rpartition(";")[2] + document.text_after_cursor.partition(";")[0]
        return _offers(typed, self._candidates(before, typed, statement))

    def _candidates(self, before: str, typed: str, statement: str) -> Iterator[str]:
        wanted = expected_after(before)
        # A source that cannot be read has nothing to offer. Running the statement says why.
        with suppress(Error), warnings.catch_warnings(action="ignore"), self._connection.working() as (database, run):
            if wanted.names & {"table", "taxonomy", "granularity"}:
                yield from database.names()
            if "column" in wanted.names and (source := _source(statement, with_roles=False)):
                columns = database.columns(source.table) if isinstance(source.table, File | Name) else []
                yield from (name if name.isidentifier() else '"' + name.replace('"', '""') + '"' for name in columns)
            if "event" in wanted.names:
                source = _source(statement, with_roles=True)
                run.settings = replace(run.settings, timeout=LOADING_SECONDS)
                events = database.load(source, run).events.tolist() if source else database.event_names()
                yield from map(quoted_event, events)
        if "file" in wanted.names and typed.startswith("'"):
            for path in _paths(typed[1:].replace("''", "'")):
                yield "'" + path.replace("'", "''") + ("" if path.endswith(os.sep) else "'")
        if "option" in wanted.names:
            yield from OPTION_NAMES
        if not typed.startswith(("'", '"')):
            yield from wanted.keywords


def _offers(typed: str, candidates: Iterable[str]) -> list[Completion]:
    """A name that needs quotes is offered whether or not the quote was typed."""
    start = typed.lstrip("'\"").casefold()
    fitting = (name for name in candidates if name.lstrip("'\"").casefold().startswith(start))
    shown = dict.fromkeys(name for name in fitting if name == printable(name))
    return [Completion(name, -len(typed)) for name in islice(shown, MOST_OFFERED)]


def _source(statement: str, with_roles: bool) -> Source | None:
    found = SOURCE.search(statement)
    match found and statements(f"DESCRIBE {found[1 if with_roles else 2]}"):
        case [Describe(source)]:
            return source
    return None


def _paths(typed: str) -> list[str]:
    folder, start = os.path.split(typed)
    try:
        entries = list(os.scandir(os.path.expanduser(folder) or "."))
    except OSError:
        return []
    visible = (entry for entry in entries if start.startswith(".") or not entry.name.startswith("."))
    return sorted(os.path.join(folder, entry.name) + os.sep * entry.is_dir() for entry in visible)
