"""Logs that DuckDB makes from hashes of row numbers, so that they are the same on every run."""

import hashlib

from tests.benchmarks.bench import isolated


def duckdb_connection():
    import duckdb

    return duckdb.connect(config={"threads": 2}).execute("SET enable_progress_bar = false")


def write(select, path):
    partial = path.with_suffix(".partial")
    with duckdb_connection() as connection:
        connection.sql(select).write_parquet(str(partial))
    partial.replace(path)


def literal(path):
    return "'" + str(path).replace("'", "''") + "'"


def parquet(bench, select):
    """The quoted path of a cached file with the rows of some SQL."""
    path = bench.cache / f"{hashlib.sha256(select.encode()).hexdigest()[:16]}.parquet"
    if not path.exists():
        isolated(write, select, path)
    return literal(path)


def uniform(name, count):
    """SQL for a whole number below `count`, which differs with the row `i` and with the name."""
    return f"(hash(hash(i) || '{name}') % {count})::BIGINT"


def skewed(name, count):
    """The same, with small numbers far more common."""
    return f"floor({count} * pow({uniform(name, 10**6)} / 1e6, 2))::BIGINT"


def clicks(bench, rows):
    """Users with text ids and about 20 clicks each, on 200 pages over 30 days, in no order."""
    return parquet(
        bench,
        f"""SELECT 'user_' || {uniform("user", rows // 20)} AS object,
                   TIMESTAMP '2026-01-01' + to_seconds({uniform("time", 30 * 86400)}) AS time,
                   'page_' || {skewed("page", 200)} AS event
            FROM range({rows}) rows(i)""",
    )


def alarms(bench, rows):
    """One long sequence of 30 kinds of alarm, with one about every 5 ticks."""
    return parquet(
        bench,
        f"""SELECT 5 * i + {uniform("time", 5)} AS time, 'alarm_' || {skewed("alarm", 30)} AS event
            FROM range({rows}) rows(i)""",
    )
