"""Tilted-time windows: the older a batch is, the wider the window that holds it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from seqql.language.statements import CreateStream
from seqql.stream.kept import Kept
from seqql.stream.summary import Summary
from seqql.stream.times import TimeRange


@dataclass(frozen=True)
class Window:
    """Each of its objects is either counted in the summary or kept whole."""

    first_batch: int
    last_batch: int
    level: int
    times: TimeRange | None
    summary: Summary | None
    kept: Kept | None

    @property
    def objects(self) -> int:
        return sum(part.objects for part in (self.summary, self.kept) if part)

    @property
    def bytes(self) -> int:
        return sum(part.bytes for part in (self.summary, self.kept) if part)


def tilted(
    windows: Sequence[Window], definition: CreateStream, merged: Callable[[Sequence[Window]], Window]
) -> list[Window]:
    """After a new window, the oldest of each level that overflows become one of the next. The oldest come first."""
    windows = list(windows)
    for level in count():
        most, group = _capacity(definition, level)
        members = [index for index, window in enumerate(windows) if window.level == level]
        if len(members) <= most:
            break
        oldest = slice(members[0], members[group - 1] + 1)
        windows[oldest] = [merged(windows[oldest])]
    return windows


def _capacity(definition: CreateStream, level: int) -> tuple[int, int]:
    """How many windows a level may hold, and how many of them make one of the next."""
    if level < len(definition.tilt):
        return definition.tilt[level], definition.tilt[level]
    return definition.windows_per_level + (level == 0), 2  # as in SPEED, the newest batch stands apart
