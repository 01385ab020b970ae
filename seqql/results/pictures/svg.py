"""A picture as SVG."""

from __future__ import annotations

import math
from collections.abc import Iterator
from html import escape

from seqql.results.pictures.marks import BAND_COLOUR, CHARACTER_PIXELS, ROW_PIXELS, Picture

MARGIN = 12
AXIS_ROOM = 48


def svg(picture: Picture) -> str:
    names = max(map(len, picture.rows), default=0) * CHARACTER_PIXELS
    left = MARGIN + (AXIS_ROOM if picture.y else names + MARGIN * bool(names))
    width = left + picture.width + 2 * MARGIN
    height = picture.height + 2 * MARGIN + (AXIS_ROOM if picture.x.title else 0)
    marks = "\n".join(_marks(picture))
    return (
        f'<svg role="img" aria-label="{escape(picture.caption)}" width="{width:.0f}" height="{height:.0f}">'
        f'<g transform="translate({left:.0f} {MARGIN})">\n{marks}\n</g></svg>'
    )


def _marks(picture: Picture) -> Iterator[str]:
    width, height = picture.width, picture.height

    def across(x: float) -> float:
        return round(width * x / picture.x.most, 1)

    def down(y: float) -> float:
        return round(height * (1 - y / picture.y.most) if picture.y else ROW_PIXELS * (y + 0.5), 1)

    if picture.x.title:
        for tick in _ticks(picture.x.most):
            yield f'<path class="grid" d="M{across(tick)} 0V{height}"/>'
            yield _text(across(tick), height + 16, f"{tick:,.10g}", "faint middle")
        yield _text(width / 2, height + 40, picture.x.title, "middle")
    if picture.y:
        for tick in _ticks(picture.y.most):
            yield f'<path class="grid" d="M0 {down(tick)}H{width}"/>'
            yield _text(-8, down(tick), f"{tick:,.10g}", "faint end")
        yield f'<g transform="rotate(-90)">{_text(-height / 2, -AXIS_ROOM, picture.y.title, "middle")}</g>'
    for line, name in enumerate(picture.rows):
        yield _text(-MARGIN, down(line), name, "end")
    for band in picture.bands:
        start, *rest = (f"{across(x)} {down(y)}" for x, y in band.control_points())
        yield (
            f'<path class="band" d="M{start}C{" ".join(rest)}" stroke="{BAND_COLOUR}" '
            f'stroke-width="{band.thickness:.1f}"><title>{escape(band.tip)}</title></path>'
        )
    for dot in picture.dots:
        yield (
            f'<circle cx="{across(dot.x)}" cy="{down(dot.y)}" r="5" fill="{dot.colour}">'
            f"<title>{escape(dot.tip)}</title></circle>"
        )
    for label in picture.labels:
        yield _text(across(label.x), down(label.y), label.text, "faint" if label.is_faint else "")


def _text(x: float, y: float, text: str, classes: str) -> str:
    return f'<text x="{x}" y="{y}" class="{classes}">{escape(text)}</text>'


def _ticks(most: float) -> list[float]:
    power = 10 ** math.floor(math.log10(most / 8))
    step = next(power * factor for factor in (1, 2, 5, 10) if most / (power * factor) <= 8)
    return [step * count for count in range(int(most / step + 1e-9) + 1)]
