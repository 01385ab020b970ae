"""The `seqql` command: its formats, its exit statuses, and what it loads."""

import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from pygments.lexers import get_lexer_by_name

from seqql.cli.main import main
from seqql.language.lexer import SeqqlLexer

PAIR = "MINE PATTERNS FROM 'log.csv' WHERE length = 2"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.csv").write_text("object,time,event\n1,1,a\n1,2,b\n2,1,a\n")


@pytest.fixture
def seqql(capsys, monkeypatch):
    """Run the command in this process, and give its status, stdout and stderr."""

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            status = main(arguments)
        except SystemExit as leaving:
            status = leaving.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("format", "printed"),
    [
        (
            "table",
            "pattern  support  frequency  length\n-------  -------  ---------  ------\n"
            "a -> b         1        0.5       2\n(1 row)\n",
        ),
        ("csv", "pattern,support,frequency,length\na -> b,1,0.5,2\n"),
        ("jsonl", '{"pattern":"a -> b","support":1,"frequency":0.5,"length":2}\n'),
        ("spmf", "a -1 b -1 #SUP: 1\n"),
    ],
)
def test_formats(seqql, format, printed):
    assert seqql("run", "-c", PAIR, "--format", format)[:2] == (0, printed)


@pytest.mark.parametrize(("format", "printed"), [("csv", "pattern,support,frequency,length\n"), ("jsonl", "")])
def test_no_rows(seqql, format, printed):
    assert seqql("run", "-c", f"{PAIR} HAVING support > 1", "--format", format)[:2] == (0, printed)


def test_json_is_one_array_for_each_result(seqql):
    script = "SET threads = 1; SELECT 1 AS n; SELECT 2 AS n WHERE false"
    _, printed, _ = seqql("--format", "json", "run", "-", stdin=script)
    first, end = json.JSONDecoder().raw_decode(printed)
    assert (first, json.loads(printed[end:])) == ([{"n": 1}], [])


def test_a_table_holds_every_row(seqql):
    assert seqql("run", "-c", "SELECT * FROM range(500)")[1].count("\n") == 503


def test_paths_start_at_the_query_file_and_files_share_a_session(seqql):
    Path("queries").mkdir()
    Path("queries/load.seqql").write_text("CREATE SEQUENCES log FROM '../log.csv'", encoding="utf-8-sig")
    Path("mine.seqql").write_text("MINE PATTERNS FROM log MATCHING $event WHERE span <= $d HAVING support >= $n")
    values = ["--param", "event=a", "--param", "n=50%", "--param", "d=3"]
    assert seqql("run", "queries/load.seqql", "mine.seqql", "--format", "spmf", *values)[:2] == (0, "a -1 #SUP: 2\n")


def test_db_keeps_what_was_created(seqql):
    seqql("run", "--db", "kept.db", "-c", f"CREATE TABLE pairs AS ({PAIR})")
    assert (
        seqql("run", "--db", "kept.db", "-c", "SELECT pattern FROM pairs", "--format", "csv")[1] == "pattern\na -> b\n"
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["run", "-c", "MINE PATERNS"], 1, "line 1, column 6"),
        (["run", "-c", "MINE PATTERNS FROM 'absent.csv'"], 1, "absent.csv"),
        (["run", "absent.seqql"], 1, "absent.seqql"),
        (["run", "-c", "SELECT 1", "--format", "spmf"], 1, "only sequential patterns"),
        (["run"], 2, "-c TEXT"),
        (["run", "-c", "SELECT 1", "--threads", "0"], 2, "above 0"),
        (["run", "-c", "SELECT 1", "--param", "x"], 2, "NAME=VALUE"),
        (["run", "-c", "SELECT 1", "--format", "xml"], 2, "invalid choice"),
    ],
)
def test_faults_go_to_stderr_with_their_status(seqql, arguments, status, message):
    outcome = seqql(*arguments)
    assert outcome[:2] == (status, "")
    assert message in outcome[2]


def test_a_warning_goes_to_stderr_and_cannot_command_the_terminal(seqql):
    status, _, said = seqql("run", "-c", "MINE PATTERNS FROM 'log.csv' MATCHING '\x1b[2J'")
    assert status == 0
    assert "warning: " in said and "\x1b" not in said


def test_check_lists_every_error_and_reads_no_data(seqql):
    Path("bad.seqql").write_text("MINE PATERNS FROM t;\nMINE PATTERNS FROM 'absent.csv';\nMINE PATTERNS FROM t LIMIT;")
    status, _, said = seqql("check", "bad.seqql")
    assert status == 1
    assert [line.split(":")[:2] for line in said.splitlines() if "error:" in line] == [
        ["bad.seqql", "1"],
        ["bad.seqql", "3"],
    ]
    assert seqql("check", "-", stdin="MINE PATTERNS FROM 'absent.csv'") == (0, "", "")


def test_fmt_rewrites_a_file_once_and_keeps_its_comments(seqql):
    path = Path("query.seqql")
    path.write_text("mine patterns from t -- why\nlimit 3")
    assert seqql("fmt", "--check", "query.seqql")[0] == 1
    assert seqql("fmt", "query.seqql")[0] == 0
    assert "MINE PATTERNS" in path.read_text() and "-- why" in path.read_text()
    assert seqql("fmt", "--check", "query.seqql")[0] == 0
    assert seqql("fmt", "-", stdin=path.read_text())[1] == path.read_text()


def test_fmt_leaves_a_malformed_file_alone(seqql):
    Path("bad.seqql").write_text("mine paterns")
    assert seqql("fmt", "bad.seqql")[0] == 1
    assert Path("bad.seqql").read_text() == "mine paterns"


def test_piped_input_runs_statements_and_commands_past_an_error(seqql):
    Path("two.seqql").write_text("SELECT 2 AS n")
    status, printed, said = seqql(
        stdin=".format csv\nSELECT ';'\n AS n;\n.nope\n-- next\n.read two.seqql\nSELECT 3 AS n"
    )
    assert (status, printed) == (1, "n\n;\nn\n2\nn\n3\n")
    assert said.count("error:") == 1


def test_repl_commands(seqql):
    status, printed, said = seqql(
        stdin="""CREATE TABLE kept AS (SELECT * FROM range(9));
        .tables
        .rows 2
        .timer on
        SELECT * FROM kept;
        .help where
        .quit
        nonsense;"""
    )
    assert status == 0
    assert "kept" in printed and "(9 rows, 7 not shown)" in printed and "CONTAINS" in printed
    assert said.endswith(" s\n")


@pytest.mark.parametrize("arguments", [["--help"], ["run", "-c", "MINE PATERNS"], ["check", "-"], ["fmt", "-"]])
def test_help_and_syntax_need_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "seqql", *arguments]
    said = subprocess.run(command, input="SELECT 1", capture_output=True, text=True).stderr
    imported = {line.split("|")[-1].strip() for line in said.splitlines()}
    assert "seqql.cli.main" in imported
    assert not imported & {"numba", "duckdb", "numpy", "networkx", "rich", "prompt_toolkit"}


@pytest.mark.parametrize("format", ["table", "csv"])
def test_a_reader_that_stops_early_is_no_fault(format):
    command = ["seqql", "run", "-c", "SELECT * FROM range(50000)", "--format", format]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_first_run_says_that_it_compiles_and_ctrl_c_ends_it(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "empty")}
    with subprocess.Popen(["seqql", "run", "-c", PAIR], env=environment, stderr=subprocess.PIPE, text=True) as process:
        assert "compiling" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
        assert process.wait() == 130


def test_pygments_knows_the_language():
    assert isinstance(get_lexer_by_name("seqql"), SeqqlLexer)


@pytest.mark.parametrize(
    ("command", "status", "printed"),
    [
        ("seqql run -c 'SELECT 1' >&-", 0, ""),
        ("seqql <&-", 0, ""),
        ("seqql run -c 'SELECT nothing' 2>&-", 1, ""),
        ("yes | seqql run - 2>&1 | head -1", 0, "error: the query is too large: the limit is 1 MB\n"),
    ],
)
def test_standard_streams_that_are_closed_or_endless(command, status, printed):
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (status, printed, "")


@pytest.mark.filterwarnings("error::seqql.QueryWarning")
def test_compile_runs_a_query_of_each_kind(capfd):
    assert main(["compile"]) == 0
    output, messages = capfd.readouterr()
    assert output == "" and "dependencies" in messages
