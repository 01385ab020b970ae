import csv
import io
import os
import threading

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seqql import Error
from seqql.errors import QueryWarning

PLAIN = "object,time,event\nu1,1,café\nu1,2,b c\nu2,5,#a\n"
POINTS = [("u1", 1, "café"), ("u1", 2, "b c"), ("u2", 5, "#a")]
SAVED_AS = {
    "bom": "\ufeff" + PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "mixed line ends": PLAIN.replace("\n", "\r\n", 2),
    "no last line end": PLAIN[:-1],
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "spaces": PLAIN.replace(",", " ,\t\xa0 "),
    "quotes": '"object","time","event"\n"u1","1","café"\n"u1","2",   "b c"  \n"u2","5","#a"\n',
    "blank rows": PLAIN.replace("\n", "\n\n , ,\n   \n,,,,,\n"),
    "titles": 'Shop export; "2026\nsep=,\nevent\n\n' + PLAIN,
    "header case": PLAIN.replace("object,time,event", "Object,TIME, Event "),
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "decomposed accents": PLAIN.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(bench, text):
    assert bench.points(bench.csv(text, "OBJECT object, TIME time")) == POINTS


def test_quotes_first_met_late_are_quotes(bench):
    log = bench.csv("object,time,event\n" + "7,1,a\n" * 30_000 + '007,1,"x,""y""\nz"\n')
    assert bench.points(log) == [("007", 1, 'x,"y"\nz'), ("7", 1, "a")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("u,3,a,b", "line 7: the row has 4 fields, and the header on line 2 has 3"),
        ("u,3,a,", "line 7: the row has 4 fields"),
        ("u,3,a,,,b", "line 7: the row has 6 fields"),
        (",,,,b", "line 7: the row has 5 fields"),
        ('u,3,"a\nu,4,b', "line 7: a quoted cell is not closed"),
        ('u,3,"a"b', "line 7: a quoted cell is not closed"),
        ("\ufeffobject,time,event", "line 7: the row repeats the header"),
        ("u,soon,a", "line 7: 'soon' in column time is not a number"),
        ("u,3," + "a" * 2_100_000, "line 7: the row is longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_line_as_an_editor_counts_it(bench, row, message):
    with pytest.raises(Error, match="log.csv, " + message):
        bench.csv(f'Title\nobject,time,event\nu,1,"two\nlines"\n\n,,\n{row}\n')


def test_rows_with_an_empty_role_are_counted_and_leave_no_trace(bench):
    with pytest.warns(QueryWarning, match="4 rows of log.csv have an empty object or time or event"):
        log = bench.csv("object,time,event\n,1,x\nv,,y\nw,1,\nz,2,\nu,1,a\n")
    assert (log.objects.tolist(), log.events.tolist()) == (["u"], ["a"])


def test_encoding_is_named_and_never_guessed(bench):
    with pytest.raises(Error, match=r"(?s)line 2: the bytes are not UTF-8.*ENCODING"):
        bench.csv(PLAIN.encode("cp1252"))
    for encoding in ("cp1252", "utf-16"):
        assert bench.points(bench.csv(PLAIN.encode(encoding), f"ENCODING '{encoding}'")) == POINTS
    with pytest.raises(Error, match="rot13"):
        bench.csv(PLAIN, "ENCODING 'rot13'")


def test_skip_and_delimiter(bench):
    text = "object::time::event\nnote\n" + PLAIN.replace(",", "::")
    assert bench.points(bench.csv(text, "SKIP 2, DELIMITER '::'")) == POINTS


def test_decimal_commas_beside_semicolons(bench):
    log = bench.csv("object;time;event\nu;0,5;a\nu;1,25;b\n")
    assert (log.timeline.scale, bench.points(log)) == (100, [("u", 50, "a"), ("u", 125, "b")])
    with pytest.raises(Error, match=r"line 3: '1\.250' in column time has a point"):
        bench.csv("object;time;event\nu;0,5;a\nu;1.250;b\n")


def test_a_single_column_may_hold_split_events(bench):
    assert bench.points(bench.csv("event\na,b\nc,d\n", "SPLIT ','")) == [
        ("1", 1, "a"),
        ("1", 1, "b"),
        ("1", 2, "c"),
        ("1", 2, "d"),
    ]


def test_a_role_column_may_not_be_named_twice(bench):
    with pytest.raises(Error, match="more than one column named event"):
        bench.csv("object,time,event,Event\nu,1,a,b\n")


def test_empty_files(bench):
    with pytest.raises(Error, match="is empty"):
        bench.csv("\n \n")
    with pytest.warns(QueryWarning, match="has no rows"):
        assert bench.points(bench.csv("object,time,event")) == []


def test_short_rows_are_padded_with_a_warning(bench):
    with pytest.warns(QueryWarning, match="line 3 is the first row with fewer fields"):
        assert len(bench.points(bench.csv("object,time,event,note\nu,1,a,x\nu,2,b\n"))) == 2


def test_padding_is_not_an_unused_column(bench):
    assert bench.points(bench.csv("time,event,,\n1,a,,\n")) == [("1", 1, "a")]
    with pytest.raises(Error, match="not used: column3"):
        bench.csv("time,event,,\n1,a,u,\n")


CELLS = st.sampled_from(["a", "é", "", " b ", '"c,d"', '"e""f"', '""', '"g\nh"', ' "i" ', 'j"k', "\xa0l"])


@settings(deadline=None, max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(CELLS, CELLS), max_size=6), st.integers(1, 20))
def test_rows_are_the_same_wherever_blocks_end(bench, db, monkeypatch, rows, block):
    monkeypatch.setattr("seqql.data.readers.files.BLOCK", block)
    text = "".join(f"{number},{left},{right}\n" for number, (left, right) in enumerate(rows))
    bench.write("log.csv", "n,x,y\n" + text)
    expected = [
        tuple(cell.strip() or None for cell in row[1:]) for row in csv.reader(io.StringIO(text), skipinitialspace=True)
    ]
    assert list(db.execute("SELECT x, y FROM 'log.csv'")) == expected


def test_a_header_that_lacks_a_role_is_refused_before_the_rows_are_read(bench):
    with pytest.raises(Error, match="no column named event; its columns are a, b"):
        bench.csv("a,b\n1,2\n1,2\n1,2,3\n")
    with pytest.raises(Error, match=r"(?s)line 1: the line holds NUL bytes.*ENCODING"):
        bench.csv("event\na\n".encode("utf-16-le"))


def test_other_roles_share_the_rows_of_a_file(bench):
    by_event, by_time = bench.csv(PLAIN), bench.log("'log.csv' (EVENT time)")
    assert by_event.rows.table is by_time.rows.table


def test_a_pipe_is_a_file(bench):
    os.mkfifo("log.csv")
    threading.Thread(target=bench.write, args=("log.csv", PLAIN)).start()
    assert bench.points("'log.csv'") == POINTS
