"""Local clusters of one-thread worker processes: their speed, their memory and their traffic."""

import os
import re
import shutil
import sys
from contextlib import contextmanager
from importlib.util import find_spec

import seqql
from seqql.cluster.local import local_cluster
from tests.benchmarks.bench import Timed, Totals, best_of, check, isolated, peak_megabytes, totals
from tests.benchmarks.generated import alarms, clicks, literal, parquet, skewed, uniform
from tests.benchmarks.peers import sequences_in
from tests.benchmarks.report import figure, megabytes_text, memory, print_figures, print_table, seconds_text, speedup

LONG_SEARCH = "MINE PATTERNS FROM {} WHERE length >= 8 HAVING support >= 800"
SPARK_SUPPORT = 100
WORKER_MEGABYTES = 600
LARGE_ROWS = 40_000_000
BYTES_PER_EVENT = 16  # its code, its step's time, and where the step starts


@contextmanager
def connected(workers, **options):
    from distributed import Client

    with local_cluster(workers, **options) as local, Client(local) as client:
        yield lambda: seqql.connect(cluster=client)


def timed(connect, query, repeats=1):
    """From file to result, on a new connection."""

    def run():
        with connect() as connection:
            return connection.execute(query)

    seconds, result, _ = best_of(repeats, run)
    return Timed(seconds, totals(result), peak_megabytes())


def searches(workers, long_search, short_search):
    with connected(workers) as connect:
        timed(connect, short_search)  # the workers load their kernels
        return timed(connect, long_search), timed(connect, short_search, repeats=3)


def spark(path):
    """From rows that it has cached, in a session that has run once."""
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    from pyspark.ml.fpm import PrefixSpan
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", False)
    with (
        builder.config("spark.driver.memory", "4g")
        .config("spark.ui.showConsoleProgress", False)
        .getOrCreate() as session
    ):
        rows = [([list(map(int, items)) for items in sequence],) for sequence in sequences_in(path)]
        frame = session.createDataFrame(rows, "sequence array<array<int>>").cache()

        def mine(support):
            miner = PrefixSpan(minSupport=(support - 0.5) / len(rows), maxPatternLength=1000)
            return Totals(*miner.findFrequentSequentialPatterns(frame).selectExpr("count(*)", "sum(freq)").first())

        mine(len(rows) // 3)
        return best_of(1, lambda: mine(SPARK_SUPPORT))


def large(query):
    with connected(4, memory_limit=WORKER_MEGABYTES * 10**6) as connect:
        return timed(connect, query)


def alone(query):
    return timed(seqql.connect, query)


def traffic(queries):
    """The bytes are all that crossed the loopback interface, Dask's own messages among them."""
    import psutil

    def sent():
        return sum(each.bytes_sent for name, each in psutil.net_io_counters(pernic=True).items() if name[:2] == "lo")

    rows = []
    with connected(2) as connect:
        for scheme, title, query, wish in queries:
            with connect() as connection:
                before = sent()
                plan = "\n".join(connection.execute(f"SET cluster_scheme = '{wish}'; EXPLAIN ANALYZE {query}")["plan"])
                megabytes = (sent() - before) / 1e6
            check(f"{scheme} on" in plan, f"{query} did not run under {scheme}")
            facts = (
                re.search(text, plan)[1] for text in (r"load: on (the \w+)", r"all: ([\d,]+) rows", r"rounds.*: (\d+)")
            )
            rows.append([scheme, title, *facts, f"{megabytes:.1f} MB"])
    return rows


def cluster(bench):
    """Workers are processes with one thread each, and times run from file to result on a cluster that is up.

    `--only` takes `speed`, `memory` or `traffic`. The comparison with Spark needs `pyspark` and `java`.
    """
    figures = []
    if bench.only in "speed":
        leviathan = bench.data / "LEVIATHAN.spmf"
        long_search = LONG_SEARCH.format(literal(bench.data / "FIFA.spmf"))
        short_search = f"MINE PATTERNS FROM {literal(leviathan)} HAVING support >= {SPARK_SUPPORT}"
        (one, _), (two, ours) = (isolated(searches, workers, long_search, short_search) for workers in (1, 2))
        check(one.value == two.value, f"one worker gave {one.value}, and two {two.value}")
        figures.append(figure("A long search of FIFA on one worker", "", one.seconds, ">=", 20, seconds_text))
        figures.append(speedup("A long search of FIFA, two workers against one", two, one, 1.6))
        if find_spec("pyspark") and shutil.which("java"):
            theirs = isolated(spark, leviathan)
            check(ours.value.agrees_with(theirs.value), f"we gave {ours.value}, and Spark {theirs.value}")
            figures.append(
                speedup(f"LEVIATHAN at support {SPARK_SUPPORT}, against Spark's PrefixSpan", ours, theirs, 10)
            )
        else:
            print("Spark was not measured: it needs `pip install pyspark` and java.\n")
    if bench.only in "memory":
        log = f"SELECT {uniform('user', LARGE_ROWS // 20)} AS object, i AS time, {skewed('page', 200)} AS event"
        query = f"MINE PATTERNS FROM {parquet(bench, f'{log} FROM range({LARGE_ROWS}) rows(i)')} HAVING support >= 5%"
        together = isolated(large, query)
        check(together.value == isolated(alone, query).value, "four workers and one machine differ")
        what, arrays = f"{LARGE_ROWS:,} events on four workers", LARGE_ROWS * BYTES_PER_EVENT / 1e6
        took = f"{together.value.patterns:,} patterns in {seconds_text(together.seconds)}"
        figures.append(
            figure(f"{what}: arrays, against a worker's limit", took, arrays, ">", WORKER_MEGABYTES, megabytes_text)
        )
        figures.append(memory(f"{what}, the client", together.megabytes, 500))
    if figures:
        print_figures(figures)
    if bench.only in "traffic":
        users, sequence = clicks(bench, 10**6), alarms(bench, 10**6)
        episodes = f"MINE SERIAL EPISODES FROM {sequence} WHERE length <= 3"
        windows = f"{episodes} AND span <= 30 COUNT BY WINDOWS HAVING support >= 1%"
        minimal = f"{episodes} COUNT BY MINIMAL WINDOWS HAVING support >= 20000"
        distinct = "COUNT BY DISTINCT OCCURRENCES HAVING support >="
        queries = [
            ("EVE-S", "clicks", f"MINE PATTERNS FROM {users} WHERE length <= 3 HAVING support >= 1%", "auto"),
            ("EVE-R", "WINDOWS, span 30", windows, "auto"),
            ("EVE-R", "WINDOWS, span 30", windows, "EVE-R"),
            ("EVE-C", "MINIMAL WINDOWS, no span", minimal, "auto"),
            ("EVE-C", "MINIMAL WINDOWS, no span", minimal, "EVE-C"),
            ("EVE-C", "DISTINCT, no span", f"{episodes} {distinct} 4%", "auto"),
            ("EVE-C", "DISTINCT, span 30", f"{episodes} AND span <= 30 {distinct} 1%", "auto"),
            ("EVE-C", "DISTINCT, a fifth of the log", f"{episodes} AND span <= 1000000 {distinct} 4%", "auto"),
            ("EVECAN", "clicks", f"MINE PATTERNS FROM {users} HAVING support >= 1%", "auto"),
        ]
        print_table(("Scheme", "Query", "Read by", "Patterns", "Rounds", "Moved"), isolated(traffic, queries))
