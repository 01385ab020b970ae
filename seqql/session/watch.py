"""Stops a statement that is cancelled or out of time, wherever it is working."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from seqql.errors import LimitError
from seqql.runtime import POLL_SECONDS, Run


@contextmanager
def watched(run: Run, cancelled: threading.Event, interrupt: Callable[[], None]) -> Iterator[None]:
    """Kernels poll the run's flag. DuckDB does not, so `interrupt` is called until the statement ends."""
    finished = threading.Event()

    def must_stop() -> bool:
        timeout = run.settings.timeout
        if cancelled.is_set() or (timeout is not None and time.monotonic() - run.began > timeout):
            run.cancel()
            return True
        return False

    def watch() -> None:
        while not finished.wait(POLL_SECONDS):
            if must_stop():
                interrupt()

    watcher = threading.Thread(target=watch, name="seqql watcher", daemon=True)
    watcher.start()
    try:
        must_stop()
        run.check()
        yield
    except MemoryError:
        raise LimitError("the query ran out of memory", hint="raise the support, or bound length or span") from None
    except Exception as fault:
        if _caused_by_ctrl_c(fault):
            raise KeyboardInterrupt from None
        if must_stop():
            run.check()  # whatever the interruption broke, the caller is told why it came
        raise
    finally:
        finished.set()
        watcher.join()


def _caused_by_ctrl_c(fault: BaseException | None) -> bool:
    """DuckDB reports Ctrl-C as an error of its own."""
    while fault is not None and not isinstance(fault, KeyboardInterrupt):
        fault = fault.__cause__ or fault.__context__
    return fault is not None
