"""Where a run keeps its files, and how it measures.

Anything heavy runs in a process of its own, because a child's peak memory starts from its parent's.
"""

import multiprocessing
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import seqql

SEQQL = Path(sys.executable).with_name("seqql")
MAXRSS_PER_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10


@dataclass(frozen=True)
class Bench:
    """`cache` keeps the peers and generated logs between runs. `only` is text that a workload's query must hold."""

    data: Path
    cache: Path
    scratch: Path
    only: str
    chart: Path | None


class Timed(NamedTuple):
    seconds: float
    value: object = None
    megabytes: float | None = None


def check(is_right, complaint):
    if not is_right:
        sys.exit(f"wrong answer: {complaint}")


def best_of(repeats, action):
    """The shortest time that a call takes, and its last value."""
    times = []
    for _ in range(repeats):
        value = None  # so that two answers are never held at once
        began = time.perf_counter()
        value = action()
        times.append(time.perf_counter() - began)
    return Timed(min(times), value)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MAXRSS_PER_MEGABYTE


def isolated(function, *arguments, **options):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **options).result()


def whole_process(bench, command, *, status=0, folder=None, environment=None):
    """Runs a command. The value is the file that holds its output."""
    output, errors = bench.scratch / "stdout", bench.scratch / "stderr"
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with output.open("wb") as stdout, errors.open("wb") as stderr:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=stdout,
            stderr=stderr,
            cwd=folder or bench.scratch,
            env=variables | (environment or {}),
        )
        _, ending, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(ending)
    if process.returncode != status:
        sys.exit(f"{process.args} ended with status {process.returncode}:\n{errors.read_text()[-2000:]}")
    return Timed(seconds, output, usage.ru_maxrss / MAXRSS_PER_MEGABYTE)


class Totals(NamedTuple):
    """Sums that stand for a whole answer. A peer leaves None in those that it cannot give."""

    patterns: int
    support_sum: int | None = None
    support_times_length_sum: int | None = None

    def agrees_with(self, other):
        return all(None in pair or pair[0] == pair[1] for pair in zip(self, other, strict=True))


def totals(result, shortest=1):
    if "length" not in result.columns:
        return Totals(len(result), sum(result["support"]))
    rows = [row for row in zip(result["support"], result["length"], strict=True) if row[1] >= shortest]
    return Totals(len(rows), sum(support for support, _ in rows), sum(support * length for support, length in rows))


def from_file(script, repeats=3, threads=2, summary=totals):
    """A warm process's time from file to ordered result. Each run has a new connection, so none reuses a load."""

    def run():
        with seqql.connect(threads=threads) as connection:
            return connection.execute(script)

    run()
    seconds, result, _ = best_of(repeats, run)
    megabytes = peak_megabytes()
    return Timed(seconds, summary(result), megabytes)


def on_loaded(setup, queries, repeats=3, summary=totals):
    """The time of each query once its source is loaded and its kernels are compiled."""
    timings = []
    with seqql.connect(threads=2) as connection:
        connection.execute(setup)
        for query in queries:
            connection.execute(query)
            seconds, result, _ = best_of(repeats, lambda query=query: connection.execute(query))
            timings.append(Timed(seconds, summary(result)))
    return timings
