"""Charts, drawn by plotext from data that is already reduced to the terminal's dots."""

import re
import threading
from typing import Any, get_args

import numpy as np

from perfx.core.columns import Floats
from perfx.render.plots.figure import Chart, Colour, Series
from perfx.render.plots.scale import chart_scales, occupied
from perfx.render.plots.terminal.lines import MARKERS, Line, fit_line

_PLOTEXT = threading.Lock()  # It keeps one figure for the whole process.
# plotext is given a colour number per colour, and its output is read back into colours.
_COLOURS: tuple[Colour, ...] = get_args(Colour)
_COLOUR = re.compile(r"\x1b\[(?:38;5;(\d+)|[\d;]*)m")
_MOST_LABEL = 18


def chart_lines(chart: Chart, width: int, height: int) -> list[Line]:
    import plotext

    x, y = chart_scales(chart)
    y_ticks = [(place, text[:_MOST_LABEL]) for place, text in y.ticks((height - 2) // 2)]
    columns = max(4, width - 2 - max((len(text) for _, text in y_ticks), default=0))
    rows = max(2, height - 3)
    x_ticks = [(place, text[:_MOST_LABEL]) for place, text in x.ticks(columns // 8)]
    with _PLOTEXT:
        plotext.clear_figure()
        plotext.theme("clear")
        plotext.limit_size(False, False)
        plotext.plot_size(width, rows + 2)
        plotext.xaxes(True, False)
        plotext.yaxes(True, False)
        for series in chart.series:
            _draw(plotext, series, x.place(series.x), y.place(series.y), columns, rows)
        plotext.xlim(0, 1)
        plotext.ylim(0, 1)
        for ticks, put in ((x_ticks, plotext.xticks), (y_ticks, plotext.yticks)):
            put([min(1, max(0, place)) for place, _ in ticks], [text for _, text in ticks])
        drawn: str = plotext.build()
    title: Line = [(f"↑ {y.title}  → {x.title}", "plain")]
    return [fit_line(line, width) for line in (title, *map(_read, drawn.split("\n")[: rows + 2]))]


def _draw(plotext: Any, series: Series, x: Floats, y: Floats, columns: int, rows: int) -> None:
    colour = _COLOURS.index(series.colour)
    if series.shape == "bars":
        x, y = _filled(x, y, columns, rows * 2)
        plotext.scatter(x.tolist(), y.tolist(), marker="hd", color=colour)
        return
    if series.shape in ("line", "guide"):
        kept = _outline(x, y, columns * 2)
        plotext.plot(
            _centred(x[kept], columns, 2), _centred(y[kept], rows, 4), marker="braille", color=colour
        )
    if series.shape == "dots" and len(x) > columns * 2:
        x, y = occupied(x, y, columns * 2, rows * 4)
        plotext.scatter(_centred(x, columns, 2), _centred(y, rows, 4), marker="braille", color=colour)
    elif series.shape != "guide" and (series.shape != "line" or len(x) * 3 <= columns):
        x, y = occupied(x, y, columns, rows)
        plotext.scatter(x.tolist(), y.tolist(), marker=MARKERS.get(series.colour, "•"), color=colour)


def _centred(places: Floats, cells: int, dots: int) -> Any:
    """plotext spreads an axis over cells for ticks, but over dots for braille. This joins the two."""
    return ((places * (cells - 1) * dots + (dots - 1) / 2) / (cells * dots - 1)).tolist()


def _outline(x: Floats, y: Floats, columns: int) -> Any:
    """Return the positions of a line's points, thinned to the lowest and highest in each column of dots."""
    known = np.flatnonzero(~np.isnan(x + y))
    if len(known) <= columns * 2:
        return known
    column = np.rint(x[known] * columns)
    order = np.lexsort((y[known], column))
    edges = np.flatnonzero(np.diff(column[order]))
    return known[np.unique(order[np.r_[0, edges, edges + 1, -1]])]


def _filled(x: Floats, y: Floats, columns: int, rows: int) -> tuple[Floats, Floats]:
    """Bars run from each x to the next. A bar above zero is never drawn as nothing."""
    places = np.linspace(0, 1, columns * 2 + 4)
    heights = y[(np.searchsorted(x, places, "right") - 1).clip(0, len(x) - 2)]
    column, row = np.nonzero(np.arange(rows) < np.ceil(heights * rows)[:, None])
    return places[column], row / (rows - 1)


def _read(text: str) -> Line:
    first, *rest = _COLOUR.split(text)
    pieces = zip(rest[1::2], rest[::2], strict=True)
    return [
        (first, "faint"),
        *((piece, _COLOURS[int(code)] if code else "faint") for piece, code in pieces if piece),
    ]
