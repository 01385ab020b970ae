"""A Dask cluster, as one connection uses it. Dask schedules, moves and recovers; this starts tasks and watches them."""

from __future__ import annotations

import contextlib
import math
import os
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakSet

from seqql.cluster.local import local_cluster
from seqql.errors import Cancelled, Error, LimitError
from seqql.extras import require
from seqql.runtime import POLL_SECONDS, Run, Settings

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 3
ENDED = ("finished", "error", "cancelled")


class Capacity(NamedTuple):
    workers: int
    threads: int
    bytes_per_thread: float  # on the worker that has the least


class Workers:
    """`cluster` is a scheduler's address, "local" for `local_workers` processes here, or a client that stays open."""

    def __init__(self, cluster: str | Client, local_workers: int) -> None:
        distributed = require("distributed", "a cluster", "'dask[distributed]'")
        self.rounds = 0
        self.kept: tuple[object, Any] = None, None  # the last source that the workers loaded, under its key
        self._started: WeakSet[Future] = WeakSet()
        with contextlib.ExitStack() as owned:
            if cluster == "local":
                cluster = owned.enter_context(local_cluster(local_workers)).scheduler_address
            if isinstance(cluster, str):
                try:
                    cluster = distributed.Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
                except (OSError, ValueError, TypeError):
                    hint = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786, or local"
                    raise Error(f"cannot reach a Dask scheduler at {cluster}", hint=hint) from None
                owned.callback(cluster.close)
            elif not isinstance(cluster, distributed.Client):
                raise Error(f'cluster must be an address, "local" or a Dask client, not a {type(cluster).__name__}')
            self._client: Client = cluster
            self._owned = owned.pop_all()

    def close(self) -> None:
        self.kept = None, None
        self._owned.close()

    def muster(self) -> Capacity:
        """What the workers can do, once each is known to have this version of seqql."""
        if self._client.status != "running":
            raise _lost()
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise Error("the cluster has no workers", hint="start some with `dask worker ADDRESS`") from None
        ours = version("seqql")
        for address, theirs in self.ask_each(version, "seqql").items():
            if theirs != ours:
                has = "no seqql" if isinstance(theirs, Exception) else f"seqql {theirs}"
                hint = f"install seqql {ours} on every worker, and restart it"
                raise Error(f"the worker at {address} has {has}, and this is seqql {ours}", hint=hint)
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        memory = min(((each["memory_limit"] or math.inf) / each["nthreads"] for each in workers), default=math.inf)
        return Capacity(len(workers), max(1, sum(each["nthreads"] for each in workers)), memory)

    def ask_each(self, function: Callable[..., Any], *arguments: object) -> dict[str, Any]:
        """By address, what a quick call returns or raises on each worker. One that has just died is left out."""
        from distributed.comm import CommClosedError

        try:
            answers = self._client.run(function, *arguments, on_error="return")
        except OSError:
            raise _lost() from None
        return {address: answer for address, answer in answers.items() if not isinstance(answer, CommClosedError)}

    def start(self, run: Run, function: Callable[..., Any], *inputs: Future, **given: object) -> Future:
        """Have a worker call `function(run, *inputs, **given)`, with a run of its own and the inputs' values."""
        # The scheduler keeps `given`, which it could not do with scattered data, so any task can be done again.
        task = partial(_watched, partial(function, **given), replace(run.settings, threads=1, timeout=None))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # Dask may withdraw a task and then want it again while it recovers, and so finds it stopped.
            future = self._client.submit(task, *inputs, key=f"{function.__name__}-{os.urandom(8).hex()}", retries=1)
        self._started.add(future)
        return future

    def start_each(
        self, run: Run, function: Callable[..., Any], inputs: Sequence[Future], **given: object
    ) -> list[Future]:
        return [self.start(run, function, each, **given) for each in inputs]

    def gather(
        self, run: Run, futures: Sequence[Future], stage: str, inspect: Callable[[Any], object] = id
    ) -> list[Any]:
        """One round. This thread stays free for Ctrl-C, time-outs and progress, and can `inspect` each early answer."""
        from distributed import KilledWorker

        self.rounds += bool(futures)
        answers: dict[Future, Any] = {}
        pause = POLL_SECONDS / 50
        try:
            while len(answers) < len(futures):
                time.sleep(pause := min(1.1 * pause, POLL_SECONDS))
                run.check()
                ready = [future for future in futures if future not in answers and future.status in ENDED]
                for future, answer in zip(ready, self._client.gather(ready), strict=True):
                    inspect(answer)
                    answers[future] = answer
                if run.on_progress:
                    run.on_progress(stage, len(answers) / len(futures))
            return [answers[future] for future in futures]
        except KilledWorker:
            hint = "give the workers more memory, raise the support in HAVING, or bound length, gap or span in WHERE"
            raise LimitError(f"every worker that tried one task of {stage} died", hint=hint) from None
        except (CancelledError, ConnectionError):
            raise _lost() from None
        except (Error, KeyboardInterrupt):
            futures = list(self._started)  # the statement is over, but its traceback may hold on to its tasks
            raise
        finally:
            if self._client.status == "running" and (unfinished := [each for each in futures if not each.done()]):
                self._client.cancel(unfinished)


@dataclass
class TaskRun(Run):
    """It stops when nobody wants its task any more, and keeps its warnings for the client to give."""

    is_withdrawn: Callable[[], bool] = bool
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def check(self) -> None:
        if self.is_withdrawn():
            raise Cancelled("the cluster withdrew the task")
        super().check()


def _watched(function: Callable[..., Any], settings: Settings, *inputs: object) -> Any:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return function(TaskRun(settings, is_withdrawn=lambda: task.state == "cancelled"), *inputs)


def _lost() -> Error:
    return Error("the connection to the cluster's scheduler is lost")
