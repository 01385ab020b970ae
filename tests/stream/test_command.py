"""`seqql stream`, and how it cuts its input."""

import io
import json
import subprocess
import threading
from datetime import timedelta
from fractions import Fraction

import pytest

from seqql.cli.batches import Cutter, Records
from seqql.cli.main import main
from seqql.language.sources import Name, Roles

SCRIPT = """CREATE STREAM s (ERROR 1%) WHERE length <= 2;
            INSERT INTO s FROM stdin ID 'log';
            MINE PATTERNS FROM s WHERE length = 2 HAVING support >= 50%"""
LOG = "object,time,event\n" + "".join(f"{row // 2},{row},{'ab'[row % 2]}\n" for row in range(12))


def cut(text, roles=None, **limits):
    roles = roles or Roles()
    batches = Cutter(roles, **limits).batches(Records(io.StringIO(text, newline=""), roles))
    return [(batch[0].first_line, batch[-1].last_line) for batch in batches]


@pytest.fixture
def stream(tmp_path, monkeypatch, capfd):
    """Runs the command on some input. Gives its status, each result's supports, and its messages."""

    def run(text, *options, script=SCRIPT):
        (tmp_path / "input").write_bytes(text.encode(errors="surrogateescape"))
        with (tmp_path / "input").open() as file:
            monkeypatch.setattr("sys.stdin", file)
            status = main(["stream", "-c", script, "--format", "jsonl", *map(str, options)])
        output, messages = capfd.readouterr()
        return status, [json.loads(line)["support"] for line in output.splitlines()], messages

    return run


def test_cutting_by_rows_objects_and_time():
    assert cut(LOG, rows=5) == [(2, 6), (7, 11), (12, 13)]
    assert cut(LOG, objects=4) == [(2, 9), (10, 13)]
    assert cut(LOG, every=Fraction(5), rows=4) == [(2, 5), (6, 6), (7, 10), (11, 11), (12, 13)]
    assert cut("", rows=5) == cut("object,time,event\n", rows=5) == []


def test_a_late_row_joins_the_batch_that_is_open():
    times = ["01/02/2026 23:50", "02/02/2026 00:10", "01/02/2026 23:55", "02/02/2026 09:00", "05/02/2026 00:00"]
    text = "a title\nAt;event\n" + "".join(f"{time};a\n" for time in times)
    roles = Roles(time=Name("at"), time_format="%d/%m/%Y %H:%M", skip=1)
    assert cut(text, roles, every=timedelta(days=1)) == [(3, 3), (4, 6), (7, 7)]


def test_a_quoted_line_end_does_not_end_a_row():
    assert cut('event,note\r\na,"one\r\ntwo"\r\nb,5" disk\r\n\r\nc,\r\n', rows=1) == [(2, 3), (4, 4), (5, 6)]


def test_a_batch_does_not_wait_for_ever_on_a_quiet_input():
    first_is_cut = threading.Event()

    def lines():
        yield from ["event\n", "a\n"]
        first_is_cut.wait()
        yield "b\n"

    batches = Cutter(Roles(), wait=0.01).batches(Records(lines(), Roles()))
    assert [record.text for record in next(batches)] == ["a\n"]
    first_is_cut.set()
    assert [[record.text for record in batch] for batch in batches] == [["b\n"]]


def test_the_standing_query_runs_after_each_batch(stream):
    status, supports, messages = stream(LOG, "--rows", 4)
    assert (status, supports) == (0, [2, 4, 6])
    assert "batch 3: lines 10 to 13" in messages


@pytest.mark.parametrize("bad_row", ["3,soon,a", "3,6,a,extra", "3,6,\udcff"])
def test_a_bad_batch_is_refused_with_its_line_and_the_stream_goes_on(stream, bad_row):
    status, supports, messages = stream(LOG.replace("3,6,a", bad_row), "--rows", 4)
    assert (status, supports) == (1, [2, 4])
    assert "standard input, line 8" in messages
    assert "refused: lines 6 to 9\nbatch 2: lines 10 to 13" in messages


def test_json_lines(stream):
    lines = [json.dumps({"object": row // 2, "time": row, "event": "ab"[row % 2]}) for row in range(12)]
    lines[5] = lines[5].replace(",", ";")
    status, supports, messages = stream("\n".join(lines), "--every", 4)
    assert (status, supports) == (1, [2, 4])
    assert "standard input, line 6: the JSON is malformed" in messages


def test_a_replay_carries_on_after_the_last_line_taken(stream, tmp_path):
    opening = "".join(LOG.splitlines(keepends=True)[:7])
    assert stream(opening, "--rows", 4, "--db", tmp_path / "s.db")[:2] == (0, [2, 3])
    assert stream(LOG, "--rows", 100, "--db", tmp_path / "s.db")[:2] == (0, [6])
    status, _, messages = stream(LOG, "--db", tmp_path / "s.db", script=SCRIPT.replace("1%", "2%"))
    assert status == 1 and "s already exists" in messages


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (SCRIPT.replace("stdin", "'log.csv'"), "one INSERT that reads stdin"),
        (SCRIPT.replace("50%", "1%"), "above the ERROR"),
        (SCRIPT.replace("INTO s", "INTO t"), "no stream named t"),
        (SCRIPT.replace("stdin", "stdin (FORMAT parquet)"), "not parquet"),
    ],
)
def test_a_faulty_script_is_refused_before_any_batch(stream, script, reason):
    status, _, messages = stream(LOG, script=script)
    assert status == 1 and reason in messages and "lines" not in messages


def test_a_result_is_printed_while_the_input_is_still_open():
    command = ["seqql", "stream", "-c", SCRIPT, "--rows", "12", "--format", "jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(LOG, end="", file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["support"] == 6
    assert process.returncode == 0


@pytest.mark.parametrize("other", [LOG.replace("a\n", "c\n"), "object,time,event\n9,1,a\n"])
def test_other_input_under_a_used_id_is_refused_and_not_skipped(stream, tmp_path, other):
    assert stream(LOG, "--db", tmp_path / "db", "--rows", 5)[0] == 0
    status, _, messages = stream(other, "--db", tmp_path / "db", "--wait", 60)
    assert status == 1
    assert "line 6 differs" in messages


def test_cutting_by_times_that_count_from_the_epoch():
    text = "time,event\n1767225599999,a\n1767225600000,a\n1767225600001,a\n"
    assert cut(text, Roles(time_format="epoch_ms"), every=timedelta(days=1)) == [(2, 2), (3, 4)]
