"""Signs of life during long work."""

from __future__ import annotations

import sys
import threading

from seqql.cli.messages import say
from seqql.runtime import COMPILING

COMPILE_NOTICE = "compiling the search for this machine: it takes a few seconds, and later runs reuse it"
QUIET_SECONDS = 0.5


class Progress:
    """A bar on stderr, if that is a terminal, for a statement that takes more than a moment."""

    def __init__(self) -> None:
        self._stage = "working"
        self._share: float | None = None
        self._finished = threading.Event()
        self._painter: threading.Thread | None = None
        self._has_told_of_compiling = False

    def update(self, stage: str, share: float) -> None:
        self._stage, self._share = stage, None if stage == COMPILING else share
        if stage == COMPILING and not self._has_told_of_compiling:
            self._has_told_of_compiling = True
            say(COMPILE_NOTICE)

    def __enter__(self) -> None:
        if sys.stderr.isatty():
            self._stage, self._share = "working", None
            self._finished.clear()
            self._painter = threading.Thread(target=self._paint, daemon=True)
            self._painter.start()

    def __exit__(self, *fault: object) -> None:
        self._finished.set()
        if self._painter:
            self._painter.join()

    def _paint(self) -> None:
        if self._finished.wait(QUIET_SECONDS):
            return
        from rich import progress
        from rich.console import Console

        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
        )
        with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(self._stage, total=None)
            while not self._finished.wait(0.1):
                bar.tasks[0].total = None if self._share is None else 1.0
                bar.update(task, description=self._stage, completed=min(self._share or 0, 0.999))
