"""A whole figure in a terminal."""

from collections.abc import Mapping

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from perfx.core.text import printable
from perfx.render.plots.figure import Chart, Colour, Figure, HeatMap, legend_of
from perfx.render.plots.terminal.chart import chart_lines
from perfx.render.plots.terminal.heat import heat_lines
from perfx.render.plots.terminal.lines import MARKERS, Line, fit_line
from perfx.render.plots.terminal.strips import strip_lines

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
}


def draw(figure: Figure, width: int, height: int) -> list[Line]:
    """Strips take a line each, whatever the height."""
    charts = [panel for panel in figure.panels if isinstance(panel, Chart)]
    notes: Line = [
        (f"{'⠤⠤' if s.shape == 'guide' else MARKERS.get(s.colour, '•')} {printable(s.label)}  ", s.colour)
        for s in legend_of(figure)
    ]
    caption: Line = [(printable(figure.caption), "faint")] if figure.caption else []
    footer = _flowed(notes + caption, width, most=max(1, height // 4 - 1))
    room = height - len(footer)
    lines: list[Line] = []
    if charts:
        each = (width + 2) // len(charts)
        drawn = [chart_lines(chart, each - 2, room) for chart in charts]
        lines = [
            [piece for line in row for piece in fit_line(line, each)] for row in zip(*drawn, strict=True)
        ]
    for panel in figure.panels:
        if not isinstance(panel, Chart):
            lines += (
                heat_lines(panel, width, room) if isinstance(panel, HeatMap) else strip_lines(panel, width)
            )
    return [fit_line(line, width) for line in lines + footer]


def _flowed(pieces: Line, width: int, most: int) -> list[Line]:
    """Put the pieces on as many lines as they need, up to `most`."""
    lines: list[Line] = []
    for piece in pieces:
        if not lines or (len(lines) < most and sum(cell_len(t) for t, _ in (*lines[-1], piece)) > width):
            lines.append([])
        lines[-1].append(piece)
    return lines


def styled(lines: list[Line], colours: Mapping[Colour, Style | str] = ANSI_COLOURS) -> Text:
    return Text("\n", no_wrap=True, overflow="crop").join(
        Text.assemble(*((text, colours[colour]) for text, colour in line)) for line in lines
    )
