import signal
import threading
from datetime import date, datetime
from decimal import Decimal

import pytest

import seqql
from seqql import Error
from seqql.errors import Cancelled, LimitError, QueryWarning

ENDLESS = "SELECT count(*) FROM range(1000000000000) t(n) WHERE hash(n) = 1"


def test_a_file_in_a_select_is_typed_by_all_its_values(bench, db):
    rows = ["#1,7,1,2026-01-01,02/01/2026"] * 30_000 + ["#2,007,2.5,2026-01-01 10:00:00,13/01/2026"]
    bench.write("log.csv", "\n".join(["tag,id,price,seen,day", *rows]))
    assert list(db.execute("SELECT DISTINCT log.* FROM 'log.csv' ORDER BY tag")) == [
        ("#1", "7", Decimal(1), datetime(2026, 1, 1), date(2026, 1, 2)),
        ("#2", "007", Decimal("2.5"), datetime(2026, 1, 1, 10), date(2026, 1, 13)),
    ]


def test_a_file_in_a_select_is_not_misread(bench, db):
    bench.write("ragged.csv", "a,b\n1,2\n1,2\n1,2,3\n")
    with pytest.raises(Error, match="line 4"):
        db.execute("SELECT * FROM 'ragged.csv'")
    bench.write("titled.csv", "Export\n\na;b\n1,5;01/02/2026\n2;03/04/2026\n")
    with pytest.warns(QueryWarning, match="line 3 was taken as the header"):
        assert list(db.execute("SELECT * FROM $file LIMIT 1", {"file": "titled.csv"})) == [
            (Decimal("1.5"), "01/02/2026")
        ]


def test_with_names_shadow_tables_only_in_their_scope(db):
    db.register("log", [["a", "b"]])
    sql = "WITH log AS (SELECT upper(event) AS event FROM log) SELECT event FROM log ORDER BY ALL"
    assert db.execute(sql)["event"] == ["A", "B"]
    counting = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT n FROM r"
    assert db.execute(counting)["n"] == [1, 2, 3]


def test_a_select_is_a_source(bench):
    bench.write("log.csv", "who,t,what\nu,2,A\nu,10,B\nv,1,C\n")
    source = "(SELECT who, t, lower(what) AS event FROM 'log.csv' WHERE t > 1) (OBJECT who, TIME t)"
    assert bench.points(source) == [("u", 2, "a"), ("u", 10, "b")]


def test_names_and_values_stay_text(bench, db):
    bench.write("it's.csv", '"a"");--",event\n\');--,x\n')
    db.execute('CREATE SEQUENCES "t"";" FROM \'it\'\'s.csv\' (OBJECT "a"");--")')
    assert list(db.execute('SELECT *, $v AS v FROM "t"";"', {"v": "';--"})) == [("');--", "x", "';--")]


@pytest.mark.parametrize("sql", ["SELECT nothing", "SELECT 'a'::INTEGER", "SELECT * FROM nowhere", "SELECT 1 +"])
def test_duckdb_errors_are_ours_and_point_at_the_query(db, sql):
    with pytest.raises(Error) as raised:
        db.execute("\n" + sql)
    assert raised.value.line == 2


@pytest.mark.parametrize(
    "statement",
    [
        "DESCRIBE 'secret.csv'",
        "SELECT * FROM 'secret.csv'",
        "SELECT * FROM secret.csv",
        "SELECT * FROM read_text('secret.csv')",
        "SELECT * FROM read_blob('kept.db')",
        "SELECT (SELECT count(*) FROM glob('*'))",
        "SELECT * FROM query('FROM duckdb_settings()')",
        "SELECT * FROM duckdb_databases",
        "WITH pg_settings AS (SELECT * FROM pg_settings) SELECT * FROM pg_settings",
        "WITH RECURSIVE pg_settings AS (FROM pg_settings UNION FROM pg_settings) FROM pg_settings",
        "SELECT current_setting('threads')",
        "SELECT * FROM (SHOW DATABASES)",
        "SELECT * FROM enable_profiling()",
        "WITH a AS (SELECT 1) INSERT INTO t SELECT * FROM a",
        "CREATE TAXONOMY k FROM 'secret.csv' (CHILD event, PARENT event)",
        "COPY (SELECT 1) TO 'out.csv'",
    ],
)
def test_the_sandbox(bench, tmp_path, statement):
    bench.write("secret.csv", "event\na\n")
    with seqql.connect("kept.db", allow_files=False) as db:
        db.register("log", [["a"]])
        db.execute("CREATE TABLE t AS (SELECT count(*) AS n FROM log, range(3))")
        with pytest.raises(Error, match=r"allow_files=False|no table named|one SELECT"):
            db.execute(statement)
        assert db.execute("SELECT n FROM t")["n"] == [3]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kept.db", "secret.csv"]


def test_sql_that_is_too_deep_is_named_as_such(db):
    assert db.execute(f"SELECT {' + '.join('1' * 80)} AS n")["n"] == [80]
    for terms in (200, 2000):
        with pytest.raises(Error, match="nested too deep"):
            db.execute(f"SELECT {' + '.join('1' * terms)}")


def test_limits_reach_duckdb(db):
    with pytest.raises(LimitError, match="memory_limit"):
        db.execute("SET memory_limit = '20MB'; SELECT count(DISTINCT n::VARCHAR) FROM range(100000000) t(n)")
    with pytest.raises(LimitError, match="timeout"):
        db.execute(f"CREATE TABLE t AS ({ENDLESS})", timeout=0.1)
    assert len(db.execute("SHOW TABLES")) == 0
    assert db.execute("CREATE TABLE t AS (SELECT 1 AS n); SELECT n FROM t")["n"] == [1]


def test_cancelling_reaches_duckdb(db):
    db.execute("SELECT 1")
    threading.Timer(0.3, db.cancel).start()
    with pytest.raises(Cancelled):
        db.execute(ENDLESS)
    assert len(db.execute("SELECT 1")) == 1


def test_events_keep_their_spelling_through_a_select(bench):
    bench.write("log.csv", "code,n\n250.1,1\n250.10,2\n401,10\n")
    source = "(SELECT code AS event, n FROM 'log.csv' WHERE n < 11) (OBJECT n, TIME ROW)"
    assert bench.points(source) == [("1", 1, "250.1"), ("2", 1, "250.10"), ("10", 1, "401")]


def test_a_stored_table_merges_no_spellings_unless_it_computes_with_them(db, tmp_path):
    path = tmp_path / "codes.csv"
    path.write_text("code,price,dose\n250.1,2.5,1.0\n250.10,10,1\n")
    db.execute("CREATE TABLE t AS (SELECT code, price, dose FROM $path WHERE dose > 0)", params={"path": str(path)})
    assert db.execute("SELECT code, price > 9 AS dear, dose + 1 AS more FROM t").to_dicts() == [
        {"code": "250.1", "dear": False, "more": 2},
        {"code": "250.10", "dear": True, "more": 2},
    ]


def test_ctrl_c_reaches_duckdb_while_it_makes_a_table(db):
    db.execute("SELECT 1")
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        db.execute(f"CREATE TABLE t AS ({ENDLESS})")
    assert db.execute("CREATE TABLE t AS (SELECT 1); SHOW TABLES")["name"] == ["t"]


def test_a_select_is_loaded_again_only_when_its_rows_may_differ(bench):
    bench.write("log.csv", "event\na\n")
    source = "(SELECT upper(event) AS event FROM 'log.csv')"
    assert bench.log(source) is bench.log(source)
    bench.write("log.csv", "event\nbb\n")
    assert bench.log(source).events.tolist() == ["BB"]
    for rest in (
        "'log.csv' WHERE random() < 2",
        "'log.csv' WHERE current_date > '2000-01-01'",
        "'log.csv' USING SAMPLE 1",
        "read_csv('log.csv')",
    ):
        assert bench.log(f"(SELECT * FROM {rest})") is not bench.log(f"(SELECT * FROM {rest})")


def test_a_kept_select_follows_its_parameters_and_tables(db):
    query = "MINE PATTERNS FROM (SELECT event || $end AS event FROM t) COUNT BY DISTINCT OCCURRENCES"
    for event, end in (("a", "x"), ("a", "y"), ("b", "y")):
        if end == "x" or event == "b":
            db.execute("CREATE OR REPLACE TABLE t AS (SELECT $event AS event)", {"event": event})
        assert db.execute(query, {"end": end})["pattern"] == [event + end]


def test_na_is_null_among_values_and_a_name_among_events(bench, db):
    bench.write("log.csv", "event,region,paid,day,n\n1,NA,true,-,N/A\nNA,EU,null,13/01/2026,10\n")
    assert list(db.execute("SELECT * FROM 'log.csv'")) == [
        ("1", "NA", True, None, None),
        ("NA", "EU", None, date(2026, 1, 13), 10),
    ]
    assert bench.log("(SELECT n, event AS e FROM 'log.csv') (OBJECT NONE, TIME ROW, EVENT e)").events.tolist() == [
        "1",
        "NA",
    ]
    with pytest.raises(Error, match="write IS NULL"):
        db.execute("SELECT * FROM 'log.csv' WHERE n != 'N/A'")
