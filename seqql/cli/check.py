"""`seqql check`"""

from __future__ import annotations

from argparse import Namespace

from seqql.cli.files import read_query, shown_name
from seqql.cli.main import FAULT
from seqql.cli.messages import report
from seqql.errors import Error
from seqql.language.script import check


def main(options: Namespace) -> int:
    status = 0
    for name in options.files:
        try:
            errors = check(read_query(name), dict(options.param))
        except Error as error:
            errors = [error]
        for found in errors:
            report(found, shown_name(name))
            status = FAULT
    return status
