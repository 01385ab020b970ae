"""Signs of life during long work."""

from __future__ import annotations

import sys
import threading
from contextlib import AbstractContextManager, nullcontext

from seqql.cli.messages import say
from seqql.language.query import Dependencies, Query
from seqql.language.statements import Insert, Statement

QUIET_SECONDS = 0.5


class Progress:
    """A bar on stderr, if that is a terminal, for a statement that takes more than a moment."""

    def __init__(self) -> None:
        self._stage = "working"
        self._share: float | None = None
        self._finished = threading.Event()
        self._painter: threading.Thread | None = None

    def update(self, stage: str, share: float) -> None:
        self._stage, self._share = stage, share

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
                if self._share is not None:
                    bar.update(task, description=self._stage, total=1.0, completed=min(self._share, 0.999))


class CompileNotice:
    """Says, once, that numba is compiling a kernel that it found in no cache."""

    def __init__(self) -> None:
        self._is_given = False

    def during(self, statement: Statement) -> AbstractContextManager[object]:
        if not isinstance(getattr(statement, "body", statement), Query | Dependencies | Insert):
            return nullcontext()  # other statements need no numba, which is slow to import
        from numba.core import event

        give = self._give

        class Listener(event.Listener):
            def on_start(self, compiling: event.Event) -> None:
                give()

            def on_end(self, compiling: event.Event) -> None:
                pass

        return event.install_listener("numba:compile", Listener())

    def _give(self) -> None:
        if not self._is_given:
            self._is_given = True
            say("compiling the search for this machine: it takes a few seconds, and later runs reuse it")
