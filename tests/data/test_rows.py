import operator
from fractions import Fraction
from itertools import product

import pyarrow as pa
import pytest

from seqql import Error
from seqql.errors import QueryWarning
from seqql.language.conditions import NodeCondition
from seqql.language.sources import Name

TEXT = """object,time,event,price,code,paid,seen
u,2,b,10,007,true,2026-01-01 23:30:00Z
u,1,a,9.5,7,false,2026-01-02 10:00:00Z
u,2,b,,x,,
u,3,c,100,7,TRUE,2026-01-03 10:00:00Z
"""
PRICES = [9.5, 10, None, 100]  # in order of point
OPERATORS = {"<": operator.lt, "=": operator.eq, ">=": operator.ge, "!=": operator.ne}


@pytest.fixture
def rows(bench):
    return bench.csv(TEXT, "TIMEZONE 'Europe/Helsinki'").rows


def test_every_row_of_a_point_has_an_entry(rows):
    assert rows.point.tolist() == [0, 1, 1, 2]


@pytest.mark.parametrize(
    ("sql", "holding"),
    [
        ("PRICE >= 10", [1, 3]),
        ("price < $limit", [0]),
        ("code = '007'", [1]),
        ("paid", [1, 3]),
        ("day(seen) = 2", [0, 1]),
        ("price > lag(price) OVER (ORDER BY time, price)", [1]),
        ("event IN (SELECT event FROM 'log.csv' WHERE price > 50)", [3]),
    ],
)
def test_conditions_see_whole_column_types(rows, sql, holding):
    parameters = (("limit", Fraction(39, 4)), ("unused", 1))
    assert rows.holds(sql, None, parameters).nonzero()[0].tolist() == holding


def test_an_unknown_column_in_sql_is_named(rows):
    with pytest.raises(Error, match="prize"):
        rows.holds("prize > 1", None)


def test_numbers_are_exact(rows):
    values, present, scale = rows.numbers("Price", None)
    assert (values.tolist(), present.tolist(), scale) == ([95, 100, 0, 1000], [True, True, False, True], 10)
    with pytest.raises(Error, match="line 4: 'x' in column code is not a number"):
        rows.numbers("code", None)


def test_small_numbers_keep_their_digits_and_signs(bench):
    values, _, scale = bench.csv("event,p\na,2e-10\nb,0.5\n", "OBJECT NONE, TIME ROW").rows.numbers("p", None)
    assert (values.tolist(), scale) == ([2, 5 * 10**9], 10**10)
    with pytest.warns(QueryWarning, match="below 1e-9"):
        values, _, _ = bench.csv("event,p\na,-1e-50\nb,500\n", "OBJECT NONE, TIME ROW").rows.numbers("p", None)
    assert values.tolist() == [-1, 500 * 10**9]


def test_labels_keep_their_spelling(rows):
    column, codes, names = rows.labels(Name("PRICE"))
    assert (column, codes.tolist(), names.tolist()) == ("price", [2, 0, -1, 1], ["10", "100", "9.5"])


def test_nan_meets_no_condition(bench):
    bench.database.register("log", pa.table({"event": ["a", "b"], "price": [float("nan"), 10.0]}))
    assert bench.log("log", ["price"]).rows.holds("price > 9", None).tolist() == [False, True]


def test_rows_of_lists(bench):
    bench.database.register("log", [["b", ["b", "a"]], ["a"]])
    assert bench.log("log").rows.holds("event = 'a' AND time = 2", None).tolist() == [False, True, False, False]


@pytest.mark.parametrize(
    ("sql", "expected", "by_rank"),
    [
        ("y.price < x.price", lambda x, y: y < x, True),
        ("X.price + 0.5 = y.price", lambda x, y: x + 0.5 == y, True),
        ("x.price <> y.price", lambda x, y: x != y, True),
        ("abs(x.price - y.price) < 3", lambda x, y: abs(x - y) < 3, False),
        ("y.price + x.price > 100", lambda x, y: x + y > 100, False),
    ],
)
def test_relations(rows, sql, expected, by_rank):
    relation = rows.relation(NodeCondition(sql), ["x", "unused", "y"])
    assert (relation.operator is not None) == by_rank
    for x, y in product(range(4), repeat=2):
        entry = {0: x, 2: y}
        classes = [int(of[entry[node]]) for node, of in zip(relation.nodes, relation.classes, strict=True)]
        if by_rank:
            holds = min(classes) >= 0 and OPERATORS[relation.operator](*classes)
        else:
            holds = classes in relation.allowed.tolist()
        assert holds == (None not in (PRICES[x], PRICES[y]) and expected(PRICES[x], PRICES[y]))


def test_a_relation_on_one_node(rows):
    relation = rows.relation(NodeCondition("y.price IS NULL"), ["x", "y"])
    assert relation.nodes == (1,)
    assert [[number] in relation.allowed.tolist() for number in relation.classes[0]] == [False, False, True, False]


def test_numbers_are_not_compared_as_text(rows):
    with pytest.raises(Error, match="line 2: '007' in column code"):
        rows.relation(NodeCondition("x.price < y.code"), ["x", "y"])


def test_a_taxonomy_names_its_cycle(bench, db):
    bench.write("kinds.csv", "child,parent\nfig,fruit\nfood,\nfruit,food\nfood,dry goods\ndry goods,fruit\n")
    with pytest.raises(Error, match=r"cycle: .*fruit -> food") as raised:
        db.execute("CREATE TAXONOMY kinds FROM 'kinds.csv' (CHILD child, PARENT parent)")
    assert "fig" not in raised.value.reason


@pytest.mark.parametrize("gap", ["NA", "N/A", "null", "-", "NaN", "#N/A"])
def test_a_missing_number_is_null(bench, gap):
    rows = bench.csv(f"object,event,price\nu,1,{gap}\nu,{gap},10\nu,2,8.5\n", "TIME ROW").rows
    assert rows.holds("price > 9", None).tolist() == [False, True, False]
    assert rows.holds(f"event = '{gap}'", None).tolist() == [False, True, False]
    values, present, _ = rows.numbers("price", None)
    assert values[present].tolist() == [100, 85]


@pytest.mark.parametrize(
    "query",
    [
        "MINE PATTERNS FROM 'log.csv' MATCHING x DEFINE x AS price > 9",
        "MINE PATTERNS FROM 'log.csv' MATCHING x DEFINE x AS price = 9",
        "MINE PATTERNS FROM 'log.csv' MATCHING ALL NODES x:_ -> y:_ WHERE x.price < y.price",
        "SELECT avg(price) FROM 'log.csv'",
    ],
)
def test_the_cell_that_makes_a_column_text_is_named(bench, db, query):
    bench.write("log.csv", "object,time,event,price\nu,1,a,9\nu,2,a,NA\nu,3,a,10\nv,4,a,12 kg\n")
    with pytest.raises(Error, match=r"log\.csv, line 5: '12 kg' in column price"):
        db.execute(query)
