"""Cutting endless CSV or JSON Lines into batches. A batch stays text, so that it is read as a file would be."""

from __future__ import annotations

import csv
import json
import queue
import threading
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from seqql.cli.messages import say
from seqql.data.dates import NANOSECONDS, SPREADSHEET, SPREADSHEET_DAY_OF_EPOCH
from seqql.data.readers.layout import DELIMITERS
from seqql.errors import Error, QueryError
from seqql.language.sources import Name, Roles

EPOCH, A_MONDAY = datetime(1970, 1, 1), datetime(2001, 1, 1)
RECORDS_READ_AHEAD = 10_000


class Record(NamedTuple):
    """`cells` is by column in lower case, and is empty if the record is malformed."""

    text: str
    first_line: int
    last_line: int
    cells: dict[str, str]

    @property
    def checksum(self) -> str:
        return f"{zlib.crc32(self.text.strip().encode(errors='surrogateescape')):08x}"


class Records:
    """The rows of the input, after `header`. A blank line goes with the row that follows it."""

    def __init__(self, lines: Iterable[str], roles: Roles) -> None:
        self._lines = iter(lines)
        self._unclaimed: list[str] = []
        self._line_count = 0
        first = next((line for line in self._read() if self._line_count > (roles.skip or 0) and line.strip()), "")
        self.format = roles.format or ("jsonl" if first.lstrip("\ufeff \t").startswith("{") else "csv")
        if self.format not in ("csv", "tsv", "jsonl"):
            raise QueryError(f"seqql stream reads csv, tsv or jsonl, and not {self.format}")
        lines = chain([first.removeprefix("\ufeff")], self._read())
        self.header = Record("", 0, 0, {})
        if self.format == "jsonl":
            self._rows = (_json_cells(line) for line in lines if line.strip())
        else:
            rows = _csv_rows(lines, (roles.delimiter or max(DELIMITERS, key=first.count)).replace("\\t", "\t")[:1])
            columns = [cell.strip().casefold() for cell in next(rows, [])]
            self.header = self._claim({})
            self._rows = (dict(zip(columns, row, strict=False)) for row in rows)

    def __iter__(self) -> Iterator[Record]:
        return map(self._claim, self._rows)

    def _read(self) -> Iterator[str]:
        for line in self._lines:
            self._unclaimed.append(line)
            self._line_count += 1
            yield line

    def _claim(self, cells: dict[str, str]) -> Record:
        lines, self._unclaimed = self._unclaimed, []
        return Record("".join(lines), self._line_count - len(lines) + 1, self._line_count, cells)


def _csv_rows(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=delimiter or ",", skipinitialspace=True)
    while True:
        try:
            yield from filter(None, reader)
            return
        except csv.Error:  # a quote that never closes; the batch's reader will name the line
            yield []


def _json_cells(line: str) -> dict[str, str]:
    try:
        record = json.loads(line, parse_int=str, parse_float=str)
        return {key.strip().casefold(): str(value) for key, value in record.items() if value is not None}
    except (ValueError, AttributeError, RecursionError):
        return {}


@dataclass
class Cutter:
    """A batch ends at whichever limit comes first. `every` is on the rows' own times, and `wait` is in real seconds."""

    roles: Roles
    rows: int | None = None
    objects: int | None = None
    every: Fraction | timedelta | None = None
    wait: float | None = None
    _has_warned: bool = field(default=False, init=False)

    def batches(self, records: Iterable[Record]) -> Iterator[list[Record]]:
        batch: list[Record] = []
        objects: set[tuple[str, ...]] = set()
        latest: int | None = None

        def cut() -> list[Record]:
            whole = batch.copy()
            batch.clear()
            objects.clear()
            return whole

        for record in records if self.wait is None else _with_alarms(records, self.wait, batch):
            owner, period = self._object(record), self._period(record)
            is_crowded = len(objects) == self.objects and owner not in objects
            is_later = period is not None and latest is not None and period > latest
            if batch and (record is None or is_crowded or is_later):
                yield cut()
            if record is None:
                continue
            batch.append(record)
            objects.add(owner)
            latest = period if latest is None or is_later else latest
            if len(batch) == self.rows:
                yield cut()
        if batch:
            yield batch

    def _object(self, record: Record | None) -> tuple[str, ...]:
        if record is None or self.objects is None:
            return ()
        return tuple(_cell(record, name) for name in self.roles.object or (Name("object"),))

    def _period(self, record: Record | None) -> int | None:
        """Periods are counted from 0, or from a Monday's midnight on the clock that the row is written in."""
        if record is None or self.every is None:
            return None
        text, written_as = _cell(record, self.roles.time or Name("time")), self.roles.time_format
        try:
            if isinstance(self.every, Fraction):
                return _number(text) // self.every
            return (_wall_clock(text, written_as) - A_MONDAY) // self.every
        except (ValueError, OverflowError, OSError):
            if not self._has_warned:
                self._has_warned = True
                wanted = "a number" if isinstance(self.every, Fraction) else "ISO 8601, or in TIME's FORMAT"
                say(f"warning: the time on line {record.last_line} is not {wanted}, so --every cannot cut there")
            return None


def _number(text: str) -> Fraction:
    return Fraction(int(text) if text.isdecimal() else repr(float(text.replace(",", "."))))


def _wall_clock(text: str, written_as: str | None) -> datetime:
    if written_as in NANOSECONDS:
        return EPOCH + timedelta(microseconds=_number(text) * NANOSECONDS[written_as] // 1000)
    if written_as == SPREADSHEET:
        return EPOCH + timedelta(days=float(text) - SPREADSHEET_DAY_OF_EPOCH)
    return (datetime.strptime(text, written_as) if written_as else datetime.fromisoformat(text)).replace(tzinfo=None)


def _cell(record: Record, column: Name) -> str:
    return record.cells.get(column.text.casefold(), "").strip()


def _with_alarms(records: Iterable[Record], seconds: float, batch: list[Record]) -> Iterator[Record | None]:
    """The records, and None whenever the first of the growing batch has waited long enough."""
    arrived: queue.Queue[Record | Exception | None] = queue.Queue(RECORDS_READ_AHEAD)

    def read() -> None:
        try:
            for record in records:
                arrived.put(record)
            arrived.put(None)
        except (OSError, UnicodeError, Error) as fault:
            arrived.put(fault)

    threading.Thread(target=read, daemon=True).start()
    deadline = 0.0
    while True:
        if len(batch) == 1:
            deadline = time.monotonic() + seconds
        try:
            if batch and time.monotonic() >= deadline:
                raise queue.Empty
            record = arrived.get(timeout=max(0, deadline - time.monotonic()) if batch else None)
        except queue.Empty:
            yield None
            continue
        if isinstance(record, Exception):
            raise record
        if record is None:
            return
        yield record
