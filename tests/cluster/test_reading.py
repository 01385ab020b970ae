"""Workers that read a file block by block read it as one machine does."""

from datetime import datetime, timedelta

import pandas as pd
import pytest

import seqql
from tests.cluster.inline import connect_inline

ROWS = [(f"u{row % 20}", row // 20 + 1, "abc"[row * row % 11 % 3]) for row in range(200)]


def csv(path, time=str, last_lines=(), first_lines=(), end="\n"):
    rows = (f"{user},{time(number)},{event}" for user, number, event in ROWS)
    path.write_bytes(end.join([*first_lines, "object,time,event", *rows, *last_lines]).encode())
    return f"MATCH a -> _ FROM '{path}'"


def test_a_title_crlf_and_incomplete_rows(agreed, tmp_path):
    first, last = ["\ufeffExport", ""], [",3,a", "u1,,a", "u2,4", "u5,5,"]
    _, plan = agreed(csv(tmp_path / "log.csv", first_lines=first, last_lines=last, end="\r\n"))
    assert "load: on the workers" in plan


def test_parquet_files_keep_their_order_of_rows(agreed, tmp_path):
    frame = pd.DataFrame(ROWS, columns=["object", "time", "event"])
    frame["time"] = [datetime(2026, 3, 1) + timedelta(days=number // 3) for number in frame["time"]]
    for number, begin in enumerate(range(0, len(frame), 70)):
        frame[begin : begin + 70].to_parquet(tmp_path / f"{number}.parquet", row_group_size=16)
    source = f"'{tmp_path}/*.parquet' (TIME time THEN ROW, TIMEZONE 'Europe/Helsinki')"
    _, plan = agreed(f"MATCH a -> _ FROM {source} WHERE gap = 1 step AND NO z WITHIN 2 CALENDAR days AFTER")
    assert "load: on the workers" in plan


@pytest.mark.parametrize(
    ("time", "last_line"),
    [
        (str, "u1,2.5,b"),
        ("{:02}/03/2026".format, "u1,25/03/2026,b"),
        ("03/{:02}/2026".format, "u1,03/25/2026,b"),
        ("2026-03-{:02}".format, "u1,2026-03-04T12:00:00+02:00,b"),
    ],
)
def test_one_late_cell_settles_the_whole_column(agreed, tmp_path, time, last_line):
    rows, plan = agreed(csv(tmp_path / "log.csv", time, [last_line]))
    assert not isinstance(rows, str)
    assert "load: on the workers" in plan


def test_one_late_cell_makes_a_column_text_for_a_condition(agreed, tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("\n".join(["object,time,event,code", *(f"{u},{t},{e},{t}" for u, t, e in ROWS), "u1,1,a,007"]))
    rows, plan = agreed(f"MATCH low FROM '{path}' DEFINE low AS code < '2' COUNT BY OVERLAPPING OCCURRENCES")
    assert {row["start"] for row in rows} == {1, 10}
    assert "load: on the workers" in plan


@pytest.mark.parametrize(("last_line", "fault"), [("u1,soon,a", "'soon'"), ("u1,1,a,b", "4 fields")])
def test_a_bad_row_is_named_by_its_line(agreed, tmp_path, last_line, fault):
    error, _ = agreed(csv(tmp_path / "log.csv", last_lines=[last_line]))
    assert "line 202" in error
    assert fault in error


def test_a_quoted_cell_across_blocks(agreed, tmp_path):
    rows, plan = agreed(csv(tmp_path / "log.csv", last_lines=['u1,20,"' + "u2,1,a\n" * 400 + '"']))
    assert any("u2,1,a" in row["pattern"] for row in rows)
    assert "load: on the client" in plan


def test_a_condition_on_all_rows_is_judged_on_all_rows(agreed, tmp_path):
    csv(path := tmp_path / "log.csv", last_lines=["u1,50,b"])
    rows, plan = agreed(f"MATCH latest FROM '{path}' DEFINE latest AS time = max(time) OVER ()")
    assert len(rows) == 1
    assert "on the client, since a condition may look beyond its own row" in plan


def test_an_unknown_column_is_refused_in_the_same_words(agreed, tmp_path):
    error, _ = agreed(csv(tmp_path / "log.csv") + " WHERE sum(price) < 3")
    assert "has no column price; its columns are object, time, event" in error


def test_many_parts_are_shuffled_in_stages(tmp_path, monkeypatch):
    monkeypatch.setattr("seqql.cluster.spread.MOST_WAYS", 3)
    query = csv(tmp_path / "log.csv")
    with connect_inline(9, "EVE-S") as connection:
        assert connection.execute(query).to_dicts() == seqql.query(query).to_dicts() != []
        tasks = [task.__name__ for task, _ in connection._workers.answers]
    assert tasks.count("deal") == tasks.count("load_part") == 9
    assert tasks.count("hands_for") == 2 * 9 * 3
