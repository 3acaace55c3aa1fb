"""What a plot shows, apart from how it is drawn. The terminal and SVG draw the same figures."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from perfx.core.columns import Floats

Colour: TypeAlias = Literal[
    "plain", "faint", "cursor", "good", "warning", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9"
]
"""A colour's job. The digits tell series apart; each front end takes the colours from its theme."""
SERIES_COLOURS: tuple[Colour, ...] = ("0", "1", "2", "3", "4")
ALL_SERIES_COLOURS: tuple[Colour, ...] = (*SERIES_COLOURS, "5", "6", "7", "8", "9")
"""A theme has five colours to spare, so on the screen the later ones differ in shape only."""


@dataclass(frozen=True)
class Axis:
    label: str
    unit: str = ""
    log: bool = False
    from_zero: bool = False
    ticks: dict[float, str] = field(default_factory=dict)
    """Fixed ticks, for categories or a parameter's few values. Without them, round numbers are chosen."""


@dataclass(frozen=True)
class Series:
    x: Floats
    y: Floats
    shape: Literal["dots", "line", "guide", "bars", "marks"]
    """`dots` may be millions; `line` marks its points and `guide` does not; `marks` stand out."""
    label: str = ""
    colour: Colour = "0"


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    series: list[Series]
    """Later series are drawn on top."""


@dataclass(frozen=True)
class Strip:
    label: str
    centre: float
    """The centre is NaN for a strip that has only its text."""
    samples: Floats
    text: str
    colour: Colour = "0"
    extent: tuple[float, float] | None = None
    """An interval to draw where there are no samples."""


@dataclass(frozen=True)
class Strips:
    """A line per item on one axis: samples and box, or with `bars`, a bar from zero to the centre."""

    axis: Axis
    strips: list[Strip]
    bars: bool = False


@dataclass(frozen=True)
class HeatMap:
    x: Axis
    y: Axis
    """Both axes have a tick per column or row, at 0, 1, 2 and so on."""
    value: Axis
    values: Floats
    """The values have a row per y tick."""
    higher_is_better: bool = False
    cursor: tuple[int, int] | None = None
    """The row and the column of the cursor's cell."""


Panel: TypeAlias = Chart | Strips | HeatMap


@dataclass(frozen=True)
class Figure:
    panels: list[Panel]
    """Charts stand side by side; other panels one above the other."""
    caption: str = ""
    """What the reader must know, such as what was left out."""
    title: str = ""
    """The heading of the figure on a page."""


def legend_of(figure: Figure) -> list[Series]:
    """Return one series per label, the topmost first."""
    charts = [panel for panel in figure.panels if isinstance(panel, Chart)]
    return list({s.label: s for chart in charts for s in reversed(chart.series) if s.label}.values())
