"""`seqql fmt`"""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from seqql.cli.files import STANDARD_INPUT, read_query, shown_name
from seqql.cli.main import FAULT
from seqql.cli.messages import report, say
from seqql.errors import Error
from seqql.language.script import formatted
from seqql.replacing import replacing


def main(options: Namespace) -> int:
    status = 0
    for name in options.files:
        try:
            text = read_query(name)
            tidy = formatted(text)
            if options.check:
                if tidy != text:
                    say(f"{name} is not formatted")
                    status = FAULT
            elif name == STANDARD_INPUT:
                sys.stdout.buffer.write(tidy.encode())
            elif tidy != text:
                with replacing(Path(name)) as draft:
                    draft.write_bytes(tidy.encode())
        except Error as error:
            report(error, shown_name(name))
            status = FAULT
    return status
