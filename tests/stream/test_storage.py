"""A stream in a database file."""

import random
import signal
import subprocess
import sys
import time
from datetime import date, timedelta

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import seqql
from seqql.data.engine import Engine

STREAM = "CREATE STREAM s (ERROR 10%) WHERE length <= 2"
# Batch n has n + 1 objects, so that a batch lost or doubled shows in any sum. Later ones are summarised.
FEEDER = """
import sys, warnings, seqql
warnings.simplefilter("ignore")
with seqql.connect(sys.argv[1]) as db:
    for number in range(int(sys.argv[2]), 10**6):
        db.register("batch", [["a", "b"]] * number + [[f"only_{number}"]])
        db.execute("INSERT INTO s FROM batch ID $id", {"id": number})
        print(number, flush=True)
"""


def state(db):
    return db.execute("DESCRIBE s").to_dicts(), db.execute("MINE PATTERNS FROM s HAVING support >= 15%").to_dicts()


def test_a_stream_is_the_same_after_reopening(db, insert, tmp_path):
    def batch(objects):
        days = [date(2026, 1, 1 + row % 5) for row in range(3 * objects)]
        rows = np.arange(3 * objects)
        return pa.table({"object": rows // 3, "time": days, "event": rows % 4, "price": rows % 7 / 2})

    create = """CREATE STREAM s (ERROR $error, TILT (2)) MATCHING late -> _ DEFINE late AS time > $day
                WHERE length <= $length AND gap <= $gap AND avg(price) > 0.5"""
    values = {"error": "10%", "day": date(2026, 1, 1), "length": np.int64(2), "gap": timedelta(days=2)}
    db.execute(create, values)
    seqql.query(create, params=values, path=tmp_path / "s.db")
    for number, objects in enumerate([90, 4, 60, 5]):
        insert(batch(objects))
        with seqql.connect(tmp_path / "s.db") as stored:
            insert(batch(objects), clauses=f"ID 'b{number}'", into=stored)
    with seqql.connect(tmp_path / "s.db") as stored:
        with pytest.warns(seqql.QueryWarning, match="already has"):
            insert(batch(1), clauses="ID 'b0'", into=stored)
        assert state(stored) == state(db)
        assert all(state(db))


def test_a_batch_whose_write_fails_leaves_no_trace(insert, tmp_path, monkeypatch):
    execute = Engine.execute

    def failing(engine, sql, *arguments):
        if "$id" in sql:
            raise seqql.Error("the disk is full")
        execute(engine, sql, *arguments)

    with seqql.connect(tmp_path / "s.db") as stored:
        stored.execute(STREAM)
        insert([["a"]], [["a"]], [["b"]], into=stored)
        before = state(stored)
        monkeypatch.setattr(Engine, "execute", failing)
        with pytest.raises(seqql.Error, match="disk is full"):
            insert([["c"]], clauses="ID 'fourth'", into=stored)
        assert state(stored) == before
    with seqql.connect(tmp_path / "s.db") as stored:
        assert state(stored) == before


def test_a_damaged_window_is_an_error(insert, tmp_path):
    with seqql.connect(tmp_path / "file.db") as stored:
        stored.execute(STREAM)
        insert([["a"]], into=stored)
    with duckdb.connect(tmp_path / "file.db") as raw:
        raw.execute("UPDATE s SET content = content[:100]")
    with pytest.raises(seqql.Error, match="damaged"):
        seqql.query("DESCRIBE s", path=tmp_path / "file.db")


def test_kill_loses_and_doubles_nothing(tmp_path):
    path, held = tmp_path / "s.db", 0
    seqql.query(STREAM, path=path)
    for _ in range(5):
        # Each feeder sends again the last batches that the stream has, as a client that missed their receipts would.
        command = [sys.executable, "-c", FEEDER, path, str(max(1, held - 2))]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as feeder:
            receipts = [feeder.stdout.readline() for _ in range(12)]
            time.sleep(random.uniform(0, 0.1))
            feeder.kill()
            acknowledged = int([*receipts, *feeder.stdout][-1])
        assert feeder.returncode == -signal.SIGKILL
        with seqql.connect(path) as db:
            windows, patterns = state(db)
        held = windows[-1]["last_batch"]
        assert held in (acknowledged, acknowledged + 1)
        assert [window["first_batch"] for window in windows] == [1] + [each["last_batch"] + 1 for each in windows[:-1]]
        for window in windows:
            assert window["objects"] == sum(range(window["first_batch"] + 1, window["last_batch"] + 2))
        assert [row["support"] for row in patterns] == [sum(range(held + 1))] * 3
