"""A whole figure in a terminal."""

import re
from collections.abc import Mapping

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from perfx.core.text import printable
from perfx.render.plots.figure import Chart, Colour, Figure, HeatMap, Series, Strips, legend_of
from perfx.render.plots.shades import shade_colours
from perfx.render.plots.terminal.canvas import Canvas
from perfx.render.plots.terminal.chart import FRAME_LINES, chart_canvas
from perfx.render.plots.terminal.heat import heat_canvas
from perfx.render.plots.terminal.lines import MARKERS, Line, fit_line, line_width
from perfx.render.plots.terminal.strips import strip_canvas, tallest_lane

_GAP = 2
_LEAST_CHART_WIDTH = 24
ANSI_COLOURS: dict[Colour, Style | str] = {
    "plain": "",
    "faint": "dim",
    "strong": "bold",
    "heading": "bold cyan",
    "bad": "red",
    "cursor": "bold magenta",
    "good": "green",
    "warning": "yellow",
    "0": "blue",
    "1": "cyan",
    "2": "yellow",
    "3": "red",
    "4": "green",
    "5": "bright_blue",
    "6": "bright_cyan",
    "7": "bright_yellow",
    "8": "bright_red",
    "9": "bright_green",
    **{shade: f"{ink} on {ground}" if ground else ink for shade, (ink, ground) in shade_colours().items()},
}


def draw(figure: Figure, width: int, height: int) -> list[Line]:
    """Fill the height. With none, strips and the rows of a heat map take a line each, as they do at least."""
    return [fit_line(line, width) for line in canvas_of(figure, width, height).lines()]


def canvas_of(figure: Figure, width: int, height: int) -> Canvas:
    charts = [panel for panel in figure.panels if isinstance(panel, Chart)]
    charts = charts[: max(1, width // _LEAST_CHART_WIDTH)]
    strips = [panel for panel in figure.panels if isinstance(panel, Strips)]
    needed = sum(len(panel.strips) + 1 for panel in strips)
    named = _named_beside(charts[0], width // len(charts), height - 1) if charts else []
    most = max(1, min((height + 2) // 5, height - needed)) if height else width
    footer = _footer(figure, named, width, most)
    room = max(0, height - len(footer))

    parts: list[Canvas] = []
    if charts:
        parts.append(_side_by_side(charts, width, room - needed, named))
    lane = 1
    if strips and not charts:
        lane = max(1, (room - len(strips)) // max(1, needed - len(strips)))
    for panel in figure.panels:
        if isinstance(panel, HeatMap):
            parts.append(heat_canvas(panel, width, room))
        elif isinstance(panel, Strips):
            parts.append(strip_canvas(panel, width, min(lane, tallest_lane(panel))))
    canvas, top = Canvas(width, sum(part.height for part in parts) + len(footer)), 0
    for part in parts:
        canvas.paste(part, 0, top)
        top += part.height
    for number, line in enumerate(footer):
        canvas.write_line(0, top + number, line)
    return canvas


def _named_beside(chart: Chart, width: int, height: int) -> list[Series]:
    """Return the chart's lines, if there are several and their labels fit beside it."""
    lines = [series for series in chart.series if series.shape == "line" and series.label and len(series.y)]
    longest = max((cell_len(series.label) for series in lines), default=0)
    return lines if 1 < len(lines) <= height - FRAME_LINES - 1 and longest <= width * 0.4 else []


def _side_by_side(charts: list[Chart], width: int, height: int, named: list[Series]) -> Canvas:
    labels = max((cell_len(series.label) + 3 for series in named), default=0)
    each = (width + _GAP - labels) // len(charts) - _GAP
    drawn = [chart_canvas(charts[0], each + labels, height, named)]
    drawn += [chart_canvas(chart, each, height, []) for chart in charts[1:]]
    canvas, left = Canvas(width, drawn[0].height), 0
    for part in drawn:
        canvas.paste(part, left, 0)
        left += part.width + _GAP
    return canvas


def _footer(figure: Figure, named: list[Series], width: int, most: int) -> list[Line]:
    """The legend and the caption. The caption starts with what was left out, so the legend gives way."""
    signs = {"guide": "⠤⠤", "bars": "█"}
    beside = {series.label for series in named}
    legend: Line = [
        (f"{signs.get(s.shape) or MARKERS.get(s.colour, '•')} {printable(s.label)}  ", s.colour)
        for s in legend_of(figure)
        if s.label not in beside
    ]
    caption = printable(figure.caption)
    lines, start = _flowed(legend, width, most), caption.partition(" · ")[0]
    if len(lines) == most and caption:
        room = width - min(cell_len(start) + 2, width // 3)
        lines[-1] = _cut(lines[-1], room - 2)
        lines[-1].append(("" if lines[-1][-1][0].endswith(" ") else "  ", "faint"))
    words: Line = [(word, "faint") for word in re.findall(r"\S+ *", caption)]
    last = lines.pop() if lines else []
    return [_cut(line, width) for line in lines + _flowed(last + words, width, most - len(lines))]


def _flowed(pieces: Line, width: int, most: int) -> list[Line]:
    """Put the pieces on as many lines as they need, up to `most`."""
    lines: list[Line] = []
    for piece in pieces:
        if not lines or (len(lines) < most and line_width(lines[-1]) + cell_len(piece[0].rstrip()) > width):
            lines.append([])
        lines[-1].append(piece)
    return lines


def _cut(line: Line, width: int) -> Line:
    if cell_len("".join(text for text, _ in line).rstrip()) <= width:
        return line
    cut = [piece for piece in fit_line(line, width - 1) if piece[0]]
    return cut if cut and cut[-1][0].endswith("…") else [*cut, ("…", "faint")]


def styled(lines: list[Line], colours: Mapping[Colour, Style | str] = ANSI_COLOURS) -> Text:
    return Text("\n", no_wrap=True, overflow="crop").join(
        Text.assemble(*((text, colours[colour]) for text, colour in line)) for line in lines
    )
