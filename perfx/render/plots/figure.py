"""What a plot shows, apart from how it is drawn. The terminal and SVG draw the same figures."""

from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct, field

from perfx.core.columns import Floats, Ints

SHADES = 12


class Shade(NamedTuple):
    """A step of a colour scale.

    `cell` is a background with text on it, `fill` is solid whatever its text, and `dot` is ink. `density`
    is ink too, on a scale from faint to strong.
    """

    use: Literal["cell", "fill", "dot", "density"]
    step: int


Colour: TypeAlias = (
    Literal["plain", "faint", "strong", "heading", "cursor", "good", "warning", "bad"]
    | Literal["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]
    | Shade
)
"""A colour's job. The digits tell series apart; each front end takes the colours from its theme."""
SERIES_COLOURS: tuple[Colour, ...] = ("0", "1", "2", "3", "4")
ALL_SERIES_COLOURS: tuple[Colour, ...] = (*SERIES_COLOURS, "5", "6", "7", "8", "9")


class Axis(Struct, frozen=True):
    label: str
    unit: str = ""
    log: bool = False
    from_zero: bool = False
    ticks: dict[float, str] = field(default_factory=dict)
    """Fixed ticks, for categories or a parameter's few values. Without them, round numbers are chosen."""
    whole: bool = False
    """Whether the axis counts things, so that its ticks are whole numbers."""


class Series(Struct, frozen=True):
    x: Floats
    y: Floats
    shape: Literal["dots", "line", "guide", "bars", "marks"]
    """`dots` may be millions; `line` marks its points and `guide` does not; `marks` stand out."""
    label: str = ""
    colour: Colour = "0"
    rows: Ints | None = None
    """The row of the sheet's table behind each point, to which a click on it leads."""
    errors: Floats | None = None
    """How far each point's error bar reaches up, and as far down."""
    names: list[str] = field(default_factory=list)
    """A text for each point, written beside it where there is room."""
    tints: Floats | None = None
    """For dots, the values that colour them on the chart's `key`."""


class Chart(Struct, frozen=True):
    x: Axis
    y: Axis
    series: list[Series]
    """Later series are drawn on top."""
    key: Axis | None = None
    """The colour scale of the series' `tints`."""
    lower_is_better: bool = False
    """Whether the scale's end that stands for good values goes to the low tints."""


class Strip(Struct, frozen=True):
    label: str
    centre: float
    """The centre is NaN for a strip that has only its text."""
    samples: Floats
    text: str
    colour: Colour = "0"
    extent: tuple[float, float] | None = None
    """An interval to draw where there are no samples. An infinite end is drawn as an arrow."""
    row: int | None = None
    """The row of the sheet's table to which a click on the strip leads."""
    text_colour: Colour | None = None


class Strips(Struct, frozen=True):
    """A line per item on one axis: samples and box, or with `bars`, a bar from zero to the centre."""

    axis: Axis
    strips: list[Strip]
    bars: bool = False
    reference: float | None = None
    """A value to draw a line at, through all the strips."""


class HeatMap(Struct, frozen=True):
    x: Axis
    y: Axis
    """Both axes have a tick per column or row, at 0, 1, 2 and so on."""
    value: Axis
    values: Floats
    """The values have a row per y tick."""
    higher_is_better: bool = False
    cursor: tuple[int, int] | None = None
    """The row and the column of the cursor's cell."""
    rows: Ints | None = None
    """The table row of each cell's best point, to which a click leads, or -1."""
    best: tuple[int, int] | None = None
    """The row and the column of the cell to star."""


Panel: TypeAlias = Chart | Strips | HeatMap


class Figure(Struct, frozen=True):
    panels: list[Panel]
    """Charts stand side by side; other panels one above the other."""
    caption: str = ""
    """What the reader must know, such as what was left out."""
    title: str = ""
    """The heading of the figure on a page."""
    stops: Ints | None = None
    """The table rows that a key steps through, in the order in which they are drawn."""


def legend_of(figure: Figure) -> list[Series]:
    """Return one series per label, the topmost first."""
    charts = [panel for panel in figure.panels if isinstance(panel, Chart)]
    return list({s.label: s for chart in charts for s in reversed(chart.series) if s.label}.values())
