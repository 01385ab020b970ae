import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import seqql
from seqql import Error
from seqql.data.database import Database
from seqql.language.sources import Name

SETUP = """
CREATE SEQUENCES visits FROM 'log.csv' (OBJECT who, TIME day FORMAT '%d/%m/%Y', EVENT what, SESSION GAP 1 day);
CREATE TAXONOMY visits FROM 'log.csv' (CHILD what, PARENT who);
CREATE GRANULARITY workday AS business_day EXCEPT ('2026-02-03');
CREATE TABLE totals AS (SELECT sum(price) AS total FROM visits);
"""
WRITER = """
import seqql
db = seqql.connect("kept.db")
for round in range(1, 10**6):
    db.execute(f"CREATE OR REPLACE TABLE t AS (SELECT {round} AS round FROM range(200000))")
    print(round, flush=True)
"""


def test_everything_outlives_the_connection_and_its_files(bench):
    bench.write("log.csv", "who;day;what;price\nu;02/02/2026;a;1,5\nu;04/02/2026;007;2\n")
    with seqql.connect("kept.db") as db:
        db.execute(SETUP)
    Path("log.csv").unlink()
    with seqql.connect("kept.db") as db:
        assert db.execute("SELECT total FROM Totals")["total"] == [3.5]
        assert db.execute("SHOW TABLES")["kind"] == ["table", "sequences", "taxonomy", "granularity"]
    bench.database = Database("kept.db")
    log = bench.log("visits")
    assert [(owner, event) for owner, _, event in bench.points(log)] == [("u#1", "a"), ("u#2", "007")]
    assert log.rows.holds("price > 1.6 AND month(day) = 2", None).tolist() == [False, True]
    assert bench.database.taxonomy(Name("visits")) == [("007", "u"), ("a", "u")]
    first, second = bench.database.clock(bench.duration("1 workday"), log).granule
    assert second - first == 1


def test_names_are_not_taken_over_by_accident(db):
    db.register("log", [["a"]])
    db.execute("CREATE SEQUENCES s FROM log; CREATE TABLE t AS (SELECT 1 AS n)")
    for statement, message in {
        "CREATE TABLE T AS (SELECT 2)": "already exists",
        "CREATE TABLE log AS (SELECT 2)": "already exists",
        "CREATE OR REPLACE TABLE s AS (SELECT 2)": "DROP SEQUENCES s",
        "DROP TABLE s": "DROP SEQUENCES",
        "DROP TAXONOMY t": "no taxonomy named t",
        "CREATE OR REPLACE TABLE t AS (SELECT error('no'))": "no",
    }.items():
        with pytest.raises(Error, match=message):
            db.execute(statement)
    assert db.execute("CREATE OR REPLACE TABLE t AS (SELECT n + 1 AS n FROM t); SELECT n FROM t")["n"] == [2]
    assert db.execute("DROP SEQUENCES s; DROP TABLE IF EXISTS s; DROP TABLE log; SHOW TABLES")["name"] == ["t"]


def test_a_kill_leaves_a_finished_statement(bench):
    with subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE, text=True) as writer:
        for _ in range(3):
            writer.stdout.readline()
        with pytest.raises(Error, match="in use by another connection, in PID"):
            seqql.connect("kept.db").execute("SHOW TABLES")
        writer.kill()
        finished = 3 + len(writer.stdout.readlines())
    with seqql.connect("kept.db") as db:
        [(round, count)] = db.execute("SELECT round, count(*) FROM t GROUP BY round")
    assert count == 200_000
    assert round in (finished, finished + 1)


@pytest.mark.parametrize("kind", ["newer", "duckdb", "text"])
def test_other_files_are_refused_untouched(bench, tmp_path, kind):
    if kind == "text":
        bench.write("other.db", "a,b\n1,2\n")
    else:
        if kind == "newer":
            seqql.connect("other.db").close()
        with duckdb.connect("other.db") as other:
            change = "UPDATE seqql.format SET version = 2" if kind == "newer" else "CREATE TABLE t (n INTEGER)"
            other.execute(change).fetchall()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(Error, match="version 2" if kind == "newer" else "a seqql database"):
        seqql.connect("other.db")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_one_file_has_one_connection(bench):
    with seqql.connect("kept.db") as db:
        with pytest.raises(Error, match="cannot open"):
            seqql.connect("kept.db")
        with pytest.raises(Error, match="own file"):
            db.execute("COPY (SELECT 1) TO 'kept.db' (FORMAT csv)")


def test_a_read_only_file_can_be_queried(bench, monkeypatch):
    with seqql.connect("kept.db") as db:
        db.execute("CREATE TABLE t AS (SELECT 1 AS n)")
    monkeypatch.setattr("os.access", lambda path, mode: False)  # permissions do not bind root
    with seqql.connect("kept.db") as db:
        assert db.execute("SELECT n FROM t")["n"] == [1]
        with pytest.raises(Error, match="read-only"):
            db.execute("DROP TABLE t")
