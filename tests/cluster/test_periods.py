"""Workers read one long sequence and deal it out by time."""

import random
from datetime import datetime, timedelta

import pandas as pd
import pytest

import seqql
from tests.cluster.inline import connect_inline

WINDOWS = "span <= 3 COUNT BY WINDOWS"


def episodes(path, clauses, time=str):
    """The rows are in no order, many share a time, and one has none."""
    draw = random.Random(3)
    rows = [f"{time(draw.randrange(60))},{draw.choice('aabc')}" for _ in range(150)]
    path.write_text("\n".join(["time,event", *rows, ",a"]))
    return f"MINE PATTERNS FROM '{path}' WHERE length <= 3 AND {clauses} HAVING support >= 5"


@pytest.mark.parametrize(
    ("scheme", "clauses", "time"),
    [
        ("EVE-R", "span <= 3.5 COUNT BY WINDOWS", lambda tick: tick / 2),
        ("EVE-C", "gap <= 2 steps COUNT BY DISTINCT OCCURRENCES", str),
        ("EVE-C", "span <= 40 days COUNT BY MINIMAL WINDOWS", lambda tick: datetime(2026, 1, 1) + timedelta(tick)),
    ],
)
def test_each_worker_holds_a_period(agreed, tmp_path, scheme, clauses, time):
    rows, plan = agreed(episodes(tmp_path / "log.csv", clauses, time), scheme)
    assert not isinstance(rows, str)
    assert f"{scheme} on 2 workers" in plan
    assert "shuffle them by time into 2 parts" in plan


@pytest.mark.parametrize(
    ("clauses", "placement"),
    [
        (WINDOWS, "EVE-R on 3 workers with 3 threads: one object is too long for any worker"),
        ("span <= 30 COUNT BY WINDOWS", "EVE-C on 3 workers with 3 threads: one object is too long for any worker"),
        (f"NO a WITHIN 2 AFTER AND {WINDOWS}", "on the client, since it is one long sequence, and NO looks beyond"),
        ("span <= 3 COUNT BY OVERLAPPING OCCURRENCES", "on the client, since it is one long sequence, whose periods"),
    ],
)
def test_a_sequence_that_fits_no_worker_is_dealt_out_if_it_can_be(tmp_path, clauses, placement):
    query = episodes(path := tmp_path / "log.csv", clauses).replace(".csv", ".parquet")
    pd.read_csv(path).dropna().to_parquet(path.with_suffix(".parquet"))
    with connect_inline(3, bytes_per_thread=14_000) as connection:
        assert connection.execute(query).to_dicts() == seqql.query(query).to_dicts() != []
        assert placement in "\n".join(connection.execute(f"EXPLAIN {query}")["plan"])
