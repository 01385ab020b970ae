"""Connections, results, options, and stopping a query."""

import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import numpy as np
import pandas
import polars
import pyarrow
import pytest

import seqql
from seqql.results.arrow import take
from seqql.results.columns import Labels, Texts
from seqql.results.result import BATCH_ROWS, Batched
from tests.surface.endless import ENDLESS_SEARCH, NOISE

LOG = [["a", "b"], ["a", "b"], ["b", "c"]]
COMMON = "MINE PATTERNS FROM log HAVING support >= 2"
ROWS = [
    {"pattern": "b", "support": 3, "frequency": 1.0, "length": 1},
    {"pattern": "a", "support": 2, "frequency": 2 / 3, "length": 1},
    {"pattern": "a -> b", "support": 2, "frequency": 2 / 3, "length": 2},
]
ENDLESS_SQL = "SELECT count(*) FROM range(1000000000000000) WHERE hash(range) = 1"


@pytest.fixture
def connection():
    with seqql.connect() as connection:
        connection.register("log", LOG)
        yield connection


def test_a_result_outlives_its_connection_in_every_form():
    result = seqql.query(COMMON, tables={"log": LOG})
    assert (len(result), result.columns) == (3, ["pattern", "support", "frequency", "length"])
    assert result.to_dicts() == ROWS
    assert result.to_pandas().to_dict("records") == ROWS
    assert result.to_polars().to_dicts() == ROWS
    assert result.to_arrow().to_pylist() == ROWS
    assert pyarrow.table(result).to_pylist() == ROWS
    assert list(result) == [tuple(row.values()) for row in ROWS]
    assert result["support"] == [3, 2, 2]


@pytest.mark.parametrize(
    "text", [COMMON, f"{COMMON} LIMIT 0", "MATCH a FROM log", "SELECT 1 n, [NULL] n", "SET threads=1"]
)
def test_a_result_can_be_pickled(connection, text):
    result = connection.execute(text)
    twin = pickle.loads(pickle.dumps(result))
    assert (twin.columns, twin.kind, list(twin)) == (result.columns, result.kind, list(result))
    assert (twin.elements is None) == (result.elements is None)


def test_a_table_rounds_only_numbers_that_run_on():
    table = repr(seqql.query("SELECT [10.001::DOUBLE, 10.002, 2 / 3, 2, 1e-12 / 3, 1000 / 3]"))
    assert "[10.001, 10.002, 0.6667, 2, 3.333e-13, 333.3]" in table


def test_an_empty_result_keeps_its_columns(connection):
    result = connection.execute("MINE PATTERNS FROM log HAVING support >= 9")
    assert result.to_dicts() == []
    assert list(result.to_pandas()) == result.to_polars().columns == result.columns == list(ROWS[0])


def test_sql_values_and_nulls_come_back_as_python_values():
    text = "SELECT sum(2) AS n, NULL::TEXT AS t, DATE '2026-01-02' AS d, INTERVAL 90 MINUTE AS i, [true] AS l, 1 AS n"
    [row] = seqql.query(text).to_dicts()
    assert row == {"n": 2, "t": None, "d": date(2026, 1, 2), "i": timedelta(minutes=90), "l": [True], "n_1": 1}
    assert type(row["n"]) is int


def test_times_are_exact_or_refused():
    assert seqql.query("SELECT TIMESTAMP '2999-01-01 00:00:00.000001' AS t")["t"][0].microsecond == 1
    with pytest.raises(seqql.DataError, match="9999"):
        seqql.query("SELECT 'infinity'::DATE").to_dicts()


@pytest.mark.parametrize("make", [pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_frames_are_sources(make):
    table = make({"object": [1, 1, 2, 2, 3, 3], "time": [1, 2] * 3, "event": list("ababbc")})
    assert seqql.query(COMMON, tables={"log": table}).to_dicts() == ROWS


def test_a_result_is_a_table(connection):
    connection.register("common", connection.execute(COMMON))
    assert connection.execute("SELECT max(support) AS most FROM common")["most"] == [3]


def test_sql_reads_the_result_of_a_query_inside_it(connection):
    longest = f"WITH common AS ({COMMON}) SELECT pattern AS event FROM common WHERE length = $n"
    assert connection.execute(longest, {"n": 2})["event"] == ["a -> b"]
    assert connection.execute(f"MATCH _ FROM ({longest})", {"n": 1})["pattern"] == ["a", "b"]
    connection.register("log", [["c"], ["c"]])
    assert connection.execute(f"MATCH _ FROM ({longest})", {"n": 1})["pattern"] == ["c"]
    assert connection.execute("SHOW TABLES")["name"] == ["log"]


def test_a_table_named_match_is_no_query(connection):
    script = "CREATE TABLE match AS SELECT 1 AS mine; SELECT (mine) FROM (match JOIN match AS again USING (mine))"
    assert list(connection.execute(script)) == [(1,)]


@pytest.mark.parametrize(
    "call",
    [
        lambda connection: connection.execute(b"SELECT 1"),
        lambda connection: connection.execute("SELECT $1", [1]),
        lambda connection: connection.register(LOG, "log"),
        lambda connection: connection.execute(COMMON)[:2],
        lambda _: seqql.query(COMMON, pandas.DataFrame(LOG)),
    ],
)
def test_an_argument_of_the_wrong_kind_is_an_error(connection, call):
    with pytest.raises(seqql.Error):
        call(connection)


def test_a_percentage_without_its_sign_draws_a_warning(connection):
    with pytest.warns(seqql.QueryWarning, match="confidence is at most 1"):
        connection.execute("MINE RULES FROM log HAVING confidence >= 80")


def test_a_script_gives_its_last_result(connection):
    script = f"CREATE TABLE t AS ({COMMON}); SELECT pattern FROM t WHERE length = $n"
    assert connection.execute(script, {"n": 2})["pattern"] == ["a -> b"]
    assert connection.execute("DROP TABLE t").columns == []


def test_nothing_runs_if_any_statement_is_malformed(connection):
    with pytest.raises(seqql.Error) as failure:
        connection.execute("CREATE TABLE t AS (SELECT 1);\nMINE PATERNS FROM log")
    assert (failure.value.line, failure.value.column) == (2, 6)
    with pytest.raises(seqql.Error):
        connection.execute("SELECT * FROM t")


def test_the_api_warns_and_prints_nothing(connection, capfd):
    with pytest.warns(seqql.QueryWarning, match="zebra"):
        connection.execute("MINE PATTERNS FROM log MATCHING zebra")
    assert capfd.readouterr() == ("", "")


def test_a_closed_connection_says_so(connection):
    connection.close()
    with pytest.raises(seqql.Error, match="closed"):
        connection.execute("SELECT 1")


def test_threads_share_a_connection(connection):
    def count(least):
        return len(connection.execute("MINE PATTERNS FROM log HAVING support >= $n", {"n": least}))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, [1, 2, 3, 4] * 5)) == [5, 3, 1, 0] * 5


@pytest.mark.parametrize("text", [ENDLESS_SQL, ENDLESS_SEARCH])
def test_a_timeout_stops_a_query_and_keeps_the_connection(connection, text):
    connection.register("noise", NOISE)
    with pytest.raises(seqql.LimitError, match="timeout"):
        connection.execute(text, timeout=0.3)
    assert connection.execute(COMMON).to_dicts() == ROWS


def test_another_thread_cancels_a_search():
    searching = threading.Event()
    with seqql.connect(on_progress=lambda *_: searching.set()) as connection, ThreadPoolExecutor(1) as pool:
        connection.register("noise", NOISE)
        search = pool.submit(connection.execute, ENDLESS_SEARCH, timeout=120)
        assert searching.wait(120)
        connection.cancel()
        assert isinstance(search.exception(), seqql.Cancelled)
        assert connection.execute("SELECT 1 AS one")["one"] == [1]


def test_set_changes_an_option_and_default_restores_it(connection):
    with pytest.raises(seqql.LimitError, match="max_patterns"):
        connection.execute(f"SET max_patterns = 2; {COMMON}")
    assert len(connection.execute(f"SET max_patterns = DEFAULT; {COMMON}")) == 3


@pytest.mark.parametrize(
    ("text", "option", "value"),
    [
        ("memory_limit = '1.5GB'", "memory_limit", 1_500_000_000),
        ("MEMORY_LIMIT = '64 MiB'", "memory_limit", 64 * 2**20),
        ("timeout = 2 minutes", "timeout", 120),
        ("timeout = none", "timeout", None),
        ("threads = 3", "threads", 3),
    ],
)
def test_set_reads_units(connection, text, option, value):
    connection.execute(f"SET {text}")
    assert getattr(connection.options.limits, option) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("treads = 2", "did you mean threads"),
        ("threads = 0", "whole number"),
        ("threads = 1.5", "whole number"),
        ("memory_limit = 'lots'", "such as '2GB'"),
        ("timeout = -1", "above 0"),
        ("escape_formulas = 3", "true or false"),
    ],
)
def test_set_refuses_nonsense(connection, text, message):
    with pytest.raises(seqql.QueryError, match=message):
        connection.execute(f"SET {text}")


@pytest.mark.parametrize(
    "text",
    [
        "threads = 2",
        "max_patterns = 101",
        "timeout = 61",
        "timeout = none",
        "memory_limit = '2GB'",
    ],
)
def test_a_stranger_can_lower_the_limits_but_not_raise_them(text):
    with seqql.connect(allow_files=False, threads=1, max_patterns=100, timeout=60, memory_limit="1GB") as connection:
        with pytest.raises(seqql.Error, match="does not allow"):
            connection.execute(f"SET {text}")
        connection.execute("SET max_patterns = 5; SET max_patterns = 100")


def test_a_stranger_gets_no_more_time_by_sending_more_statements():
    quick = "SELECT count(*) FROM range(3000000) WHERE hash(range) = 1;"
    with pytest.raises(seqql.LimitError, match="timeout"):
        seqql.query(quick * 2000, allow_files=False, timeout=0.5)


def test_the_rows_of_a_select_count_against_memory_limit():
    wide = "SELECT repeat('x', 1000) || range AS x FROM range($rows) ORDER BY range DESC"
    assert seqql.query(wide, params={"rows": 3}, memory_limit="50MB")["x"][0].endswith("x2")
    with pytest.raises(seqql.LimitError, match="memory_limit"):
        seqql.query("SELECT repeat('x', 1000) || range FROM range(200000)", memory_limit="50MB")


def test_a_stranger_cannot_write_a_file(tmp_path):
    with pytest.raises(seqql.Error):
        seqql.query("COPY (SELECT 1) TO $path", params={"path": str(tmp_path / "out.html")}, allow_files=False)
    assert list(tmp_path.iterdir()) == []


def test_pandas_needs_no_pyarrow():
    program = (
        "import sys; sys.modules['pyarrow'] = None; import seqql; print(seqql.query('SELECT 7 n').to_pandas().n[0])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "7\n"


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(seqql.Error, match="pip install polars"):
        seqql.query("SELECT 1").to_polars()


def test_rows_line_up_across_batches():
    numbers = np.arange(2 * BATCH_ROWS + 5)
    halves = np.where(numbers % 3, numbers / 2, np.nan)
    parities = Labels(numbers % 2, Texts.of(["even", "odd"]))
    columns = {"n": Batched(numbers.__getitem__, threads=2), "half": lambda: halves, "parity": parities}
    result = seqql.Result(columns, len(numbers))
    assert result["n"] == numbers.tolist()
    with seqql.connect() as connection:
        connection.register("t", result)
        agrees = "half IS NOT DISTINCT FROM if(n % 3 > 0, n / 2, NULL) AND (parity = 'odd') = (n % 2 = 1)"
        assert connection.execute(f"SELECT count(DISTINCT n) AS n FROM t WHERE {agrees}")["n"] == [len(numbers)]
    assert result.to_polars()["half"].null_count() == np.isnan(halves).sum()


def test_take_gathers_strings_across_batches():
    names = ["", "a", "café", "long name"]
    indexes = np.random.default_rng(0).integers(0, 4, 150_000)
    assert take(Texts.of(names), indexes).tolist() == [names[index] for index in indexes]


def test_a_page_keeps_to_the_memory_limit(tmp_path):
    with pytest.raises(seqql.LimitError, match="the page needs"):
        seqql.query("COPY (FROM range(1000000)) TO $page", params={"page": tmp_path / "a.html"}, memory_limit="100MB")


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    (file := tmp_path / "kept.csv").write_text("kept")
    monkeypatch.setattr("os.access", lambda *_: False)  # a mode would not stop root
    with pytest.raises(seqql.DataError, match="read-only"):
        seqql.query("COPY (SELECT 1) TO $file", params={"file": file})
    assert file.read_text() == "kept"
