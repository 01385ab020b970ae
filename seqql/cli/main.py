"""The `seqql` command: its arguments and its exit status."""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from fractions import Fraction
from importlib import import_module

import seqql
from seqql.cli.messages import report
from seqql.errors import Error

FORMATS = ("table", "csv", "json", "jsonl", "spmf")
FAULT, INTERRUPTED = 1, 130
EXAMPLE = """example:
  seqql run -c "MINE PATTERNS FROM 'log.csv' (OBJECT user, TIME ts, EVENT action) LIMIT 10"
"""


def program() -> int:
    """`main`, in a process that does nothing else and so can start and end sooner."""
    # numba loads SciPy's BLAS wherever it is installed, which takes 0.2 s, and no kernel uses it.
    sys.modules.setdefault("scipy.linalg.cython_blas", None)  # type: ignore[arg-type]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nor numpy's, whose threads spin as they start
    gc.set_threshold(100_000)  # importing makes many objects and little garbage
    for name, mode in {"stdin": "r", "stdout": "w", "stderr": "w"}.items():
        if getattr(sys, name) is None:  # it was closed, as by `2>&-`
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    status = main()
    if (compiling := sys.modules.get("seqql.compiling")) and compiling.is_under_way():
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)  # nothing needs that kernel any more, and Python would wait for it
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(
        arguments, argparse.Namespace(format="table", param=[], db=None, threads=None, cluster=None)
    )
    if options.command == "run" and bool(options.files) == (options.text is not None):
        parser.error("run needs either files (- for standard input) or -c TEXT")
    if options.command == "stream" and (options.file == "-" or (options.file is None) == (options.text is None)):
        parser.error("stream needs either a query file or -c TEXT, and reads its rows from standard input")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Each command is a module, so that it imports only what it needs.
        status: int = import_module(f"seqql.cli.{options.command or 'repl'}").main(options)
        sys.stdout.flush()
    except Error as error:
        report(error)
        return FAULT
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as fault:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it flushes at exit
        if isinstance(fault, BrokenPipeError):  # the reader, such as `head`, has all that it wants
            return 0
        report(Error(str(fault)))
        return FAULT
    return status


def _parser() -> argparse.ArgumentParser:
    # The defaults are set in main(), so that these options may come before or after the command.
    parameters = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    parameters.add_argument("--param", metavar="K=V", action="append", type=_parameter, help="the value of $K")
    session = argparse.ArgumentParser(add_help=False, parents=[parameters], argument_default=argparse.SUPPRESS)
    session.add_argument("--format", choices=FORMATS, help="how to write results (default: table)")
    session.add_argument("--db", metavar="FILE", help="keep what CREATE makes in this file")
    session.add_argument("--threads", metavar="N", type=_positive, help="how many threads to use (default: every core)")
    session.add_argument(
        "--cluster", metavar="ADDRESS", help="mine on this Dask scheduler's workers; local starts some"
    )

    parser = argparse.ArgumentParser(
        prog="seqql",
        description="SQL for sequences. With no command, seqql starts its REPL.",
        epilog=EXAMPLE,
        parents=[session],
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    run = commands.add_parser("run", parents=[session], help="run query files")
    run.add_argument("files", metavar="FILE", nargs="*", help="a query file, or - for standard input")
    run.add_argument("-c", dest="text", metavar="TEXT", help="run this text")
    stream = commands.add_parser("stream", parents=[session], help="feed standard input to a stream, batch by batch")
    stream.add_argument("file", metavar="FILE", nargs="?", help="a script with an INSERT INTO name FROM stdin")
    stream.add_argument("-c", dest="text", metavar="TEXT", help="run this text")
    stream.add_argument("--rows", metavar="N", type=_positive, help="end a batch at N rows (default: 10000)")
    stream.add_argument("--objects", metavar="N", type=_positive, help="end a batch before its N+1st object")
    stream.add_argument("--every", metavar="TIME", type=_period, help="a batch for each period, such as '15 minutes'")
    stream.add_argument("--wait", metavar="SECONDS", type=_seconds, help="end a batch this long after its first row")
    check = commands.add_parser("check", parents=[parameters], help="list the errors of query files, reading no data")
    check.add_argument("files", metavar="FILE", nargs="+", help="a query file, or - for standard input")
    fmt = commands.add_parser("fmt", help="rewrite query files in the standard layout")
    fmt.add_argument("files", metavar="FILE", nargs="+", help="a query file, or - for standard input and output")
    fmt.add_argument("--check", action="store_true", help="change nothing; fail if a file would change")
    commands.add_parser("compile", help="compile the searches now, so that no first query waits for that")
    return parser


def _parameter(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def _period(text: str) -> Fraction | timedelta:
    amount, _, unit = text.strip().lower().partition(" ")
    with suppress(ValueError, TypeError, OverflowError):
        number = Fraction(repr(float(amount)))
        period = timedelta(**{unit.strip().removesuffix("s") + "s": float(number)}) if unit else number
        if number > 0 and period:
            return period
    raise argparse.ArgumentTypeError(f"expected a number above 0, or a time such as '15 minutes', not {text!r}")


def _seconds(text: str) -> float:
    period = _period(text)
    return float(min(period.total_seconds() if isinstance(period, timedelta) else period, 10**9))


class _Version(argparse.Action):
    """Looks the version up only when it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *ignored: object, **also_ignored: object) -> None:
        print(f"seqql {seqql.__version__}")
        parser.exit()
