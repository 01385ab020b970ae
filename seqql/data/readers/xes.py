"""XES event logs: a row for each event, with its trace's attributes under `case:`."""

from __future__ import annotations

import unicodedata
from collections import Counter
from xml.parsers import expat

from seqql.data.engine import Engine
from seqql.data.readers.files import Input
from seqql.data.tables import Table, copy_cells
from seqql.language.sources import Name, Roles

CASE, ACTIVITY, TIMESTAMP = "case:concept:name", "concept:name", "time:timestamp"


def read_xes(engine: Engine, file: Input) -> Table:
    log = _Log(file)
    log.parse()
    names = dict.fromkeys([CASE, ACTIVITY, *(key for event in log.events for key in event)])
    relation = copy_cells(engine, {name: [event.get(name, "") for event in log.events] for name in names})
    timed = TIMESTAMP in names
    roles = Roles((Name(CASE),), Name(TIMESTAMP) if timed else None, not timed, event=(Name(ACTIVITY),))
    lines = log.lines
    return Table(
        engine,
        relation,
        file.title,
        True,
        locate=lambda row: file.at(lines[row]),
        implied_roles=roles,
        warnings=log.warnings(),
    )


class _Log:
    def __init__(self, file: Input) -> None:
        self.file = file
        self.events: list[dict[str, str]] = []
        self.lines: list[int] = []
        self._path: list[str] = []
        self._trace: dict[str, str] = {}
        self._trace_start = 0
        self._trace_names: Counter[str] = Counter()
        self._empty_traces = 0
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._open
        self._parser.EndElementHandler = self._close
        self._parser.EntityDeclHandler = self._refuse_entity

    def parse(self) -> None:
        # XML declares its own encoding, unless the role overrules it.
        content = self.file.read_text() if self.file.encoding else self.file.read_bytes()
        try:
            self._parser.Parse(content, True)
        except expat.ExpatError as error:
            reason = f"the XML is not well formed: {expat.ErrorString(error.code)}"
            raise self.file.fault(error.lineno, reason, "if the encoding is at fault, name it with ENCODING") from None
        except (LookupError, ValueError) as error:
            raise self.file.fault(1, f"the XML cannot be decoded: {error}", "name its encoding with ENCODING") from None

    def warnings(self) -> tuple[str, ...]:
        repeats = self._trace_names.total() - len(self._trace_names)
        counts = {
            "repeat an earlier trace's name, and are kept apart as name#2, name#3, ...": repeats,
            "have no events, and are left out of every count": self._empty_traces,
        }
        return tuple(f"{count:,} of the traces of {self.file.title} {fact}" for fact, count in counts.items() if count)

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        tag, line = tag.rpartition(":")[2], self._parser.CurrentLineNumber
        if not self._path and tag != "log":
            raise self.file.fault(line, f"an XES file starts with <log>, not <{tag}>")
        if tag == "trace" and self._path == ["log"]:
            self._trace, self._trace_start = {}, len(self.events)
        elif tag == "event" and self._path in (["log"], ["log", "trace"]):
            self.events.append({})
            self.lines.append(line)
        elif tag in ("trace", "event"):
            raise self.file.fault(line, f"<{tag}> cannot stand inside <{self._path[-1]}>")
        elif "key" in attributes and "value" in attributes:
            value = unicodedata.normalize("NFC", attributes["value"])
            if self._path[-1] == "event":
                self.events[-1][attributes["key"]] = value
            elif self._path[-1] == "trace":
                self._trace["case:" + attributes["key"]] = value
        self._path.append(tag)

    def _close(self, _tag: str) -> None:
        if self._path.pop() != "trace":
            return
        name = self._trace.get(CASE, "").strip() or f"#{self._trace_names.total() + 1}"
        self._trace_names[name] += 1
        self._trace[CASE] = name if self._trace_names[name] == 1 else f"{name}#{self._trace_names[name]}"
        self._empty_traces += len(self.events) == self._trace_start
        for event in self.events[self._trace_start :]:
            event |= self._trace

    def _refuse_entity(self, *_declaration: object) -> None:
        raise self.file.fault(self._parser.CurrentLineNumber, "an XES file cannot declare XML entities")
