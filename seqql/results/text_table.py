"""A result as lines of text for a terminal."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import chain, islice, repeat, zip_longest
from numbers import Number
from types import NoneType
from typing import TYPE_CHECKING, Any

from seqql.printable import printable

if TYPE_CHECKING:
    from seqql.results.result import Result

GUTTER = "  "
BAR_CELLS = 10
BAR_TIPS = " ▏▎▍▌▋▊▉"
NARROWEST, ROOMY = 12, 24


def cell_text(value: Any) -> str:
    """A value as people read it: a null is empty, and a number that runs on past nine places is rounded."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if value == round(value, 9):
            return repr(value).removesuffix(".0")
        case float():
            return f"{value:.4g}" if abs(value) < 100 else f"{value:.1f}"
        case datetime():
            return value.isoformat(" ")
        case list():
            return f"[{', '.join(map(cell_text, value))}]"
    return printable(str(value))


def cell_texts(values: list[Any]) -> list[str]:
    """`cell_text` of each value, with short cuts for the columns that results mostly have."""
    kinds = set(map(type, values))
    if kinds == {int}:
        return list(map(str, values))
    if kinds <= {str, NoneType} and "".join(filter(None, values)).isprintable():
        return [value or "" for value in values]
    return list(map(cache(cell_text) if kinds <= {float, NoneType} else cell_text, values))


def is_numeric(values: list[Any]) -> bool:
    return isinstance(next((value for value in values if value is not None), None), Number)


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
    columns, numeric = [], []
    for name in result.columns:
        values = list(islice(result.values(name), max_rows))
        columns.append([printable(name), *cell_texts(values)])
        numeric.append(is_numeric(values))
    widths = [max(map(len if _is_ascii(column) else _cells, column)) for column in columns]
    # A bar gives way to text that it would squeeze.
    least = sum(min(cells, ROOMY) + len(GUTTER) for cells in widths) + BAR_CELLS
    if bars and (width is None or least <= width) and result.kind != "table" and "support" in result.columns and result:
        beside = result.columns.index("support") + 1
        columns.insert(beside, ["", *_bars(list(islice(result.values("support"), max_rows)))])
        numeric.insert(beside, False)
        widths.insert(beside, BAR_CELLS)
    fitted = widths if width is None else _fitted(widths, numeric, width)

    def lines(cells: list[list[str]]) -> Iterator[str]:
        padded = map(_padded, cells if fitted == widths else _wrapped(cells, fitted), fitted, numeric)
        return map(str.rstrip, map(GUTTER.join, zip(*padded, strict=True)))

    names = [column.pop(0) for column in columns]
    yield from lines([[name] for name in names])
    if names:
        yield GUTTER.join(("-" if name else " ") * cells for name, cells in zip(names, fitted, strict=True))
    yield from lines(columns)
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


def _wrapped(columns: list[list[str]], widths: list[int]) -> list[Sequence[str]]:
    """The columns with a cell for each line, where a row may take several."""
    from rich.console import Console
    from rich.text import Text

    console = Console()

    def lines_of(text: str, width: int) -> list[str]:
        return [text] if _cells(text) <= width else [line.plain.rstrip() for line in Text(text).wrap(console, width)]

    rows = (zip_longest(*map(lines_of, row, widths), fillvalue="") for row in zip(*columns, strict=True))
    return list(zip(*chain.from_iterable(rows), strict=True))


def _padded(texts: Sequence[str], width: int, to_the_right: bool) -> Iterator[str]:
    lengths = repeat(width) if _is_ascii(texts) else (width + len(text) - _cells(text) for text in texts)
    return map(str.rjust if to_the_right else str.ljust, texts, lengths)


def _is_ascii(texts: Sequence[str]) -> bool:
    return all(map(str.isascii, texts))


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
