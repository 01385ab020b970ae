"""What one running statement may use, and how it is watched and stopped."""

from __future__ import annotations

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from seqql.errors import Cancelled, LimitError, QueryWarning

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
POLL_SECONDS = 0.05
COMPILING = "compiling"


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _most_of_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2 if hasattr(os, "sysconf") else sys.maxsize


@dataclass(frozen=True)
class Settings:
    """The options of `SET`. `memory_limit` is in bytes (None is half of the machine's) and `timeout` in seconds."""

    threads: int = field(default_factory=available_cores)
    max_patterns: int = 20_000_000
    memory_limit: int | None = None
    timeout: float | None = None


@dataclass
class Run:
    """One statement at work. Kernels poll `stop[0]` and return early when it is set."""

    settings: Settings = field(default_factory=Settings)
    on_progress: Callable[[str, float], None] | None = None
    stop: NDArray[np.int64] = field(default_factory=lambda: np.zeros(1, np.int64))
    began: float = field(default_factory=time.monotonic)
    kernels_compiling: set[Future[Any]] = field(default_factory=set)

    def warn(self, message: str) -> None:
        warnings.warn(message, QueryWarning, stacklevel=2)

    def cancel(self) -> None:
        self.stop[0] = 1

    def check(self) -> None:
        """Raise if the statement is out of time or was cancelled."""
        timeout = self.settings.timeout
        if timeout is not None and time.monotonic() - self.began > timeout:
            hint = "tighter limits in WHERE or HAVING make a search shorter"
            if self.kernels_compiling:
                hint = "it was still compiling its search: run `seqql compile` once, which does that ahead of time"
            raise LimitError(f"the query passed its timeout of {timeout:g} seconds", hint=hint)
        if self.stop[0]:
            raise Cancelled("the query was cancelled")

    def reserve(self, size: int, purpose: str, hint: str | None = None) -> None:
        """Refuse to go on if `purpose` needs more bytes than `memory_limit` allows."""
        limit = self.settings.memory_limit or _most_of_memory()
        if size > limit:
            raise LimitError(f"{purpose} needs more than memory_limit ({limit:,} bytes)", hint=hint)

    def map(
        self,
        work: Callable[[Task], Outcome],
        tasks: Sequence[Task],
        stage: str,
        share_done: Callable[[], float] | None = None,
    ) -> list[Outcome]:
        """Do the tasks on worker threads, so that this thread stays free for Ctrl-C, time-outs and progress."""
        silent = replace(self, on_progress=None)
        with ThreadPoolExecutor(self.settings.threads, initializer=_running.set, initargs=(silent,)) as pool:
            try:
                futures = [pool.submit(work, task) for task in tasks]
                while True:
                    done, pending = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
                    self.check()
                    for future in done:
                        future.result()
                    if not pending:
                        return [future.result() for future in futures]
                    self._report(stage, share_done() if share_done else len(done) / len(futures))
            except BaseException:
                self.cancel()
                pool.shutdown(cancel_futures=True)
                raise

    def wait_for_kernel(self, kernel: Future[Outcome], is_compiling: Callable[[], bool]) -> Outcome:
        while wait([kernel], POLL_SECONDS).not_done:
            if is_compiling():
                self.kernels_compiling.add(kernel)
                self._report(COMPILING, 0.0)
            self.check()
        self.kernels_compiling.discard(kernel)
        return kernel.result()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Be this thread's `running()`."""
        outer = _running.set(self)
        try:
            yield
        finally:
            _running.reset(outer)

    def _report(self, stage: str, share: float) -> None:
        if self.on_progress:
            self.on_progress(*((COMPILING, 0.0) if self.kernels_compiling else (stage, share)))


_running: ContextVar[Run] = ContextVar("running")


def running() -> Run:
    """The run that this thread works for. It is for code that cannot be handed one, as numba's compiler cannot."""
    return _running.get(None) or Run()
