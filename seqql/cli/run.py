"""`seqql run`"""

from __future__ import annotations

import os
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seqql.cli.files import STANDARD_INPUT, read_query, shown_name
from seqql.cli.main import FAULT, INTERRUPTED
from seqql.cli.messages import report
from seqql.errors import Error
from seqql.language.script import statements

GRACE_SECONDS = 0.7
SHOW_CURSOR = "\x1b[?25h"


def main(options: Namespace) -> int:
    name = STANDARD_INPUT
    try:
        # Every file is parsed before any runs, and before the engine is imported.
        scripts = []
        for name in options.files or [STANDARD_INPUT]:
            text = read_query(name) if options.text is None else options.text
            scripts.append((name, statements(text, dict(options.param))))

        from seqql.cli.console import Console

        with ending_soon_after_ctrl_c(), Console(options) as console:
            for name, script in scripts:
                console.run(script, Path(name).parent)
    except Error as error:
        report(error, shown_name(name))
        return FAULT
    return 0


@contextmanager
def ending_soon_after_ctrl_c() -> Iterator[None]:
    """A thread that is compiling cannot be stopped, so after Ctrl-C the process waits for it only briefly."""

    def leave() -> None:
        if sys.stderr.isatty():
            print(SHOW_CURSOR, file=sys.stderr, flush=True)  # the progress bar hides it
        os._exit(INTERRUPTED)

    def interrupt(*frame: object) -> None:
        deadline = threading.Timer(GRACE_SECONDS, leave)
        deadline.daemon = True
        deadline.start()
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
