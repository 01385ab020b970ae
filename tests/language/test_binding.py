"""What statements mean."""

from datetime import timedelta
from fractions import Fraction
from pathlib import Path

import pytest

from seqql.errors import QueryError
from seqql.language import statements as bound
from seqql.language.columns import result_columns
from seqql.language.conditions import Compare
from seqql.language.printer import printed
from seqql.language.query import Batches, Dependencies, LastBatches, Method, Period, Query, SortKey
from seqql.language.script import statements
from seqql.language.shapes import Event, Symbol
from seqql.language.sources import File, Name, Roles, Select, Source
from seqql.language.timing import Duration, Scale

TABLE = Source(Name("t"))


def mine(clauses, **params):
    (query,) = statements(f"MINE PATTERNS FROM t {clauses}", params)
    return query


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("gap = 1 step", "gap >= 1 step, gap <= 1 step"),
        ("GAP between 0 and 2 Calendar Weeks", "gap >= 0 CALENDAR weeks, gap <= 2 CALENDAR weeks"),
        ("gap BETWEEN 1 hour AND 2 days", "gap >= 1 hour, gap <= 2 days"),
        ("30minutes > span", "span < 30 minutes"),
        ("(spread = 0 AND (span <= 1.5))", "spread <= 0, span <= 1.5"),
        ("gap <= 1 block AND span <= 2 batches", "gap <= 1 block, span <= 2 batches"),
    ],
)
def test_limits(written, meant):
    assert ", ".join(map(printed, mine(f"WHERE {written} LIMIT 1").limits)) == meant


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        (timedelta(hours=36), "36 hours"),
        (timedelta(microseconds=1500), "1.5 milliseconds"),
        ("2 STRICT business_days", "2 STRICT business_days"),
        ("5", "5"),
        (0.1, "0.1"),
    ],
)
def test_durations_as_parameters(value, meant):
    assert printed(mine("WHERE gap <= $wait", wait=value).limits[0].duration) == meant


def test_percentages_are_exact():
    share = Compare("frequency", ">=", Fraction(7, 100))
    assert mine("HAVING support >= 7%").having == share
    assert mine("HAVING support >= $p", p="7%").having == share
    assert mine("HAVING support >= $p%", p=7).having == share


def test_a_parameter_is_never_query_text():
    assert mine("MATCHING $e", e="a -> _").shape.terms == (Event("a -> _"),)
    assert mine("MATCHING $e DEFINE dear AS price > 1", e="dear").shape.terms == (Event("dear"),)
    with pytest.raises(QueryError, match="not a number"):
        mine("LIMIT $n", n="1; DROP TABLE t")


def test_paths_and_sql_take_parameters():
    text = "DESCRIBE $path; SELECT $n, '$other' /* $other */"
    assert statements(text, {"path": Path("a.csv"), "n": 3, "other": 4}) == [
        bound.Describe(Source(File("a.csv"))),
        Select("SELECT $n, '$other'", (("n", 3),)),
    ]


def test_sql_runs_to_a_comma_or_clause_outside_brackets_quotes_and_comments():
    first = "count IN (1, 2) /* , */ AND note = 'a, WHERE;' AND tags[1] = $$x)$$ AND s.limit > 1"
    query = mine(f"MATCHING (a, b) DEFINE a AS {first}, b AS price > $p -- dear\nCOUNT BY CDIST", p=5)
    assert query.shape.terms == (Symbol("a", first), Symbol("b", "price > $p"))
    assert (query.parameters, query.method) == ((("p", 5),), Method.DISTINCT)


def test_a_symbol_ignores_case_unless_that_would_hide_an_event():
    symbol = Symbol("Dear", "x")
    assert mine("MATCHING (dear, 'Dear') DEFINE Dear AS x").shape.terms == (symbol, Event("Dear"))
    assert mine("MATCHING (dear, Dear) DEFINE Dear AS x").shape.terms == (Event("dear"), symbol)


def test_node_conditions_are_split_from_limits():
    tests = [
        "x.p BETWEEN y.p AND 9",
        "x.a = 1 AND y.a = 2 OR NOT x.b",
        "CASE WHEN x.a AND y.b THEN 1 END = 1",
        "(x.p - y.p) * 2 < 3",
    ]
    where = f"{tests[0]} AND span <= 5 AND ({tests[1]}) AND ({tests[2]} AND {tests[3]} AND length = 2)"
    query = mine(f"MATCHING ALL NODES x:a -> y:_ WHERE {where}")
    assert [condition.sql for condition in query.node_conditions] == tests
    assert (printed(query.limits[0]), printed(query.where)) == ("span <= 5", "length = 2")


def test_keywords_are_columns_where_only_a_column_fits():
    roles = mine("(OBJECT (order, no), TIME time FORMAT '%Y' THEN \"row\", EVENT from, SKIP 2)").source.roles
    assert roles == Roles(
        (Name("order"), Name("no")), Name("time"), False, "%Y", Name("row"), False, (Name("from"),), skip=2
    )
    query = mine("GROUP BY no HAVING no = 1 AND pattern NOT IN ('a', 'b') ORDER BY No DESC, 3")
    assert printed(query.having) == "no = '1' AND NOT (pattern = 'a' OR pattern = 'b')"
    assert query.order == (SortKey("no", descending=True), SortKey("support"))


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("MINE PATTERNS FROM t MATCHING ALL NODES b -> a:_, b:_", "pattern support frequency length a b"),
        ("MINE PARALLEL EPISODES FROM t MATCHING b & a", "pattern support frequency length"),
        ("MATCH ALL NODES start:a -> end:b FROM t", "object pattern start end times"),
        (
            "MINE PATTERNS FROM t PROFILE (job) GROUP BY plan",
            "plan profile pattern support frequency length other_frequency growth p_value",
        ),
        (
            "MINE PATTERNS FROM t ORDER BY support_max",
            "pattern support frequency length support_max first_batch last_batch",
        ),
    ],
)
def test_result_columns(text, columns):
    assert result_columns(*statements(text)) == tuple(columns.split())


def test_rules():
    (query,) = statements("MINE RULES FROM t HAVING significance > 2 AND confidence >= 80%")
    assert (printed(query.shape), printed(query.having)) == (".+ => .", "lift > 2 AND confidence >= 0.8")


def test_a_parallel_episode_is_read_in_print_order():
    assert printed(statements("MATCH b & 10 & a & 9 & a FROM t")[0].shape) == "9 & 10 & a & a & b"


def test_stream_ranges():
    assert mine("BATCHES 5 TO 17").batches == Batches(5, 17)
    assert mine("LAST 8 BATCHES").batches == LastBatches(8)
    assert mine("BETWEEN '2026-01-01' AND 5").batches == Period("2026-01-01", Fraction(5))


STATEMENTS = {
    "create or replace sequences s from t (object none, time row)": bound.CreateSequences(
        Name("s"), Source(Name("t"), Roles(object=(), time_is_row=True)), replace=True
    ),
    "CREATE TAXONOMY k FROM t (PARENT p, DELIMITER ';')": bound.CreateTaxonomy(
        Name("k"), Source(Name("t"), Roles(delimiter=";")), Name("child"), Name("p")
    ),
    "CREATE GRANULARITY g AS business_day EXCEPT HOLIDAYS 'FI'": bound.CreateGranularity(
        Name("g"), bound.Except(Name("business_day"), holidays="FI")
    ),
    "CREATE GRANULARITY g EVERY 8 hours STARTING '2026-01-01'": bound.CreateGranularity(
        Name("g"), bound.Every(Duration(Fraction(8), Scale.ELAPSED, "hour"), "2026-01-01")
    ),
    "CREATE GRANULARITY g EVERY 10 STARTING -3": bound.CreateGranularity(
        Name("g"), bound.Every(Duration(Fraction(10)), Fraction(-3))
    ),
    "CREATE GRANULARITY g FROM t (START first, END end)": bound.CreateGranularity(
        Name("g"), bound.Intervals(TABLE, Name("first"), Name("end"))
    ),
    "CREATE TABLE r AS (MINE PATTERNS FROM t)": bound.CreateTable(Name("r"), Query(TABLE)),
    "CREATE TABLE r AS WITH a AS (SELECT 1) FROM a": bound.CreateTable(
        Name("r"), Select("WITH a AS (SELECT 1) FROM a")
    ),
    "CREATE STREAM t (ERROR 0.1%, TILT (4, 24)) WHERE length <= 6": bound.CreateStream(
        Name("t"), Fraction(1, 1000), Query(TABLE, where=Compare("length", "<=", Fraction(6))), tilt=(4, 24)
    ),
    "INSERT INTO s FROM t ID 'monday'": bound.Insert(Name("s"), TABLE, "monday"),
    "MINE DEPENDENCIES FROM t OVER (a) LAG 3 BLOCK 2 LIMIT 5": Dependencies(TABLE, (Name("a"),), 3, 5, 2),
    "COPY (SELECT 1, 2) TO 'out' (FORMAT CSV)": bound.Copy(Select("SELECT 1, 2"), File("out"), "csv"),
    "EXPLAIN DOT MINE PATTERNS FROM t": bound.Explain(Query(TABLE), dot=True),
    "DROP STREAM IF EXISTS s": bound.Drop("stream", Name("s"), if_exists=True),
    "SET memory_limit = 2GB": bound.Set(Name("memory_limit"), "2 GB"),
    "SET max_patterns = 1_000": bound.Set(Name("max_patterns"), Fraction(1000)),
    "\ufeff;; SHOW TABLES; -- done": bound.ShowTables(),
}


@pytest.mark.parametrize("text", STATEMENTS)
def test_statements(text):
    assert statements(text) == [STATEMENTS[text]]


@pytest.mark.parametrize("duration", ["INTERVAL 5 MINUTE", "interval '5 minutes'", "INTERVAL '5' MINUTES"])
def test_a_duration_may_be_written_as_in_sql(duration):
    query = "MATCH interval -> b FROM t WHERE gap <= "
    assert statements(query + duration) == statements(query + "5 minutes")
