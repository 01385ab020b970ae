"""The 20 published workloads, against the fastest peers that answer each correctly."""

import contextlib
import json
import re
from itertools import product
from statistics import geometric_mean
from typing import NamedTuple

import seqql
from tests.benchmarks.bench import SEQQL, Timed, Totals, best_of, check, from_file, isolated, totals, whole_process
from tests.benchmarks.chart import draw_speedups
from tests.benchmarks.peers import PeerRun, Task, run_peer
from tests.benchmarks.report import figure, megabytes_text, memory, print_figures, print_table, seconds_text

STRATEGIES = ("prefixspan", "cspade", "gsp", "spirit_r", "winepi", "minepi", "tag")


class Workload(NamedTuple):
    label: str
    query: str
    totals: Totals
    task: Task
    peers: list


def workloads(bench):
    for line in (bench.data / "workloads.jsonl").read_text().splitlines():
        entry = json.loads(line)
        if bench.only in entry["query"]:
            task = Task.of(entry["query"], bench.data)
            yield Workload(
                label_of(entry["query"], task),
                entry["query"].replace(task.path.name, str(task.path).replace("'", "''")),
                Totals(*(entry.get(name) for name in Totals._fields)),
                task,
                contenders(entry["fastest_correct_peers_seconds"]),
            )


def label_of(query, task):
    kinds = re.findall(r"CLOSED|MAXIMAL|(?:gap|span) .= \d+", query)
    threshold = f"top {task.top}" if task.top else f"support {task.support}"
    return ", ".join([task.path.stem, threshold, *map(str.lower, kinds)])


def contenders(listed_seconds):
    """The peer that is listed as fastest, and the runner-up if it is close and quick to try."""
    best, *rest = sorted(listed_seconds, key=listed_seconds.get)
    return [best, *(name for name in rest[:1] if listed_seconds[name] < min(1.5 * listed_seconds[best], 6))]


class Outcome(NamedTuple):
    label: str
    peer_name: str
    peer: PeerRun
    two_threads: Timed
    one_thread: Timed
    process: Timed

    @property
    def speedup(self):
        return self.peer.seconds / self.two_threads.seconds

    @property
    def thread_gain(self):
        return self.one_thread.seconds / self.two_threads.seconds

    @property
    def process_speedup(self):
        return self.peer.process_seconds / self.process.seconds

    @property
    def megabytes(self):
        return max(self.two_threads.megabytes, self.process.megabytes)


def totals_by_shortest(result):
    return {shortest: totals(result, shortest) for shortest in (1, 2)}


def on_two_threads_and_one(query):
    return [from_file(query, repeats, threads, totals_by_shortest) for repeats, threads in ((3, 2), (2, 1))]


def measure(bench, workload):
    two, one = isolated(on_two_threads_and_one, workload.query)
    for ours in (two, one):
        check(ours.value[1].agrees_with(workload.totals), f"{workload.label}: {ours.value[1]}, not {workload.totals}")
    process = whole_process(bench, [SEQQL, "run", "--threads", 2, "--format", "csv", "-c", workload.query])
    with process.value.open() as lines:
        check(sum(1 for _ in lines) == workload.totals.patterns + 1, f"{workload.label}: the CSV has other rows")
    runs = {name: run_peer(bench, name, workload.task) for name in workload.peers}
    for name, run in runs.items():
        check(run.totals.agrees_with(two.value[run.shortest]), f"{workload.label}: {name} gives {run.totals}")
    fastest = min(runs, key=lambda name: runs[name].seconds)
    return Outcome(workload.label, fastest, runs[fastest], two, one, process)


COLUMNS = {
    "Workload": lambda outcome: outcome.label,
    "Fastest peer": lambda outcome: outcome.peer_name,
    "Peer": lambda outcome: seconds_text(outcome.peer.seconds),
    "seqql": lambda outcome: seconds_text(outcome.two_threads.seconds),
    "Speed": lambda outcome: f"**{outcome.speedup:.1f}x**",
    "One thread": lambda outcome: seconds_text(outcome.one_thread.seconds),
    "Two against one": lambda outcome: f"{outcome.thread_gain:.2f}x",
    "Peer's process": lambda outcome: seconds_text(outcome.peer.process_seconds),
    "Process to CSV": lambda outcome: f"{seconds_text(outcome.process.seconds)} ({outcome.process_speedup:.1f}x)",
    "Peer's memory": lambda outcome: megabytes_text(outcome.peer.megabytes),
    "Memory": lambda outcome: megabytes_text(outcome.megabytes),
}


def summary(outcomes):
    def least(what, ratios, goal):
        return [figure(what, f"least of {len(ratios)}", min(ratios), ">=", goal)] if ratios else []

    def mean(what, ratios, goal):
        return [figure(what, f"geometric mean of {len(ratios)}", geometric_mean(ratios), ">=", goal)]

    return [
        *mean("Speed", [each.speedup for each in outcomes], 10),
        *least(
            "Speed, where the peer needs a second", [each.speedup for each in outcomes if each.peer.seconds >= 1], 3
        ),
        *least("Speed, on the rest", [each.speedup for each in outcomes if each.peer.seconds < 1], 1),
        *mean("Two threads against one", [each.thread_gain for each in outcomes], 1.6),
        *least(
            "Whole process, where the peer needs over 3 s",
            [each.process_speedup for each in outcomes if each.peer.process_seconds > 3],
            2,
        ),
        memory("Any workload", max(each.megabytes for each in outcomes), 600),
    ]


def against_peers(bench):
    """From file to ordered result on the published workloads, against the fastest correct peers.

    seqql's time is the best of three in a warm process, each on a new connection. A peer runs once. Its time leaves
    out Python's start and imports; SPMF's is that of its whole process.
    """
    outcomes = []

    def rows():
        for workload in workloads(bench):
            outcomes.append(measure(bench, workload))
            yield [cell(outcomes[-1]) for cell in COLUMNS.values()]

    print_table(COLUMNS, rows())
    if outcomes:
        print_figures(summary(outcomes))
        if bench.chart:
            isolated(
                draw_speedups, {f"{each.label} ({each.peer_name})": each.speedup for each in outcomes}, bench.chart
            )


def race_strategies(workload):
    """The default plan's seconds, and those of each forced strategy that finishes about as soon."""
    with seqql.connect(threads=2) as connection:
        connection.execute(workload.query)
        default = best_of(2, lambda: connection.execute(workload.query)).seconds
        forced = {}
        for strategy in STRATEGIES:
            query = f"{workload.query} USING {strategy}"
            try:
                seconds, result, _ = best_of(2, lambda query=query: connection.execute(query, timeout=1.5 * default))
            except (seqql.LimitError, seqql.QueryError):
                continue
            check(totals(result).agrees_with(workload.totals), f"{workload.label} USING {strategy}: {totals(result)}")
            forced[strategy] = seconds
    return default, forced


def race_all(chosen):
    # A strategy that had to compile in the race would lose it for that reason alone.
    for workload, strategy, first_element in product(chosen, STRATEGIES, (["1"], ["1", "2"])):
        query = re.sub(r"'.*'", "sample", workload.query)
        with contextlib.suppress(seqql.QueryError):
            sample = [[first_element, ["3"], ["4"]]] * (workload.task.support or 1)
            seqql.query(f"{query} USING {strategy}", tables={"sample": sample})
    return [race_strategies(workload) for workload in chosen]


def against_strategies(bench):
    """The planner's pick against the best forced strategy, on each loaded workload.

    A forced strategy is stopped once it has taken 1.5 times as long as the pick.
    """
    chosen = list(workloads(bench))
    figures = []
    for workload, (default, forced) in zip(chosen, isolated(race_all, chosen), strict=True):
        best = min(forced, key=forced.get, default="the pick itself")
        seconds = forced.get(best, default)
        measured = f"{seconds_text(default)} against {seconds_text(seconds)} for {best}"
        figures.append(figure(workload.label, measured, default / seconds, "<=", 1.5))
    print_figures(figures)
