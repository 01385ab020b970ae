"""A loaded source: its sequences, and what their codes and ticks stand for."""

from __future__ import annotations

import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from seqql.data.rows import Rows
from seqql.data.sequences import Sequences
from seqql.data.timeline import Timeline
from seqql.data.zones import Ticks
from seqql.language.names import event_order, quoted_event
from seqql.results.columns import Texts


class Lost(NamedTuple):
    """The rows that belong to no sequence, and the roles that some of them leave empty."""

    rows: int = 0
    roles: frozenset[str] = frozenset()

    def warnings(self, title: str) -> tuple[str, ...]:
        causes = " or ".join(role for role in ("object", "time", "event") if role in self.roles)
        subject = f"{self.rows:,} rows of {title} have" if self.rows > 1 else f"1 row of {title} has"
        verb = "belong" if self.rows > 1 else "belongs"
        return (f"{subject} an empty {causes} and {verb} to no sequence",) if self.rows else ()


@dataclass(eq=False)
class Log:
    """`tie_broken` says that `THEN` was given, so that neighbouring steps may have the same time."""

    sequences: Sequences
    events: Texts
    name_objects: Callable[[], Texts]
    find_rows: Callable[[], Rows]
    timeline: Timeline = field(default_factory=Timeline)
    tie_broken: bool = False
    warnings: tuple[str, ...] = ()
    lost: Lost = field(default_factory=Lost)
    ends: Ticks | None = None  # if this is only a part of the data, the first and last times of the whole
    derived: dict[Any, Any] = field(default_factory=dict, init=False)  # a cache for anyone

    @cached_property
    def objects(self) -> Texts:
        return self.name_objects()

    @cached_property
    def rows(self) -> Rows:
        return self.find_rows()

    @cached_property
    def printed_events(self) -> Texts:
        """The events as a pattern spells them."""
        if self.events.data.tobytes().isdigit():
            return self.events
        return Texts.of(map(quoted_event, self.events.tolist()))

    def event_code(self, name: str) -> int | None:
        # Text files are read with their accents composed, however the query spells them.
        for spelling in (name, unicodedata.normalize("NFC", name)):
            code = bisect_left(self.events, event_order(spelling), key=event_order)
            if code < len(self.events) and self.events[code] == spelling:
                return code
        return None
