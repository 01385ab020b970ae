"""A cluster on this machine, which Ctrl-C at a terminal leaves to the client to end."""

from __future__ import annotations

import gc
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from distributed import LocalCluster

Outcome = TypeVar("Outcome")


@contextmanager
def local_cluster(workers: int, **options: Any) -> Iterator[LocalCluster]:
    """Worker processes of one thread each, which only this machine can reach."""
    owned = ExitStack()
    try:
        yield _undisturbed(lambda: owned.enter_context(_started(workers, options)))
    finally:
        _undisturbed(owned.close)
        gc.collect()  # this frees Dask's semaphores, which a process that ends abruptly would be said to leak


def _started(workers: int, options: dict[str, Any]) -> LocalCluster:
    from distributed import LocalCluster

    if sys.platform != "win32":  # Dask's threads and processes inherit the mask
        resource_tracker.ensure_running()  # to start it later would lift the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    # A new process would first run the user's script again, and workers need nothing from it.
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        return LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Dask's health page, which is always on
            silence_logs=logging.CRITICAL,
            **options,
        )
    finally:
        sys.modules["__main__"] = main


def _undisturbed(action: Callable[[], Outcome]) -> Outcome:
    """Ctrl-C takes effect afterwards, since Dask cannot close a cluster that is half started or half closed."""
    interruption = None
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(action)
        while not future.done():
            try:
                wait([future])
            except KeyboardInterrupt as pressed:
                interruption = pressed
    if interruption:
        raise interruption
    return future.result()
