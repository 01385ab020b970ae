from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqql import Error
from seqql.data.ordering import sorted_keys, stable_order
from seqql.errors import QueryWarning
from seqql.language.names import event_order
from seqql.language.script import statements
from seqql.runtime import Run


def test_repeated_rows_are_one_point_whatever_their_order(bench):
    log = bench.csv("object,time,event\n10,2,b\n9,5,a\n10,2,a\n10,-1,b\n10,2,b\n")
    assert bench.points(log) == [("9", 5, "a"), ("10", -1, "b"), ("10", 2, "a"), ("10", 2, "b")]
    assert log.sequences.step_start.tolist() == [0, 1, 2, 4]


def test_events_are_coded_in_print_order(bench):
    names = ["b", "10", "9", "007", "7", "0", "00", "Z", "é", "😀", "\uffee", "1" * 30, "-1", "1.5", "NA", "a b"]
    log = bench.csv("\n".join(["event", *names]))
    assert log.events.tolist() == sorted(names, key=event_order)
    assert [log.events[log.event_code(name)] for name in names] == names
    assert log.event_code("c") is None
    assert log.printed_events[log.event_code("a b")] == "'a b'"


def test_several_columns(bench):
    log = bench.csv("a,b,verb,things\nx:y,z,buy,p; q\nx,y:z,see,p\n", "OBJECT (a, b), EVENT (verb, things), SPLIT ';'")
    assert bench.points(log) == [("x:y:z", 1, "see:p"), ("x:y:z", 1, "buy:p"), ("x:y:z", 1, "buy:q")]
    assert len(log.objects) == 2


@pytest.mark.parametrize(("then", "steps"), [("ROW", "a b c d"), ("n", "bc a d"), ("day", "d c b a")])
def test_then_orders_equal_times(bench, then, steps):
    text = "time,event,n,day\n1,a,10,14/01/2026\n1,b,9.5,01/01/2026\n1,c,9.50,02/01/2025\n1,d,,01/02/2024\n"
    log = bench.csv(text, f"OBJECT NONE, TIME time THEN {then}")
    events = "".join(event for _, _, event in bench.points(log))
    starts = log.sequences.step_start.tolist()
    assert " ".join(events[begin:end] for begin, end in pairwise(starts)) == steps
    assert log.tie_broken


def test_nothing_that_changes_the_answer_is_guessed(bench):
    with pytest.raises(Error, match=r"(?s)not used: user, unit price.*OBJECT NONE.*TIME ROW"):
        bench.csv("user,unit price,event\nu,1,a\nv,2,b\n")
    assert len(bench.log("'log.csv'", ["user", '"Unit Price" > 1']).objects) == 1
    with pytest.raises(Error, match="not used: user"):
        bench.log("'log.csv'", ["unit price", "event = 'user'"])
    assert bench.points("'log.csv' (OBJECT NONE, TIME ROW)") == [("1", 1, "a"), ("1", 2, "b")]


def test_unknown_columns(bench):
    with pytest.raises(Error, match=r"(?s)no column acton; its columns are user, action.*did you mean action"):
        bench.csv("Title\nuser,action\nu,a\nu,b\n", "OBJECT user, EVENT acton")
    with pytest.raises(Error, match="no column named event; its columns are user, action"):
        bench.log("'log.csv'")


@pytest.mark.parametrize(
    ("gap", "objects"),
    [("30 minutes", ["u#1", "u#1", "u#2", "v#1"]), ("0 CALENDAR days", ["u#1", "u#2", "u#2", "v#1"])],
)
def test_session_gap(bench, gap, objects):
    rows = ["u,2026-01-01 23:45:00,a", "u,2026-01-02 00:15:00,a", "u,2026-01-02 00:45:01,a", "v,2026-01-02 00:46:00,a"]
    log = bench.csv("\n".join(["object,time,event", *rows]), f"SESSION GAP {gap}")
    assert [owner for owner, _, _ in bench.points(log)] == objects
    assert log.rows.objects().tolist() == [sorted(set(objects)).index(owner) for owner in objects]


def test_steps_keep_every_row(bench):
    bench.write("plant.csv", "t,pump,valve\n3,on,\n1,off,x\n3,off,y\n")
    [query] = statements("MINE DEPENDENCIES FROM 'plant.csv' (TIME t) OVER (Valve, pump) LAG 1 LIMIT 1")
    with pytest.warns(QueryWarning, match="1 of the rows repeat the time"):
        steps = bench.database.load_steps(query.source, query.over, Run())
    assert (steps.columns, steps.object_start.tolist()) == (("valve", "pump"), [0, 3])
    assert steps.codes.tolist() == [[0, 0], [-1, 1], [1, 0]]
    assert [values.tolist() for values in steps.values] == [["x", "y"], ["off", "on"]]


def test_describe(bench, db):
    bench.write("log.csv", "object,time,event\nu,0.5,a\nu,0.5,b c\nu,2,b c\nv,2,b c\n")
    facts = dict(db.execute("DESCRIBE 'log.csv'"))
    assert facts == {
        "objects": "2",
        "events": "2",
        "points": "4",
        "time": "number",
        "first time": "0.5",
        "last time": "2",
        "shortest object": "1",
        "median object": "2",
        "longest object": "3",
        "points with tied times": "50.0%",
        "commonest event 1": "'b c' (3)",
        "commonest event 2": "a (1)",
    }


KEY = st.one_of(st.integers(0, 2), st.sampled_from([-3000, 6000, 2**40]), st.integers(-(2**63), 2**63 - 1))


@settings(deadline=None)
@given(st.lists(st.tuples(KEY, KEY, KEY), min_size=1))
def test_stable_order_is_a_stable_sort(rows):
    keys = list(np.array(rows, np.int64).T)
    assert stable_order(keys).tolist() == sorted(range(len(rows)), key=rows.__getitem__)
    in_order, find_order = sorted_keys(keys)
    assert list(zip(*in_order, strict=True)) == [rows[row] for row in find_order()] == sorted(rows)
