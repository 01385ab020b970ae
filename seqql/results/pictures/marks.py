"""A picture as marks on two axes, ready for any canvas."""

from __future__ import annotations

from dataclasses import dataclass, field

COLOURS = ("#2f6fb3", "#e08a1e", "#2e9468", "#c8453d", "#8664b8", "#8c6a55", "#d473ab", "#38a8bd", "#9a9a2c")
BAND_COLOUR = "#a9c6e6"
OTHER_COLOUR = "#8a9099"
ROW_PIXELS = 26
CHARACTER_PIXELS = 7.3


@dataclass(frozen=True)
class Band:
    """A line that leaves and arrives level, `thickness` pixels thick."""

    start: tuple[float, float]
    end: tuple[float, float]
    thickness: float
    tip: str = ""

    def control_points(self) -> list[tuple[float, float]]:
        middle = (self.start[0] + self.end[0]) / 2
        return [self.start, (middle, self.start[1]), (middle, self.end[1]), self.end]


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    colour: str
    tip: str


@dataclass(frozen=True)
class Label:
    """Text that starts at x."""

    x: float
    y: float
    text: str
    is_faint: bool = False


@dataclass(frozen=True)
class Axis:
    """Runs from 0 to `most`. One with no title is not drawn."""

    most: float
    title: str = ""


@dataclass
class Picture:
    """With `rows`, y numbers those named rows from the top. `width` is in pixels."""

    caption: str
    x: Axis
    y: Axis | None = None
    rows: list[str] = field(default_factory=list)
    width: float = 720
    bands: list[Band] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)

    @property
    def height(self) -> float:
        return 380 if self.y else ROW_PIXELS * len(self.rows)

    def colour_of(self, name: str) -> str:
        """The next free colour, entered in the legend. Once those run out, the rest share grey."""
        if name not in self.legend and len(self.legend) >= len(COLOURS):
            return self.legend.setdefault("(others)", OTHER_COLOUR)
        return self.legend.setdefault(name, COLOURS[len(self.legend) % len(COLOURS)])
