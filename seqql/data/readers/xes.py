"""XES event logs: a row for each event, with its trace's attributes under `case:`."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, count, repeat
from xml.parsers import expat

import numpy as np

from seqql.data.engine import Engine
from seqql.data.readers.files import Input
from seqql.data.sql import cleaned, identifier, select_as
from seqql.data.tables import Table, distinct_names, reserve_cells
from seqql.language.sources import Name, Roles
from seqql.results.columns import Labels, Texts
from seqql.runtime import Run

CASE, ACTIVITY, TIMESTAMP = "case:concept:name", "concept:name", "time:timestamp"


def read_xes(engine: Engine, file: Input) -> Table:
    log = _Log(file)
    log.parse(engine.run)
    lines = log.lines
    reserve_cells(engine, len(lines), len(log.cells), file.title)
    columns = {f"c{index}": labels for index, labels in enumerate(log.columns())}
    names = map(identifier, distinct_names(list(log.cells)))
    with engine.viewing_columns(columns, len(lines)) as view:
        relation = engine.working_table(select_as(map(cleaned, columns), names, view))
    timed = TIMESTAMP in log.cells
    roles = Roles((Name(CASE),), Name(TIMESTAMP) if timed else None, not timed, event=(Name(ACTIVITY),))
    return Table(
        engine,
        relation,
        file.title,
        untyped=True,
        locate=lambda row: file.at(lines[row]),
        implied_roles=roles,
        warnings=log.warnings(),
    )


class _Log:
    """Each key's `cells` hold an event's number and the code of its value, then the next such pair, and so on."""

    def __init__(self, file: Input) -> None:
        self.file = file
        self.lines = array("q")
        self.cells = defaultdict(lambda: array("q"), {CASE: array("q"), ACTIVITY: array("q")})
        self._codes = defaultdict(count(1).__next__, {"": 0})
        self._path = [""]
        self._trace: dict[str, str] = {}
        self._trace_start = 0
        self._trace_names: Counter[str] = Counter()
        self._traces = self._empty_traces = 0
        # XML declares its own encoding, unless the role overrules it.
        self._parser = expat.ParserCreate("UTF-8" if file.encoding else None)
        self._parser.StartElementHandler = self._open
        self._parser.EndElementHandler = self._close
        self._parser.EntityDeclHandler = self._refuse_entity

    def parse(self, run: Run) -> None:
        try:
            for chunk in self.file.utf8() if self.file.encoding else self.file.chunks():
                self._parser.Parse(chunk)
                run.reserve(64 * (len(self.lines) + len(self._codes) + len(self._path)), f"reading {self.file.title}")
                run.check()
            self._parser.Parse(b"", True)
        except expat.ExpatError as error:
            reason = f"the XML is not well formed: {expat.ErrorString(error.code)}"
            raise self.file.fault(error.lineno, reason, "if the encoding is at fault, name it with ENCODING") from None
        except (LookupError, ValueError) as error:
            raise self.file.fault(1, f"the XML cannot be decoded: {error}", "name its encoding with ENCODING") from None

    def columns(self) -> Iterator[Labels]:
        values = Texts.of(self._codes)
        for pairs in map(np.array, self.cells.values()):
            codes = np.zeros(len(self.lines), np.int64)
            codes[pairs[::2]] = pairs[1::2]
            yield Labels(codes, values)

    def warnings(self) -> tuple[str, ...]:
        repeats = self._traces - len(self._trace_names)
        counts = {
            "repeat an earlier trace's name, and are kept apart as name#2, name#3, ...": repeats,
            "have no events, and are left out of every count": self._empty_traces,
        }
        return tuple(f"{count:,} of the traces of {self.file.title} {fact}" for fact, count in counts.items() if count)

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        parent = self._path[-1]
        if parent and "key" in attributes and "value" in attributes:
            if parent == "event":
                self.cells[attributes["key"]].extend((len(self.lines) - 1, self._codes[attributes["value"]]))
            elif parent == "trace":
                self._trace["case:" + attributes["key"]] = attributes["value"]
            self._path.append("attribute")
            return
        tag, line = tag.rpartition(":")[2], self._parser.CurrentLineNumber
        if not parent and tag != "log":
            raise self.file.fault(line, f"an XES file starts with <log>, not <{tag}>")
        if tag == "event" and (parent == "trace" or len(self._path) == 2):
            self.lines.append(line)
        elif tag == "trace" and len(self._path) == 2:
            self._trace, self._trace_start = {}, len(self.lines)
        elif tag in ("trace", "event"):
            raise self.file.fault(line, f"<{tag}> cannot stand inside <{parent}>")
        self._path.append(tag or "unnamed")

    def _close(self, _tag: str) -> None:
        if self._path.pop() != "trace":
            return
        self._traces += 1
        name = self._trace.get(CASE, "").strip() or f"#{self._traces}"
        self._trace_names[name] += 1
        self._trace[CASE] = name if self._trace_names[name] == 1 else f"{name}#{self._trace_names[name]}"
        self._empty_traces += len(self.lines) == self._trace_start
        for key, value in self._trace.items():
            events = range(self._trace_start, len(self.lines))
            self.cells[key].extend(chain.from_iterable(zip(events, repeat(self._codes[value]))))

    def _refuse_entity(self, *_declaration: object) -> None:
        raise self.file.fault(self._parser.CurrentLineNumber, "an XES file cannot declare XML entities")
