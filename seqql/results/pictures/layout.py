"""Chooses and lays out the picture for a result. Its columns decide, so a SELECT over a saved result has one too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import accumulate, islice
from math import isfinite
from numbers import Number
from typing import Any

from seqql.results.pictures.marks import CHARACTER_PIXELS, COLOURS, Axis, Band, Dot, Label, Picture
from seqql.results.result import Result
from seqql.results.text_table import cell_text

Row = dict[str, Any]
MOST_LINES, MOST_DOTS, MOST_STEPS, LONGEST_LABEL = 30, 2000, 10, 40
BAND_CHARACTERS = 7
THICKEST = 18
LIFT_BANDS = {"lift of 2 or more": 2, "lift from 1 to 2": 1, "lift under 1": 0}
TIME_UNITS = {"days": timedelta(days=1), "hours": timedelta(hours=1), "minutes": timedelta(minutes=1)}

_QUOTED = r"(?:'[^']*')++"
_EVENT = rf"(?:{_QUOTED}|\w++)(?:\[(?:{_QUOTED}|[^'\]])*+\])?+"
_ELEMENT = rf"{_EVENT}|\({_EVENT}(?:, {_EVENT})*+\)"
_SEQUENCE = rf"(?:{_ELEMENT})(?: -> (?:{_ELEMENT}))*+"


def picture_of(result: Result) -> Picture | None:
    """None if there are no rows, or no picture suits them."""
    if rows := _rows(result, MOST_LINES, object=object, pattern=str, times=list):
        return _timelines(rows, _which(rows, result, "matches"))
    if rows := _rows(result, MOST_DOTS, antecedent=str, consequent=str, support=Number, confidence=Number):
        return _scatter(rows, _which(rows, result, "rules"))
    if rows := _rows(result, MOST_LINES, pattern=str, support=Number):
        are_paths = all(re.fullmatch(_SEQUENCE, row["pattern"]) for row in rows)
        return (_flow if are_paths else _bars)(rows, _which(rows, result, "patterns"))
    return None


def _rows(result: Result, most: int, **types: type) -> list[Row]:
    """The first rows that have a value of each of these types."""
    if not set(types) <= set(result.columns):
        return []
    rows = (dict(zip(result.columns, row, strict=True)) for row in islice(result, most))
    return [row for row in rows if all(_is_drawable(row[name], kind) for name, kind in types.items())]


def _is_drawable(value: Any, kind: type) -> bool:
    if kind is list:
        return isinstance(value, list) and bool(value) and all(isinstance(time, Number | date) for time in value)
    return isinstance(value, kind) and (kind is not Number or (isfinite(value) and value >= 0))  # type: ignore[arg-type, operator]


def _which(rows: list[Row], result: Result, noun: str) -> str:
    return f"The {noun}" if len(rows) == len(result) else f"The first {len(rows):,} of {len(result):,} {noun}"


def _short(value: Any, most: int = LONGEST_LABEL) -> str:
    text = cell_text(value)
    return text if len(text) <= most else text[: most - 1] + "…"


def _groups(row: Row) -> list[str]:
    """The class or profile, whose columns come before the pattern."""
    names = list(row)
    return [_short(row[name]) or "(all)" for name in names[: names.index("pattern")]]


@dataclass
class _Step:
    """A node of the tree of patterns that start alike."""

    text: str = ""
    strongest: float = 0
    support: float | None = None
    next_steps: dict[str, _Step] = field(default_factory=dict)

    @property
    def count(self) -> str:
        return "" if self.support is None else f" {cell_text(self.support)}"


def _flow(rows: list[Row], which: str) -> Picture:
    root = _Step()
    for row in rows:
        path = _groups(row) + re.findall(_ELEMENT, row["pattern"])
        if len(path) > MOST_STEPS:
            path[MOST_STEPS - 1 :] = [" -> ".join(path[MOST_STEPS - 1 :])]
        step = root
        for text in path:
            step = step.next_steps.setdefault(text, _Step(_short(text)))
            step.strongest = max(step.strongest, float(row["support"]))
        step.support = row["support"]

    placed = list(_placed(root, 0, 0, None))
    depths = range(max(depth for _, depth, _, _ in placed) + 1)
    widths = [max(len(step.text + step.count) for step, at, _, _ in placed if at == depth) for depth in depths]
    lefts = [0, *accumulate(width + BAND_CHARACTERS for width in widths)]
    strongest = max(step.strongest for step in root.next_steps.values()) or 1
    caption = f"{which} as paths. A number is the support of the path up to it; thicker means more support."
    picture = Picture(caption, Axis(lefts[-1]), rows=[""] * _height(root), width=lefts[-1] * CHARACTER_PIXELS)
    for step, depth, line, parent in placed:
        picture.labels.append(Label(lefts[depth], line, step.text))
        if step.count:
            picture.labels.append(Label(lefts[depth] + len(step.text) + 1, line, step.count.strip(), is_faint=True))
        if parent:
            before, its_line = parent
            start = lefts[depth - 1] + len(before.text + before.count) + 0.7
            thickness = max(1.5, THICKEST * step.strongest / strongest)
            picture.bands.append(Band((start, its_line), (lefts[depth] - 0.7, line), thickness))
    return picture


def _placed(
    step: _Step, depth: int, line: int, parent: tuple[_Step, int] | None
) -> Iterator[tuple[_Step, int, int, tuple[_Step, int] | None]]:
    """Each step after this one, with its depth, its line, and the step and line that lead to it."""
    for following in step.next_steps.values():
        yield following, depth, line, parent
        yield from _placed(following, depth + 1, line, (following, line))
        line += _height(following)


def _height(step: _Step) -> int:
    return sum(map(_height, step.next_steps.values())) or 1


def _bars(rows: list[Row], which: str) -> Picture:
    supports = [float(row["support"]) for row in rows]
    picture = Picture(f"{which} by support.", Axis(max(supports) or 1, "support"), width=420)
    for line, (row, support) in enumerate(zip(rows, supports, strict=True)):
        picture.rows.append(": ".join([*_groups(row), _short(row["pattern"], 80)]))
        tip = f"{cell_text(row['pattern'])}\nsupport {cell_text(row['support'])}"
        picture.bands.append(Band((0, line), (support, line), THICKEST, tip))
    return picture


def _scatter(rows: list[Row], which: str) -> Picture:
    x = Axis(max(float(row["support"]) for row in rows) or 1, "support")
    y = Axis(max(float(row["confidence"]) for row in rows) or 1, "confidence")
    picture = Picture(f"{which}: confidence against support.", x, y)
    colours = dict(zip(LIFT_BANDS, (COLOURS[3], COLOURS[0], COLOURS[7]), strict=True))
    for row in reversed(rows):  # so that the first rows lie on top
        colour = COLOURS[0]
        if _is_drawable(row.get("lift"), Number):
            band = next(name for name, least in LIFT_BANDS.items() if row["lift"] >= least)
            colour = picture.legend[band] = colours[band]
        tip = "\n".join(f"{cell_text(name)}: {cell_text(value)}" for name, value in row.items())
        picture.dots.append(Dot(float(row["support"]), float(row["confidence"]), colour, tip))
    picture.legend = {band: colour for band, colour in colours.items() if band in picture.legend}
    return picture


def _timelines(rows: list[Row], which: str) -> Picture:
    offsets = [[_elapsed(min(row["times"]), time) for time in row["times"]] for row in rows]
    longest = max(map(max, offsets))
    name = "time"
    unit: int | timedelta = 1
    if isinstance(longest, timedelta):
        fitting = ((name, unit) for name, unit in TIME_UNITS.items() if longest >= 2 * unit)
        name, unit = next(fitting, ("seconds", timedelta(seconds=1)))
    picture = Picture(f"{which}, each from its start.", Axis(float(longest / unit) or 1, f"{name} since the start"))
    for line, (row, since) in enumerate(zip(rows, offsets, strict=True)):
        picture.rows.append(f"{_short(row['object'], 24)}  {cell_text(min(row['times']))}")
        picture.bands.append(Band((0, line), (float(max(since) / unit), line), 3, cell_text(row["pattern"])))
        for event, time, offset in zip(_events(row["pattern"], len(since)), row["times"], since, strict=True):
            colour = picture.colour_of(_short(event))
            picture.dots.append(Dot(float(offset / unit), line, colour, f"{cell_text(event)}\n{cell_text(time)}"))
    return picture


def _elapsed(start: Any, end: Any) -> Any:
    if getattr(start, "tzinfo", None):  # Python subtracts two times of one zone by the wall clock
        return timedelta(seconds=end.timestamp() - start.timestamp())
    return end - start


def _events(pattern: str, count: int) -> list[str]:
    """The events of a printed sequence, parallel episode or graph, in the order of its times."""
    for events in (re.findall(_EVENT, pattern), re.findall(rf"\w+:({_EVENT})", pattern)):
        if len(events) == count:
            return events
    return [f"event {number}" for number in range(1, count + 1)]
