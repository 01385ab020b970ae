"""`seqql` with no command: statements and dot commands, typed or piped."""

from __future__ import annotations

import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from seqql.cli.console import Console
from seqql.cli.files import read_query
from seqql.cli.help import COMMANDS, help_text
from seqql.cli.main import FAULT, FORMATS
from seqql.cli.messages import report, say
from seqql.errors import Error, did_you_mean
from seqql.language.completion import can_go_on
from seqql.language.script import last_token, statements
from seqql.language.sizes import refuse_long_text

TERMINAL_ROWS = 40
BARE_COMMANDS = ("help", "quit", "exit")  # what people type first, with no dot


def main(options: Namespace) -> int:
    if not sys.stdin.isatty():
        with Console(options) as console:
            return 0 if Repl(console, dict(options.param)).obey(_piped_inputs()) else FAULT

    from seqql.cli.prompt import typed_inputs

    with Console(options, max_rows=TERMINAL_ROWS) as console:
        say("seqql: SQL for sequences. End a statement with ; or type .help")
        threading.Thread(target=_import_engine).start()
        repl, inputs = Repl(console, dict(options.param)), typed_inputs(console.connection, _is_ready)
        while True:
            try:
                repl.obey(inputs)
                return 0
            except KeyboardInterrupt:
                say("\ncancelled")


def _import_engine() -> None:
    """While the first statement is typed."""
    for module in ("duckdb", "seqql.execution.statement"):
        import_module(module)


def _is_ready(text: str) -> bool:
    return _is_command(text) or not can_go_on(text)


def _is_command(text: str) -> bool:
    return text.lstrip().startswith(".") or text.strip("; \r\n").lower() in BARE_COMMANDS


def _piped_inputs() -> Iterator[str]:
    pending, token = "", ""
    for data in sys.stdin.buffer:
        line = data.decode("utf-8-sig", "surrogateescape")  # the parser points out a byte that is not text
        pending += line
        token = last_token(f"{token}\n{line}")
        refuse_long_text(len(pending))
        if token in ("", ";") or (pending == line and _is_command(line)):
            yield pending
            pending, token = "", ""
    yield pending


class Repl:
    def __init__(self, console: Console, params: dict[str, str]) -> None:
        self._console = console
        self._params = params
        self._is_timed = False
        self._all_went_well = True

    def obey(self, inputs: Iterator[str]) -> bool:
        """Carry on until the inputs end or say to quit. False if any of them failed."""
        for text in inputs:
            if not _is_command(text):
                self._run(text)
                continue
            command, _, argument = text.strip().removesuffix(";").partition(" ")
            command = "." + command.removeprefix(".").lower()
            if command in (".quit", ".exit"):
                break
            try:
                self._command(command, argument.strip())
            except Error as error:
                self._fail(error)
        return self._all_went_well

    def _run(self, text: str, file: str | None = None) -> None:
        began = time.perf_counter()
        try:
            script = statements(text, self._params)
            self._console.run(script, Path(file).parent if file else None)
        except Error as error:
            return self._fail(error, file)
        if script and self._is_timed:
            say(f"{time.perf_counter() - began:.3f} s")

    def _fail(self, error: Error, file: str | None = None) -> None:
        report(error, file)
        self._all_went_well = False

    def _command(self, command: str, argument: str) -> None:
        console = self._console
        match command, argument.lower():
            case ".help", _:
                print(help_text(argument), flush=True)
            case ".tables", "":
                self._run("SHOW TABLES")
            case ".read", _ if argument:
                file = str(Path(argument.strip("'\"")).expanduser())
                self._run(read_query(file), file)
            case ".format", "":
                print(console.format)
            case ".format", name if name in FORMATS:
                console.format = name
            case ".rows", "":
                print(console.max_rows or "all")
            case ".rows", "all":
                console.max_rows = None
            case ".rows", count if count.isdecimal() and len(count) < 10 and int(count) > 0:
                console.max_rows = int(count)
            case ".timer", "on" | "off" | "" as switch:
                self._is_timed = switch == "on" if switch else not self._is_timed
            case _ if command in COMMANDS:
                wanted, does = COMMANDS[command]
                raise Error(f"expected {command} {wanted}".strip(), hint=f"{command} will {does}")
            case _:
                raise Error(f"there is no command {command}", hint=did_you_mean(command, COMMANDS) or "try .help")
