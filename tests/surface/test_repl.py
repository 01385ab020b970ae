"""The REPL through a real terminal, and what Tab offers."""

import os
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

import seqql
from seqql.cli.completion import QueryCompleter
from tests.surface.endless import ENDLESS_SEARCH, NOISE

SHOP = "'shop.csv' (OBJECT customer, TIME ts, EVENT action)"
TERMINAL = {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}

pytestmark = pytest.mark.usefixtures("examples")


def test_a_session_in_a_terminal():
    rows = (f"{number},{event}\n" for number, events in enumerate(NOISE) for event in events)
    Path("noise.csv").write_text("object,event\n" + "".join(rows))
    repl = pexpect.spawn("seqql", env=os.environ | TERMINAL, encoding="utf-8", timeout=120, dimensions=(40, 100))

    def enter(keys, *answers):
        repl.expect_exact("\x1b[?2004h")  # the editor turns on bracketed paste each time that it starts to read
        repl.send(keys)
        for answer in answers:
            repl.expect(answer)

    with repl:
        enter(f"CREATE SEQUENCES shop\rFROM {SHOP};\r", r"\.\.\.")
        enter("MINE PATTERNS FROM shop\rMATCHING contact_s\t", "upport")
        repl.send(" -> cancel;\r")
        repl.expect(r"contact_support -> cancel +\d+ +█+")
        enter("MINE PATERNS FROM shop;\r", "error: ", r"\^{7}")

        Path("shop.csv").unlink()
        enter(ENDLESS_SEARCH.replace("noise", "'noise.csv'") + ";\r", r"\d%.*0:00:\d\d")
        repl.sendintr()
        repl.expect("cancelled")

        enter("half typed\x03")
        enter("MINE PATTERNS FROM shop MATCHING login;\r", "login +300", r"\(1 row\)")
        enter("\x1b[A\r", "login +300")
        enter("\x04", pexpect.EOF)
    assert repl.exitstatus == 0


def test_the_prompt_needs_no_engine():
    program = "import sys, seqql.cli.repl, seqql.cli.prompt; print({'numba', 'duckdb'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("mine clo", ["CLOSED"]),
        ("MINE PATTERNS FROM vis", ["visits"]),
        ("MINE PATTERNS FROM 'shop.", ["'shop.csv'"]),
        ("MINE PATTERNS FROM 'shop.csv' (OBJECT cu", ["customer"]),
        ("MINE PATTERNS FROM visits GROUP BY ag", ["age"]),
        (f"MINE PATTERNS FROM {SHOP} MATCHING login -> pay", ["payment_failed", "payment_ok"]),
        (f"MINE PATTERNS FROM {SHOP} MATCHING add", ["'add to cart'"]),
        (f"-- it's\nMINE PATTERNS FROM {SHOP} WHERE CONTAINS 'add t", ["'add to cart'"]),
        ("MATCH readm", ["readmission"]),
        ("MINE PATTERNS FROM 'absent.csv' MATCHING pay", []),
        ("SET mem", ["memory_limit"]),
        (".fo", [".format"]),
        (".format js", ["json", "jsonl"]),
        (".read stock_", ["stock_moves.seqql"]),
    ],
)
def test_completion(typed, offered):
    with seqql.connect() as connection:
        connection.execute("CREATE SEQUENCES visits FROM 'patients.csv' (OBJECT patient, TIME ts, EVENT activity)")
        completions = QueryCompleter(connection).get_completions(Document(typed), CompleteEvent())
        assert [completion.text for completion in completions] == offered
