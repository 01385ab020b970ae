"""`seqql run`"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from seqql.cli.files import STANDARD_INPUT, read_query, shown_name
from seqql.cli.main import FAULT
from seqql.cli.messages import report
from seqql.errors import Error
from seqql.language.script import statements


def main(options: Namespace) -> int:
    name = STANDARD_INPUT
    try:
        # Every file is parsed before any runs, and before the engine is imported.
        scripts = []
        for name in options.files or [STANDARD_INPUT]:
            text = read_query(name) if options.text is None else options.text
            scripts.append((name, statements(text, dict(options.param))))

        from seqql.cli.console import Console

        with Console(options) as console:
            for name, script in scripts:
                console.run(script, Path(name).parent)
    except Error as error:
        report(error, shown_name(name))
        return FAULT
    return 0
