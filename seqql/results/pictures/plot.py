"""A picture on matplotlib's axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from seqql.errors import Error
from seqql.extras import require
from seqql.results.pictures.layout import picture_of
from seqql.results.pictures.marks import BAND_COLOUR, CHARACTER_PIXELS, OTHER_COLOUR
from seqql.results.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PIXELS_PER_INCH = 96
POINTS_PER_PIXEL = 0.75
# Without parse_math=False, matplotlib reads a name between dollar signs as TeX.
NAME_STYLE: dict[str, Any] = {"parse_math": False, "family": "monospace", "fontsize": 9}


def plot(result: Result, ax: Axes | None) -> Axes:
    pyplot = require("matplotlib.pyplot", "plot()")
    from matplotlib.lines import Line2D
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    picture = picture_of(result)
    if picture is None and len(result):
        raise Error("no picture suits this result", hint="plot() draws patterns, rules, dependencies and matches")
    if picture is None:
        ax = ax or pyplot.subplots()[1]
        ax.set_title("No rows.", loc="left")
        return ax
    if ax is None:
        names = max(map(len, picture.rows), default=0) * CHARACTER_PIXELS
        size = (picture.width + names + 40 + 160 * bool(picture.legend), picture.height + 100)
        ax = pyplot.subplots(figsize=[pixels / PIXELS_PER_INCH for pixels in size], layout="constrained")[1]

    for band in picture.bands:
        curve = Path(band.control_points(), [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4])
        ax.add_patch(PathPatch(curve, fill=False, color=BAND_COLOUR, linewidth=band.thickness * POINTS_PER_PIXEL))
    dots = picture.dots
    ax.scatter([dot.x for dot in dots], [dot.y for dot in dots], c=[dot.colour for dot in dots], zorder=2, alpha=0.85)
    for label in picture.labels:
        colour = OTHER_COLOUR if label.is_faint else None
        ax.text(label.x, label.y, label.text, NAME_STYLE, verticalalignment="center", color=colour)
    if picture.legend:
        handles = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in picture.legend.values()]
        legend = ax.legend(handles, list(picture.legend), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        pyplot.setp(legend.get_texts(), **NAME_STYLE)

    ax.set_title(picture.caption, loc="left", fontsize=9, wrap=True)
    ax.spines[["top", "right"]].set_visible(False)
    if picture.y:
        ax.set(ylabel=picture.y.title, ylim=(0, picture.y.most * 1.03))
    else:
        ax.set_yticks(range(len(picture.rows)), picture.rows, **NAME_STYLE)
        ax.set_ylim(len(picture.rows) - 0.5, -0.5)
    if picture.x.title:
        ax.set(xlabel=picture.x.title, xlim=(picture.x.most * -0.02, picture.x.most * 1.02))
    else:
        ax.set_xlim(0, picture.x.most)
        ax.set_axis_off()
    return ax
