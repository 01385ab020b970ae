"""A connection whose results go to stdout, and whose warnings and progress go to stderr."""

from __future__ import annotations

import shutil
import sys
import tempfile
import warnings
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from seqql.cli.messages import say
from seqql.cli.progress import Progress
from seqql.errors import DataError, QueryWarning
from seqql.language.statements import Statement
from seqql.printable import printable
from seqql.results.result import Result
from seqql.results.text_table import table_lines
from seqql.session.connection import Connection


class Console:
    """`max_rows` cuts tables short, and says so. The other formats always hold every row."""

    def __init__(self, options: Namespace, max_rows: int | None = None) -> None:
        self.format: str = options.format
        self.max_rows = max_rows
        self._progress = Progress()
        self.connection = Connection(
            options.db, threads=options.threads, cluster=options.cluster, on_progress=self._progress.update
        )
        self._has_printed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *fault: object) -> None:
        self.connection.close()

    def run(self, script: Sequence[Statement], folder: Path | None = None) -> None:
        with warnings.catch_warnings(action="always", category=QueryWarning):
            warnings.showwarning = lambda message, *origin: say(f"warning: {message}")
            for statement in script:
                with self._progress:
                    result = self.connection.run([statement], folder=folder)
                if result.columns:
                    self.show(result)

    def show(self, result: Result) -> None:
        if self.format == "table":
            self._show_table(result)
        else:
            self._show_file(result)
        self._has_printed = True
        sys.stdout.flush()

    def _show_table(self, result: Result) -> None:
        on_terminal = sys.stdout.isatty()
        if self._has_printed and self.max_rows is None:
            print()
        width = shutil.get_terminal_size().columns if on_terminal else None
        lines = table_lines(result, max_rows=self.max_rows, width=width, bars=on_terminal)
        sys.stdout.writelines(f"{line}\n" for line in lines)

    def _show_file(self, result: Result) -> None:
        from seqql.session.copying import write

        with tempfile.TemporaryDirectory(prefix="seqql-") as folder:
            path = Path(folder, "result")
            try:
                with self._progress, self.connection.working() as (database, run):
                    write(result, path, self.format, run, self.connection.options.escape_formulas, database)
            except OSError as fault:
                raise DataError(f"cannot write the result by way of {folder}: {fault.strerror}") from None
            sys.stdout.flush()
            with path.open("rb") as file:
                if sys.stdout.isatty():
                    for line in file:
                        print(printable(line.decode().removesuffix("\n").expandtabs(2)))
                else:
                    shutil.copyfileobj(file, sys.stdout.buffer, 1 << 20)
