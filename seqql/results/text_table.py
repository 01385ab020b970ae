"""A result as lines of text for a terminal."""

from __future__ import annotations

import math
from collections.abc import Iterator
from datetime import datetime
from itertools import islice, zip_longest
from numbers import Number
from typing import TYPE_CHECKING, Any

from seqql.printable import printable

if TYPE_CHECKING:
    from seqql.results.result import Result

GUTTER = "  "
BAR_CELLS = 10
BAR_TIPS = " ▏▎▍▌▋▊▉"
NARROWEST, ROOMY = 12, 24


def cell_text(value: Any) -> str:
    """A value as people read it: a null is empty, and a ratio has four significant digits."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return (
                f"{value:.4g}" if abs(value) < 100 else f"{value:.15g}" if value == round(value, 9) else f"{value:.1f}"
            )
        case datetime():
            return value.isoformat(" ")
        case list():
            return f"[{', '.join(map(cell_text, value))}]"
    return printable(str(value))


def row_count_text(total: int, shown: int) -> str:
    rows = f"{total:,} row{'' if total == 1 else 's'}"
    return rows if shown >= total else f"{rows}, {total - shown:,} not shown"


def table_lines(
    result: Result, *, max_rows: int | None = None, width: int | None = None, bars: bool = False
) -> Iterator[str]:
    """The header, the rows and their count. Text wraps to fit `width`, and `bars` draws each support."""
    if result.kind == "plan":
        yield from map(printable, result.values("plan"))
        return
    values = {name: list(islice(result.values(name), max_rows)) for name in result.columns}
    columns = [[printable(name), *map(cell_text, column)] for name, column in values.items()]
    numeric = [any(isinstance(value, Number) for value in column) for column in values.values()]
    widths = [max(map(_cells, column)) for column in columns]
    # A bar gives way to text that it would squeeze.
    least = sum(min(cells, ROOMY) + len(GUTTER) for cells in widths) + BAR_CELLS
    if bars and (width is None or least <= width) and result.kind != "table" and values.get("support"):
        beside = result.columns.index("support") + 1
        columns.insert(beside, ["", *_bars(values["support"])])
        numeric.insert(beside, False)
        widths.insert(beside, BAR_CELLS)
    if width is not None:
        widths = _fitted(widths, numeric, width)
    for number, row in enumerate(zip(*columns, strict=True)):
        for line in zip_longest(*map(_wrapped, row, widths), fillvalue=""):
            yield GUTTER.join(map(_padded, line, widths, numeric)).rstrip()
        if number == 0:
            yield GUTTER.join(
                ("-" if column[0] else " ") * cells for column, cells in zip(columns, widths, strict=True)
            )
    yield f"({row_count_text(len(result), len(result) if max_rows is None else max_rows)})"


def _bars(supports: list[int]) -> Iterator[str]:
    largest = max(max(supports), 1)
    for support in supports:
        full, tip = divmod(math.ceil(8 * BAR_CELLS * support / largest), 8)
        yield "█" * full + BAR_TIPS[tip].strip()


def _fitted(widths: list[int], numeric: list[bool], room: int) -> list[int]:
    """Narrow the widest text columns until the table fits. Numbers are never split."""

    def capped(cap: int) -> list[int]:
        return [cells if is_number else min(cells, cap) for cells, is_number in zip(widths, numeric, strict=True)]

    room -= len(GUTTER) * (len(widths) - 1)
    return capped(next((cap for cap in range(room, NARROWEST, -1) if sum(capped(cap)) <= room), NARROWEST))


def _wrapped(text: str, width: int) -> list[str]:
    if _cells(text) <= width:
        return [text]
    from rich.console import Console
    from rich.text import Text

    return [line.plain.rstrip() for line in Text(text).wrap(Console(), width)]


def _padded(text: str, width: int, to_the_right: bool) -> str:
    padding = " " * (width - _cells(text))
    return padding + text if to_the_right else text + padding


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
