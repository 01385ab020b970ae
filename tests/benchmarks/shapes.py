"""Shapes, calendars, `MATCH` and GSP."""

from tests.benchmarks.bench import Timed, best_of, check, from_file, isolated, on_loaded
from tests.benchmarks.generated import clicks, duckdb_connection, literal
from tests.benchmarks.peers import Task, run_peer
from tests.benchmarks.report import cost, print_figures, speedup

FUNNEL = "MATCH page_0 -> page_1 -> page_2 FROM log WHERE gap <= 3 days"
STEPS = "WITH " + ", ".join(
    f"{name} AS (SELECT object, time FROM log WHERE event = 'page_{page}')" for page, name in enumerate("abc")
)
# Two ways to write the funnel's first occurrence in each object. The faster one is the baseline.
FUNNELS_IN_SQL = (
    f"""{STEPS} SELECT a.object, min((a.time, b.time, c.time)) FROM a
        JOIN b ON b.object = a.object AND b.time > a.time AND b.time <= a.time + INTERVAL 3 DAYS
        JOIN c ON c.object = b.object AND c.time > b.time AND c.time <= b.time + INTERVAL 3 DAYS
        GROUP BY a.object""",
    f"""{STEPS}, ends AS (
            SELECT b.object, b.time, c.time AS last FROM b ASOF JOIN c ON c.object = b.object AND c.time > b.time
            WHERE c.time <= b.time + INTERVAL 3 DAYS)
        SELECT a.object, min((a.time, ends.time, last))
        FROM a ASOF JOIN ends ON ends.object = a.object AND ends.time > a.time
        WHERE ends.time <= a.time + INTERVAL 3 DAYS GROUP BY a.object""",
)


def matches(result):
    times = ([time.replace(tzinfo=None) for time in times] for times in result["times"])
    return dict(zip(result["object"], map(tuple, times), strict=True))


def funnel_in_duckdb(log):
    with duckdb_connection() as connection:
        connection.execute(f"CREATE TABLE log AS FROM {log}")
        timings = []
        for sql in FUNNELS_IN_SQL:
            seconds = best_of(3, lambda sql=sql: connection.execute(f"CREATE OR REPLACE TABLE found AS {sql}")).seconds
            timings.append(Timed(seconds, dict(connection.table("found").fetchall())))
        return min(timings, key=lambda timed: timed.seconds)


def funnel(bench):
    log = clicks(bench, 10**7)
    (ours,) = isolated(on_loaded, f"CREATE SEQUENCES log FROM {log}", [FUNNEL], summary=matches)
    theirs = isolated(funnel_in_duckdb, log)
    check(ours.value == theirs.value, "MATCH and SQL find different funnels")
    return speedup(f"`MATCH` of {len(ours.value):,} funnels in 10 million loaded rows, against DuckDB", ours, theirs, 5)


def supports(result):
    return dict(zip(result["pattern"], result["support"], strict=True))


def narrow_shape(bench):
    task = Task(bench.data / "SIGN.spmf", support=50)
    source = f"MINE PATTERNS FROM {literal(task.path)}"
    ours = isolated(from_file, f"{source} MATCHING 17 ~> 143 ~> 245 HAVING support >= 50", summary=supports)
    everything = isolated(from_file, f"{source} HAVING support >= 50", repeats=1, summary=supports).value
    kept = {
        pattern: support
        for pattern, support in everything.items()
        if pattern.startswith("17 ") and " 143 " in pattern and pattern.endswith(" 245")
    }
    check(kept and ours.value == kept, "the shape keeps other patterns than a filter does")
    check(len(kept) < len(everything) / 100, "the shape keeps 1% of the patterns or more")
    theirs = run_peer(bench, "pycspade", task)
    check(theirs.totals.patterns == len(everything), f"pycspade gives {theirs.totals}")
    what = f"A shape that keeps {len(kept) / len(everything):.2%} of SIGN's patterns, against pycspade mining them all"
    return speedup(what, ours, theirs, 20)


def calendar_limit(bench):
    """Two calendar days reach 2.5 elapsed days on average, so the two searches are about the same size."""
    queries = [
        f"MINE PATTERNS FROM log WHERE gap <= {limit} HAVING support >= 0.1%"
        for limit in ("2 CALENDAR days", "60 hours")
    ]
    calendar, elapsed = isolated(on_loaded, f"CREATE SEQUENCES log FROM {clicks(bench, 10**6)}", queries)
    what = f"A calendar limit ({calendar.value.patterns:,} patterns), against elapsed time ({elapsed.value.patterns:,})"
    return cost(what, calendar, elapsed, 1.5)


def gsp(bench):
    task = Task(bench.data / "SIGN.spmf", support=220)
    ours = isolated(from_file, f"MINE PATTERNS FROM {literal(task.path)} HAVING support >= {task.support} USING gsp")
    theirs = run_peer(bench, "spmf:GSP", task)
    check(theirs.totals == ours.value, f"SPMF's GSP gives {theirs.totals}, and seqql {ours.value}")
    return speedup(f"`USING gsp` on SIGN at support {task.support}, against SPMF's GSP", ours, theirs, 3)


def shapes(bench):
    """A narrow shape, a calendar limit, a timed funnel and GSP."""
    print_figures(measure(bench) for measure in (narrow_shape, calendar_limit, funnel, gsp))
