"""What seqql costs around the search: starting, loading and writing out."""

import sys

import seqql
from tests.benchmarks.bench import SEQQL, best_of, check, from_file, isolated, on_loaded, whole_process
from tests.benchmarks.generated import clicks, duckdb_connection, literal
from tests.benchmarks.report import against, cost, figure, memory, print_figures, seconds_text

DEMO = """MINE CLOSED PATTERNS FROM 'sepsis.csv' (OBJECT case_id, TIME timestamp, EVENT activity)
WHERE gap <= 2 hours AND length >= 3 HAVING support >= 20% LIMIT 10"""


def startup(bench):
    """Whole processes: a small query on the sepsis log, the first run ever, `--help` and a syntax error."""

    def fastest(command, **options):
        return min(whole_process(bench, command, folder=bench.data, **options) for _ in range(5))

    demo = [SEQQL, "run", "--format", "csv", "-c", DEMO]
    kernels = {"NUMBA_CACHE_DIR": str(bench.scratch / "kernels")}
    first = whole_process(bench, demo, folder=bench.data, environment=kernels)
    later, imports = fastest(demo, environment=kernels), fastest([sys.executable, "-c", "import numba, duckdb, lark"])
    allowed = 1.5 * imports.seconds + 0.5
    figures = [
        figure("The first run ever, which compiles", "", first.seconds, "<=", 15, seconds_text),
        figure(
            "A later run, against importing its libraries",
            against(later, imports),
            later.seconds,
            "<=",
            allowed,
            seconds_text,
        ),
    ]
    for what, arguments, status in (("`--help`", ["--help"], 0), ("A syntax error", ["run", "-c", "MINE PATTERNS"], 1)):
        seconds = fastest([SEQQL, *arguments], status=status).seconds
        whole_process(bench, [SEQQL, *arguments], status=status, environment={"PYTHONPROFILEIMPORTTIME": "1"})
        imported = {line.rpartition("|")[2].strip() for line in (bench.scratch / "stderr").read_text().splitlines()}
        heavy = len(imported & {"numba", "duckdb"})
        figures.append(figure(f"{what}: imports of numba or DuckDB", seconds_text(seconds), heavy, "=", 0, str))
    print_figures(figures)


def duckdb_sort(log):
    with duckdb_connection() as connection:
        sort = f"CREATE OR REPLACE TABLE sorted AS FROM {log} ORDER BY object, time, event"
        return best_of(2, lambda: connection.execute(sort))._replace(value=None)


def loading(bench):
    """A query at 1% support on generated Parquet logs with text ids, from file to result."""
    small, large = (
        isolated(from_file, f"MINE PATTERNS FROM {clicks(bench, rows)} HAVING support >= 1%", repeats=2)
        for rows in (10**6, 10**7)
    )
    what = f"10 million rows, {large.value.patterns:,} patterns"
    print_figures(
        [
            cost(f"{what}, against DuckDB's sort", large, isolated(duckdb_sort, clicks(bench, 10**7)), 3),
            cost(f"{what}, against 1 million rows", large, small, 12),
            memory(what, large.megabytes, 2000),
        ]
    )


def write_patterns(query, folder):
    """For each destination, what seqql takes beyond mining, and what DuckDB takes for the same rows."""
    with seqql.connect(threads=2) as ours, duckdb_connection() as theirs:
        theirs.from_arrow(ours.execute(query).to_arrow()).create("patterns")
        mining = best_of(3, lambda: len(ours.execute(query)))
        check(mining.value >= 10**6, f"only {mining.value} patterns to write")
        actions = {"pandas": (lambda: ours.execute(query).to_pandas(), lambda: theirs.table("patterns").df())}
        for extension in ("csv", "parquet"):
            path = literal(folder / f"patterns.{extension}")
            actions[extension] = (
                lambda path=path: ours.execute(f"COPY ({query}) TO {path}"),
                lambda path=path: theirs.execute(f"COPY patterns TO {path}"),
            )
        timings = {}
        for name, pair in actions.items():
            whole, duckdb = (best_of(3, action)._replace(value=None) for action in pair)
            timings[name] = whole._replace(seconds=whole.seconds - mining.seconds), duckdb
    return mining.value, timings


def session(bench):
    """A small query on a loaded source, and a million patterns on their way to a file or a frame."""
    setup = f"CREATE SEQUENCES log FROM {clicks(bench, 10**5)}"
    (small,) = isolated(on_loaded, setup, ["MINE PATTERNS FROM log HAVING support >= 10% LIMIT 10"], repeats=20)
    query = f"MINE PATTERNS FROM {literal(bench.data / 'SIGN.spmf')} HAVING support >= 35"
    count, timings = isolated(write_patterns, query, bench.scratch)
    print_figures(
        [
            figure("A repeated query on 100,000 rows", "", small.seconds, "<", 0.03, seconds_text),
            *(cost(f"{count:,} patterns to {name}, against DuckDB", *pair, 2) for name, pair in timings.items()),
        ]
    )
