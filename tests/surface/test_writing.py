"""COPY, tables for the terminal, and pictures. In each of them a name from the data stays text."""

import base64
import csv
import gzip
import hashlib
import json
import math
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pyarrow.parquet
import pytest
from matplotlib import pyplot

import seqql
from seqql.results.pictures.layout import picture_of
from seqql.results.text_table import table_lines

LOG = [["a", ["b", "c"]], ["a", ["b", "c"]], ["a", "add to cart"]]
PAIRS = "MINE MAXIMAL PATTERNS FROM log"
MARKUP = "</script><img src=x onerror=alert(1)> $\\oops$ [bold]"
SHOP = "'shop.csv' (OBJECT customer, TIME ts, EVENT action)"
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")

pytestmark = pytest.mark.usefixtures("examples")


def copied(statement, name, log=LOG, before=""):
    seqql.query(f"{before} COPY ({statement}) TO '{name}'", tables={"log": log})
    return Path(name)


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.json", lambda path: json.loads(path.read_text())),
        ("out.jsonl", lambda path: list(map(json.loads, path.read_text().splitlines()))),
        ("out.json.gz", lambda path: json.loads(gzip.decompress(path.read_bytes()))),
        ("OUT.PARQUET", lambda path: pyarrow.parquet.read_table(path).to_pylist()),
    ],
)
def test_a_file_holds_the_rows(name, read):
    assert read(copied(PAIRS, name)) == seqql.query(PAIRS, tables={"log": LOG}).to_dicts()


def test_spmf():
    assert copied(PAIRS, "out.spmf").read_text() == "a -1 b c -1 #SUP: 2\na -1 'add to cart' -1 #SUP: 1\n"
    assert copied(f"{PAIRS} HAVING support > 5", "out.spmf").read_text() == ""


def test_json_is_strict_about_infinity():
    text = copied("SELECT 'inf'::DOUBLE AS growth, 'nan'::DOUBLE AS lift, 0.1::DOUBLE AS p", "out.json").read_text()
    assert json.loads(text, parse_constant=pytest.fail) == [{"growth": math.inf, "lift": None, "p": 0.1}]


def test_times_are_written_in_the_zone_of_their_source():
    source = SHOP.replace(")", ", TIMEZONE 'Europe/Helsinki')")
    [_, row] = csv_rows(copied(f"MATCH login FROM {source} LIMIT 1", "out.csv"))
    assert row[2] == "2026-01-27 10:26:47+02"


def test_csv_keeps_every_cell_that_is_no_formula():
    cells = ['say "hi", twice', "two\nlines", "007", "-5", "+358401234567", "-1.5", "'=quoted'", "café"]
    assert csv_rows(copied("SELECT * FROM log", "out.csv", pyarrow.table({"x": cells})))[1:] == [[x] for x in cells]


def test_csv_disarms_formulas_unless_told_not_to():
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+A1", "\t=1"]
    table = pyarrow.table({"x": formulas})
    with pytest.warns(seqql.QueryWarning, match="5 of the cells"):
        assert csv_rows(copied("SELECT * FROM log", "out.csv", table))[1:] == [[f"'{x}"] for x in formulas]
    exact = copied("SELECT * FROM log", "out.csv", table, before="SET escape_formulas = false;")
    assert csv_rows(exact)[1:] == [[x] for x in formulas]


def test_a_header_is_never_a_formula():
    assert csv_rows(copied('SELECT 1 AS "=1+1"', "out.csv"))[0] == ["'=1+1"]


def test_a_printed_pattern_is_never_a_formula():
    assert csv_rows(copied(PAIRS, "out.csv", [["=1+1"]] * 2))[1][0] == "'=1+1'"


@pytest.mark.parametrize("statement", ["SELECT 1", "SELECT error('midway')", "MINE PATTERNS FROM nowhere"])
def test_a_failed_copy_leaves_the_old_file_whole(examples, statement):
    Path("old.spmf").write_text("old")
    before = set(examples.iterdir())
    with pytest.raises(seqql.Error):
        copied(statement, "old.spmf")
    assert Path("old.spmf").read_text() == "old"
    assert set(examples.iterdir()) == before


def test_copy_keeps_a_private_file_private():
    Path("out.csv").touch(0o600)
    assert copied("SELECT 1", "out.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "message"), [("out.doc", "format"), ("no/out.csv", "no/out.csv"), ("x.html.gz", "compr")]
)
def test_copy_names_what_is_wrong_with_the_file(name, message):
    with pytest.raises(seqql.Error, match=message):
        copied("SELECT 1", name)


def test_a_table_fits_the_terminal_and_counts_the_rows_it_hides():
    result = seqql.query("MINE PATTERNS FROM log WHERE length >= 11", tables={"log": [["長い名前", "step"] * 6] * 2})
    lines = list(table_lines(result, max_rows=2, width=70, bars=True))
    assert max(len(line) + line.count("長い名前") * 4 for line in lines) <= 70
    assert "█" * 10 in lines[2]
    assert lines[-1] == "(13 rows, 11 not shown)"


def test_a_table_shows_control_characters_as_escapes():
    table = repr(seqql.query(PAIRS, tables={"log": [["\x1b[2Jbell\a\u202e[red]"]] * 2}))
    assert "\\x1b[2Jbell\\x07\\u202e[red]" in table
    assert table.isascii() and "\x1b" not in table


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        assert not {"src", "href", "onerror"} & set(dict(attributes))

    def handle_data(self, text):
        self.text += text


@pytest.mark.parametrize(
    "statement",
    [
        "MINE PATTERNS FROM log",
        "MINE PARALLEL EPISODES FROM log",
        "MINE RULES FROM log",
        "MATCH _ -> _ FROM log",
    ],
)
def test_markup_in_a_name_stays_text_in_every_picture(statement):
    log = [["a", MARKUP]] * 2
    page = Page(copied(statement, "out.html", log).read_text())
    assert page.tags.count("script") == 2 and "svg" in page.tags
    assert MARKUP in page.text
    result = seqql.query(statement, tables={"log": log})
    assert MARKUP in Page(result._repr_html_()).text
    result.plot().figure.canvas.draw()
    pyplot.close()


def test_patterns_that_start_alike_share_a_path():
    picture = picture_of(seqql.query(PAIRS, tables={"log": LOG}))
    assert [(label.text, label.y) for label in picture.labels] == [
        ("a", 0),
        ("(b, c)", 0),
        ("2", 0),
        ("'add to cart'", 1),
        ("1", 1),
    ]
    assert picture.bands[0].thickness == 2 * picture.bands[1].thickness


def test_rules_are_dots_of_support_and_confidence():
    result = seqql.query(f"MINE RULES FROM {SHOP} MATCHING _ => cancel")
    dots = result.plot().collections[0].get_offsets().tolist()
    pyplot.close()
    assert sorted(map(tuple, dots)) == sorted(zip(result["support"], result["confidence"], strict=True))


def test_matches_are_timelines_from_their_start():
    picture = picture_of(seqql.query("MATCH a -> b FROM log", tables={"log": [["x", "a", "x", "x", "b"], ["x"]]}))
    assert [(dot.x, dot.colour) for dot in picture.dots] == [(0, picture.legend["a"]), (3, picture.legend["b"])]


def test_a_plain_table_has_a_page_but_no_picture():
    assert "svg" not in Page(copied("SELECT 1", "out.html").read_text()).tags
    with pytest.raises(seqql.Error, match="no picture"):
        seqql.query("SELECT 1").plot()


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_the_page_sorts_and_filters_in_a_browser(tmp_path):
    page = copied("SELECT 'n' || range AS name, range AS size FROM range(500)", "out.html")
    user = """<script>
        document.querySelectorAll("th")[1].click();
        filter.value = "N49";
        filter.dispatchEvent(new Event("input"));
    </script>"""
    # The page's policy allows its own script alone, so the simulated user is let in beside it.
    digest = base64.b64encode(hashlib.sha256(user[8:-9].encode()).digest()).decode()
    page.write_text(page.read_text().replace("script-src", f"script-src 'sha256-{digest}'").replace("</body>", user))
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)
    command = [CHROMIUM, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", page.resolve().as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert re.findall(r">(n\d+)</td>", shown) == [f"n{size}" for size in [*range(499, 489, -1), 49]]
    assert "11 of 500 rows" in shown
