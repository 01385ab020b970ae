"""Runs every example in README.md and docs/, each page on one connection, in a copy of examples/.

A block marked `sql` must succeed and one marked `sql error` must fail. `python` blocks run, and so do the commands of
`sh` blocks that start with `seqql`. A `text output` block must equal what the block before it printed.
To rewrite the output blocks of a page: UPDATE_DOCS=1 pytest tests/test_docs.py -k tutorial
"""

import contextlib
import doctest
import io
import os
import re
import subprocess
import textwrap
from pathlib import Path

import pytest

import seqql
from seqql.language.script import statements
from seqql.results.text_table import table_lines

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^(?P<indent> *)```(?P<kind>[^\n]*)\n(?P<body>.*?)^ *```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"""^seqql(?:"[^"]*"|'[^']*'|#[^\n]*|\\\n|[^\n])*""", re.MULTILINE)

pytestmark = pytest.mark.filterwarnings("ignore::seqql.QueryWarning")


def run_sql(text, connection):
    results = [connection.run([statement]) for statement in statements(text)]
    return "\n\n".join("\n".join(table_lines(result)) for result in results if result.columns)


def run_failing_sql(text, connection):
    with pytest.raises(seqql.Error) as failure:
        connection.execute(text)
    return f"error: {failure.value}"


def run_python(text, namespace):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(text, namespace)
    return printed.getvalue()


def run_shell(text):
    printed = ""
    for command in COMMAND.findall(text):
        done = subprocess.run(command, shell=True, input="", capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        printed += done.stdout
    return printed


def trimmed(text):
    return "\n".join(line.rstrip() for line in text.strip("\n").splitlines()).removeprefix("error: ")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run_and_print_what_the_page_shows(page, examples):
    (examples / "examples").symlink_to(".")  # for commands that are meant for the root of the checkout
    text = updated = page.read_text(encoding="utf-8")
    namespace, printed = {"__name__": "__main__"}, None
    with seqql.connect() as connection:
        runners = {
            "sql": lambda body: run_sql(body, connection),
            "sql error": lambda body: run_failing_sql(body, connection),
            "python": lambda body: run_python(body, namespace),
            "sh": run_shell,
        }
        for block in BLOCK.finditer(text):
            kind, body = block["kind"], textwrap.dedent(block["body"])
            print(f"{page.name}:{text.count(chr(10), 0, block.start()) + 1}")
            if kind == "text output" and os.environ.get("UPDATE_DOCS"):
                shift = len(updated) - len(text)
                fresh = textwrap.indent(printed.strip("\n") + "\n", block["indent"])
                updated = updated[: block.start("body") + shift] + fresh + updated[block.end("body") + shift :]
            elif kind == "text output":
                assert printed is not None, "an output block must follow a block that runs"
                assert trimmed(printed) == trimmed(body)
            printed = runners[kind](body) if kind in runners else None
    if updated != text:
        page.write_text(updated, encoding="utf-8")


def test_the_readme_shows_a_query_and_its_output():
    kinds = {block["kind"] for block in BLOCK.finditer(PAGES[0].read_text(encoding="utf-8"))}
    assert {"sql", "text output"} <= kinds


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    links = re.findall(r"\]\((?!https?:)([^)#\s]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_package_docstring():
    outcome = doctest.testmod(seqql)
    assert outcome.attempted and not outcome.failed
