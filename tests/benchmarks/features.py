"""Each feature of `MINE` and `MATCH` against the nearest plain query, on logs of several kinds."""

from tests.benchmarks.bench import isolated, on_loaded
from tests.benchmarks.generated import parquet, skewed, uniform
from tests.benchmarks.report import print_table, seconds_text

LOGS = {
    "clicks": f"""SELECT *, 'plan_' || hash(object) % 3 AS plan, 'region_' || hash(object, 1) % 40 AS region
                  FROM (SELECT 'user_' || {uniform("user", 25_000)} AS object,
                               TIMESTAMP '2026-01-01' + to_seconds({uniform("time", 30 * 86400)}) AS time,
                               'p' || {skewed("page", 100)} AS event, {uniform("price", 100)} AS price,
                               'device_' || {uniform("device", 3)} AS device
                        FROM range(500000) rows(i))""",
    "dense": f"SELECT i // 100 AS object, i % 100 AS time, {skewed('event', 12)} AS event FROM range(200000) rows(i)",
    "sparse": f"""SELECT {uniform("object", 200_000)} AS object, {uniform("time", 1000)} AS time,
                         {skewed("event", 100_000)} // (1 + {uniform("divisor", 20)}) AS event
                  FROM range(1000000) rows(i)""",
    "long": f"""SELECT 10 * i + {uniform("time", 10)} AS time, 'e' || {skewed("event", 100)} AS event
                FROM range(500000) rows(i)""",
    "wide": f"""SELECT i // 150 AS object, i % 150 // 30 AS time, {skewed("event", 2000)} AS event
                FROM range(450000) rows(i)""",
    "skewed": f"""SELECT {skewed("object", 20_000)} // (1 + {uniform("divisor", 50)}) AS object,
                         {uniform("time", 10**6)} AS time, {skewed("event", 300)} AS event
                  FROM range(100000) rows(i)""",
}
TAXONOMY = (
    "CREATE TAXONOMY kinds FROM (SELECT 'p' || i AS c, 'k' || i % 10 AS p FROM range(100) r(i)) (CHILD c, PARENT p)"
)
ONE_PERCENT, EPISODES = "HAVING support >= 1%", "WHERE span <= 60 COUNT BY {} HAVING support >= 300"
# On each log, the first query is the plain one.
QUERIES = {
    "clicks": [
        f"MINE PATTERNS FROM log {ONE_PERCENT}",
        f"MINE CLOSED PATTERNS FROM log WHERE gap <= 20 days {ONE_PERCENT}",
        f"MINE PATTERNS FROM log WHERE gap <= 15 STRICT business_days {ONE_PERCENT}",
        f"MINE PATTERNS FROM log WHERE span >= 10 days {ONE_PERCENT}",
        f"MINE PATTERNS FROM log WHERE spread <= 1 day {ONE_PERCENT}",
        f"MINE PATTERNS FROM log WHERE NO p7 AFTER {ONE_PERCENT}",
        f"MINE PATTERNS FROM log WHERE avg(price) >= 50 {ONE_PERCENT}",
        "MINE PATTERNS FROM log COUNT BY DISTINCT OCCURRENCES HAVING support >= 250",
        f"MINE PARALLEL EPISODES FROM log {ONE_PERCENT}",
        f"MINE RULES FROM log {ONE_PERCENT}",
        "MINE RULES FROM log MATCHING p1 ~> . =[gap <= 2 business_days]=> . HAVING support >= 0.1%",
        "MINE PATTERNS FROM log MATCHING ALL NODES r:_ -[gap <= 1 day]-> x:_, r -[gap <= 2 days]-> y:_ "
        "HAVING support >= 20",
        f"MINE PATTERNS FROM log GROUP BY plan {ONE_PERCENT}",
        "MINE PATTERNS FROM log GROUP BY region HAVING support >= 5%",
        "MINE PATTERNS FROM log WITH TAXONOMY kinds GROUP BY plan HAVING support >= 20%",
        f"MINE PATTERNS FROM log PROFILE (plan) {ONE_PERCENT}",
        f"MINE PATTERNS FROM log DIMENSIONS (device) {ONE_PERCENT}",
        "MINE MAXIMAL PATTERNS FROM log",
        "MATCH p1 -> _ -> _ FROM log WHERE gap <= 1 day",
    ],
    "long": [
        f"MINE SERIAL EPISODES FROM log {EPISODES.format('MINIMAL WINDOWS')}",
        "MINE SERIAL EPISODES FROM log WHERE span <= 60 COUNT BY WINDOWS HAVING support >= 0.1%",
        f"MINE SERIAL EPISODES FROM log {EPISODES.format('DISTINCT OCCURRENCES')}",
        f"MINE SERIAL EPISODES FROM log {EPISODES.format('OVERLAPPING OCCURRENCES')}",
        f"MINE PARALLEL EPISODES FROM log {EPISODES.format('MINIMAL WINDOWS')}",
        f"MINE PARALLEL EPISODES FROM log {EPISODES.format('DISTINCT OCCURRENCES')}",
        f"MINE SERIAL EPISODE RULES FROM log {EPISODES.format('MINIMAL WINDOWS')}",
        "MINE PATTERNS FROM log MATCHING ALL NODES r:e3 -[gap <= 60]-> x:_ -[gap <= 60]-> y:_ COUNT BY STARTS "
        "HAVING support >= 50",
    ],
    "dense": [
        "MINE PATTERNS FROM log WHERE length <= 5 HAVING support >= 50%",
        "MINE MAXIMAL PATTERNS FROM log WHERE gap <= 3 HAVING support >= 5%",
        "MINE PATTERNS FROM log WHERE span <= 8 HAVING support >= 10%",
    ],
    "sparse": [
        "MINE PATTERNS FROM log HAVING support >= 3",
        "MINE PATTERNS FROM log WHERE gap <= 500 HAVING support >= 3",
        "MINE PARALLEL EPISODES FROM log COUNT BY DISTINCT OCCURRENCES HAVING support >= 3",
        "MINE PATTERNS FROM log MATCHING ALL NODES a:_ -> b:_ HAVING support >= 3",
    ],
    "wide": [
        "MINE PATTERNS FROM log HAVING support >= 3%",
        "MINE PATTERNS FROM log WHERE gap <= 2 HAVING support >= 3%",
    ],
    "skewed": [
        "MINE PATTERNS FROM log WHERE length <= 2 HAVING support >= 20",
        "MINE PATTERNS FROM log WHERE gap <= 10000 AND length <= 3 HAVING support >= 20",
    ],
}


def features(bench):
    """Each feature against the plain query on the same loaded log: short, dense, sparse, long, wide or skewed."""

    def rows():
        for log, queries in QUERIES.items():
            setup = f"CREATE SEQUENCES log FROM {parquet(bench, LOGS[log])}; {TAXONOMY}"
            timings = isolated(on_loaded, setup, queries, summary=len)
            for query, timed in zip(queries, timings, strict=True):
                ratio = f"{timed.seconds / timings[0].seconds:.1f}x"
                yield log, f"`{query.replace(' FROM log', '')}`", f"{timed.value:,}", seconds_text(timed.seconds), ratio

    print_table(("Log", "Query", "Rows", "Time", "Against the first"), rows())
