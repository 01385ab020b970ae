"""A result as HTML: a table for notebooks, and a page that stands alone."""

from __future__ import annotations

import base64
import hashlib
import json
import sys
from collections.abc import Iterator
from functools import cache
from html import escape
from importlib.resources import files
from itertools import islice, repeat
from numbers import Number
from string import Template
from typing import Any

from seqql.results.pictures.layout import picture_of
from seqql.results.pictures.svg import svg
from seqql.results.result import BATCH_ROWS, Result
from seqql.results.text_table import cell_text, cell_texts, is_numeric, row_count_text
from seqql.runtime import running

FIRST_ROWS = 200
CELL_BYTES = 200  # its text, its number, and both again in the JSON and in the page


def notebook_table(result: Result, max_rows: int) -> str:
    if result.kind == "plan":
        return f"<pre>{escape(repr(result))}</pre>"
    # The class keeps a notebook from reading names between dollar signs as TeX.
    count = row_count_text(len(result), max_rows)
    return f'<div class="tex2jax_ignore mathjax_ignore">{_table(result, max_rows)}<p>{count}</p></div>'


def page(result: Result, title: str) -> str:
    """Every row is in the page as data. The first are also HTML, for readers that run no script."""
    script = _asset("page.js")
    running().reserve(
        CELL_BYTES * len(result) * len(result.columns), "the page", "add a LIMIT, or write CSV or Parquet"
    )
    columns = [_column_data(result.values(name)) for name in result.columns]
    return Template(_asset("page.html")).substitute(
        title=escape(cell_text(title)),
        style=_asset("page.css"),
        figure=_figure(result),
        count=row_count_text(len(result), FIRST_ROWS),
        table=_table(result, FIRST_ROWS),
        data=json.dumps({"pageRows": FIRST_ROWS, "columns": columns}, ensure_ascii=False).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _table(result: Result, max_rows: int) -> str:
    head = "".join(f"<th>{escape(cell_text(name))}</th>" for name in result.columns)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>\n" for row in islice(result, max_rows))
    return f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody>\n</table>"


def _cell(value: Any) -> str:
    return f'<td style="text-align: {"right" if isinstance(value, Number) else "left"}">{escape(cell_text(value))}</td>'


def _column_data(column: Iterator[Any]) -> dict[str, Any]:
    """The text of each cell and, for numbers, what to sort it by."""
    texts: list[str] = []
    numbers: list[float | None] = []
    while values := list(islice(column, BATCH_ROWS)):
        running().check()
        texts += cell_texts(values)
        numbers += map(cache(_sort_key), values) if is_numeric(values) else repeat(None, len(values))
    return {"texts": texts, "numbers": numbers if numbers.count(None) < len(numbers) else None}


def _sort_key(value: Any) -> float | None:
    if not isinstance(value, Number) or value != value:
        return None
    return max(-sys.float_info.max, min(float(value), sys.float_info.max))  # type: ignore[arg-type]


def _figure(result: Result) -> str:
    picture = picture_of(result)
    if picture is None:
        return ""
    legend = "".join(
        f'<li><span style="color: {colour}">●</span> {escape(name)}</li>' for name, colour in picture.legend.items()
    )
    return f"<figure><figcaption>{escape(picture.caption)}</figcaption><ul>{legend}</ul>{svg(picture)}</figure>"
