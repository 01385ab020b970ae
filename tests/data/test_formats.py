import subprocess
import sys
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from seqql import Error
from seqql.errors import QueryWarning

COLUMNS = {"object": ["1", "1", "1", "2"], "time": [1, 1, 2, 1], "event": ["10", "2", "007", "2"]}
POINTS = [("1", 1, "2"), ("1", 1, "10"), ("1", 2, "007"), ("2", 1, "2")]
RECORDS = [
    '{"object": 1, "time": 1, "event": [10, "2"]}',
    '{"Event": "007", "time": 2, "object": "1"}',
    '{"object": 2, "time": 1, "event": 2, "more": {"a": 1}}',
]
SETS = {"object": [1, 1, 2], "time": [1, 2, 1]}
FILES = {
    "log.CSV.gz": "object,time,event\n1,1,10\n1,1,2\n1,2,007\n2,1,2\n",
    "log [1].tsv": "object\ttime\tevent\n1\t1\t10\n1\t1\t2\n1\t2\t007\n2\t1\t2\n",
    "log.json": "\ufeff[\n" + ",\n".join(RECORDS) + "]",
    "log.jsonl": "\n\n".join(RECORDS),
    "log.spmf": "# note\r\n@CONVERTED_FROM_TEXT\r\n10 2 10 -1 007 -1 -2\r\n\r\n2 -2",
    "log.basket": "1 1 2 10 2\n\n1 2 1 007\r\n2 1 1 2",
}
XES = """<?xml version="1.0"?><log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="DEFAULT"/></global>
<trace><event><string key="concept:name" value="a"><string key="concept:name" value="nested"/></string>
<date key="time:timestamp" value="1970-01-01T02:00:01.000+02:00"/></event><string key="concept:name" value="NA"/>
</trace><trace><event><string key="concept:name" value="b"/><date key="time:timestamp" value="%s"/></event>
</trace></log>"""


@pytest.mark.parametrize("name", FILES)
def test_text_formats_agree(bench, name):
    bench.write(name, FILES[name])
    assert bench.points(f"'{name}'") == POINTS


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).astype({"object": float, "event": "category"}).set_index("time"),
        pd.DataFrame(SETS | {"event": [{10, 2}, "007", [2]], "bin": pd.cut([1, 2, 3], 2)}),
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pa.table(COLUMNS),
        pa.table(SETS | {"event": [["10", "2", None], ["007"], ["2"]]}),
        [[{10, 2}, "007"], [2]],
        pd.Series([[{10, 2}, "007"], [2]]),
    ],
)
def test_frames_and_lists_agree(bench, frame):
    bench.database.register("Log", frame)
    assert bench.points("log") == POINTS


def test_parquet(bench, tmp_path):
    pq.write_table(pa.table(COLUMNS), "log[1].parquet")
    bench.write("log.parquet.gz", (tmp_path / "log[1].parquet").read_bytes())
    assert bench.points("'log[1].parquet'") == bench.points("'log.parquet.gz'") == POINTS


def test_xlsx_finds_its_sheet_and_header(bench):
    book = openpyxl.Workbook()
    book.active.append(["Cover page"])
    sheet = book.create_sheet("Data")
    for row in [[], ["Title"], ["object", "time", "event"], [7, date(1970, 1, 2), "007"], [], [7, date(1970, 1, 3), 7]]:
        sheet.append(row)
    book.save("log.xlsx")
    log = bench.log("'log.xlsx'")
    assert log.timeline.kind == "date"
    assert bench.points(log) == [("7", 86_400_000_000, "007"), ("7", 172_800_000_000, "7")]
    sheet.append([7, datetime(1970, 1, 4, 0, 0, 1), "c"])
    sheet.append([7, "soon", "c"])
    book.save("log.xlsx")
    with pytest.raises(Error, match="sheet Data, row 8: 'soon'"):
        bench.log("'log.xlsx'")


def test_xes_needs_no_roles(bench):
    bench.write("log.xes.gz", XES % "1970-01-01T00:00:02Z")
    assert bench.points("'log.xes.gz'") == [("#2", 2_000_000, "b"), ("NA", 1_000_000, "a")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.spmf", "1 -1 -2\n1 -1 2 -1\n", "line 2: the sequence does not end with -2"),
        ("x.spmf", "1 -1 -2\r1 -3 -2\r", "line 2: '-3' is not an item"),
        ("x.spmf", "<1> 1 -1 -2\n", "line 1: '<1>' is not an item"),
        ("x.basket", "1 1 1 a\n1 2 3 a b\n", "line 2: the size is '3', and 2 items follow"),
        ("x.basket", "1 1 2 a b\n\n1 x 1 a\n", "line 3: 'x' in column time"),
        ("x.xes", XES % "never", "line 5: 'never' in column time:timestamp"),
        ("x.xes", "<log>\n<trace>\n</log>", "line 3: the XML is not well formed"),
        ("x.xes", '<!DOCTYPE l [<!ENTITY a "b">]><log/>', "line 1: an XES file cannot declare XML entities"),
        ("x.jsonl", '{"event": "a"}\n\n{"event": }\n', "line 3: the JSON is malformed"),
        ("x.json", '[{"event": "a"},\n{"event": "b"', "line 2: the JSON is malformed"),
        ("x.json", '[{"event": "a"},\n]', "line 2: the JSON is malformed"),
        ("x.json", '[{"event": "a"}]\n[]', "line 1: the JSON is malformed"),
        ("x.json", '[{"event": "a"},\n 5]', "line 2: the record is not a JSON object"),
        ("x.jsonl", '{"event": "a", "time": 1}\n\n{"event": "a", "time": "x"}', "line 3: 'x' in column time"),
        ("x.parquet", "text", "cannot read x.parquet as Parquet"),
        ("x.xlsx", "text", "cannot read x.xlsx as xlsx"),
        ("x.dat", "event\na\n", "cannot tell the format of x.dat"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_name_the_cause(bench, name, content, message):
    bench.write(name, content)
    with pytest.raises(Error, match=message):
        bench.log(f"'{name}'")


def test_a_cut_off_archive_is_an_error(bench, tmp_path):
    bench.write("log.csv.gz", FILES["log.CSV.gz"])
    (tmp_path / "log.csv.gz").write_bytes((tmp_path / "log.csv.gz").read_bytes()[:-12])
    with pytest.raises(Error, match=r"cannot read log\.csv\.gz"):
        bench.log("'log.csv.gz'")


def test_spmf_keeps_numbers_and_times_past_empty_parts(bench):
    bench.write("log.spmf", "-2\n214575478 -1 -1 0 -1 99999999999999 -1 -2\n")
    with pytest.warns(QueryWarning, match="1 empty sequence"):
        assert bench.points("'log.spmf'") == [("2", 1, "214575478"), ("2", 3, "0"), ("2", 4, "99999999999999")]


def test_spmf_items_take_their_names(bench):
    bench.write("a.spmf", "@ITEM=1=rye bread\n@ITEM=2=jam\n@ITEM=3=a=b\n@ITEM=4=jam\n@ITEM=-1=|\n1 3 5 -1 2 4 -1 -2\n")
    assert [event for _, _, event in bench.points("'a.spmf'")] == ["5", "a=b", "rye bread", "jam#2", "jam#4"]
    bench.write("b.spmf", "\n@ITEM=1=tea\n1 -1 -2\n")
    with pytest.raises(Error, match=r"b\.spmf, line 2: the item 1 is named both 'rye bread' and 'tea'"):
        bench.log("'*.spmf'")


def test_spmf_needs_no_duckdb_and_csv_no_pandas(bench):
    bench.write("a.spmf", FILES["log.spmf"])
    bench.write("a.tsv", FILES["log [1].tsv"])
    script = """
import sys, seqql
with seqql.connect() as db:
    db.execute("DESCRIBE 'a.spmf'")
    assert "duckdb" not in sys.modules
    db.execute("DESCRIBE 'a.tsv'")
    assert "duckdb" in sys.modules and not {"pandas", "pyarrow"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_glob_reads_files_in_order_of_name_and_matches_columns_by_name(bench):
    bench.write("logs/2.csv", "EVENT;object\nb;u\n")
    bench.write("logs/1.csv", "object,event\nu,a\n")
    assert bench.points("'logs/*.csv'") == [("u", 1, "a"), ("u", 2, "b")]
    with pytest.raises(Error, match=r"logs/2\.csv, line 2: 'b'"):
        bench.write("logs/1.csv", "object,event\nu,1\n")
        bench.log("'logs/*.csv' (TIME event)")
    bench.write("logs/3.csv", "object,action\nu,c\n")
    with pytest.raises(Error, match=r"logs/3\.csv has no column event"):
        bench.log("'logs/*.csv'")


def test_missing_files(bench):
    bench.write("shop.csv", "event\na\n")
    with pytest.raises(Error, match=r"(?s)there is no file shpo\.csv.*did you mean shop\.csv"):
        bench.log("'shpo.csv'")
    with pytest.raises(Error, match="no file matches"):
        bench.log("'*.tsv'")


@pytest.mark.parametrize("data", [["ab"], [{"event": "a"}], [[[["deep"]]]], {"a": 1}, [[np.array(1)]], [np.array(1)]])
def test_what_is_not_a_list_of_lists_is_refused(bench, data):
    with pytest.raises(Error, match=r"is not|cannot be used"):
        bench.database.register("log", data)
        bench.log("log")


def test_a_source_is_loaded_again_only_when_it_changes(bench):
    first = bench.csv("event\na\n")
    assert bench.log("'log.csv'") is first
    assert bench.csv("event\nbb\n").events.tolist() == ["bb"]
    bench.database.register("log", [["a"]])
    assert bench.log("log") is bench.log("LOG")
    bench.database.register("log", [["b"]])
    assert bench.log("log").events.tolist() == ["b"]


def test_a_late_value_of_a_pandas_column_has_a_say_in_its_type(bench):
    bench.database.register("log", pd.DataFrame({"event": [7] * 5001 + ["007"] + [7] * 50}))
    assert bench.log("log").events.tolist() == ["007", "7"]


@pytest.mark.parametrize("extension", ["csv", "ndjson", "parquet", "CSV.GZ"])
def test_a_row_of_a_glob_is_traced_to_its_file(bench, db, extension):
    for number, times in enumerate(["'1', '2'", "'3', '4'", "'5', 'x'"]):
        db.execute(f"COPY (SELECT unnest([{times}]) AS time, 'a' AS event) TO '{number}.{extension}'")
    with pytest.raises(Error, match=rf"2\.{extension}, (line|row) [23]: 'x'"):
        bench.log(f"'*.{extension}'")
