"""Charts: the axes and labels around a field of lines, points and bars."""

import numpy as np
from rich.cells import cell_len

from perfx.core.columns import Floats
from perfx.core.text import printable
from perfx.core.units import format_number
from perfx.render.plots.figure import Chart, Series
from perfx.render.plots.scale import Scale, chart_scales, key_scale
from perfx.render.plots.terminal.canvas import Canvas
from perfx.render.plots.terminal.field import Field
from perfx.render.plots.terminal.lines import MARKERS, Line, colour_key, density_key, line_width
from perfx.render.plots.terminal.upright import fitted

FRAME_LINES = 3
"""The title, the axis across and its labels."""
_LEAST_FOR_LABEL_LINE = 9
"""A lower chart has its labels on the axis itself."""
_MOST_LABEL = 18
_LEAST_MARGIN = 4
_MOST_ASIDE = 3
_CELLS_PER_SIGN = 12
"""With fewer cells than this for each point, points are drawn as braille dots."""


def chart_canvas(chart: Chart, width: int, height: int, named: list[Series]) -> Canvas:
    """The `named` lines get their labels to the right of the chart."""
    frame = FRAME_LINES - 1 if height < _LEAST_FOR_LABEL_LINE else FRAME_LINES
    lines = max(2, height - frame)
    x, y = chart_scales(chart)
    dots = [series for series in chart.series if series.shape == "dots"]
    dense = sum(len(series.x) for series in dots) * _CELLS_PER_SIGN > width * lines
    barred = any(series.shape == "bars" for series in chart.series)
    if barred:
        labels = {lines - 1: y.text(y.high)}
    else:
        signed = [s for s in chart.series if _has_signs(s, width, dense=dense) and s.colour != "cursor"]
        y, labels = fitted(y, lines, _heights(signed))
        if len(labels) < 2 and dots and not dense:  # Braille is fine enough for any tick.
            y, labels = fitted(
                chart_scales(chart)[1], lines, _heights([s for s in signed if s.shape != "dots"])
            )
            dense = True
    texts = [
        *labels.values(),
        *(_cursor_text(y, end) for end in (y.low, y.high) if not barred and not chart.y.ticks),
    ]
    margin = min(max([_LEAST_MARGIN, *map(cell_len, texts)]), _MOST_LABEL, width // 3)
    right = max((cell_len(printable(series.label)) + 3 for series in named), default=0)
    columns = max(2, width - margin - 1 - right)
    field = Field(columns, lines, (x, y), key_scale(chart), _inset(chart, x, columns))
    _fill(field, chart, dense=dense)
    _sign(field, chart, dense=dense, barred=barred)

    canvas = Canvas(width, lines + frame)
    canvas.paste(field, margin + 1, 1)
    _title(canvas, field, chart)
    for line in range(lines):
        canvas.put(margin, lines - line, "┤" if line in labels else "│", "faint")
        text = labels.get(line, "")
        canvas.write(max(0, margin - cell_len(text)), lines - line, text, "faint", margin)
    _axis_across(canvas, field, margin)
    _cursor_on_axes(canvas, field, chart, margin, barred=barred)
    _name_lines(canvas, field, named, margin + columns + 2)
    return canvas


def _has_signs(series: Series, width: int, *, dense: bool) -> bool:
    if series.shape == "line":
        return len(series.x) * 2 <= width
    return series.shape == "marks" or (series.shape == "dots" and not dense)


def _heights(signed: list[Series]) -> Floats:
    return np.concatenate([np.zeros(0), *(series.y for series in signed)])


def _inset(chart: Chart, x: Scale, columns: int) -> int:
    """Return how far signs may stand aside. They do so only at a parameter's few, well separated values."""
    places = x.place(np.array(sorted(chart.x.ticks)))
    if len(places) < 2:
        return 0
    lines = sum(series.shape == "line" for series in chart.series)
    return int(min(_MOST_ASIDE, max(1, lines // 2), np.diff(places).min() * columns // 5))


def _fill(field: Field, chart: Chart, *, dense: bool) -> None:
    alone = sum(series.shape == "dots" for series in chart.series) == 1
    for series in chart.series:
        if series.shape == "bars":
            field.bars(series)
        elif series.shape in ("line", "guide"):
            field.path(series, dashed=series.shape == "guide" and series.colour == "faint")
        elif series.shape == "dots" and dense:
            field.cloud(series, alone=alone and series.colour != "faint")
    for series in chart.series:
        field.error_bars(series)


def _sign(field: Field, chart: Chart, *, dense: bool, barred: bool) -> None:
    lines = [series for series in chart.series if series.shape == "line"]
    for series in chart.series:
        if series.shape == "dots" and not dense:
            field.signs(series)
    for series in reversed(lines):
        if _has_signs(series, field.width, dense=dense):
            field.signs(series, aside=len(lines) > 1)
    for series in chart.series:
        if series.shape == "marks" and not barred:
            field.signs(series)
    for series in reversed(chart.series):
        field.names(series)


def _title(canvas: Canvas, field: Field, chart: Chart) -> None:
    title: Line = [("↑ ", "faint"), (field.y.title, "plain"), ("  → ", "faint"), (field.x.title, "plain")]
    canvas.write_line(0, 0, title)
    room = canvas.width - line_width(title) - 3
    if scale := key_scale(chart):
        key = colour_key(scale, "dot", room)
    else:
        key = density_key(field.densest) if field.densest else []
    if line_width(key) <= room:
        canvas.write_line(canvas.width - line_width(key), 0, key)


def _axis_across(canvas: Canvas, field: Field, margin: int) -> None:
    line, free = field.height + 1, 0
    canvas.write(margin, line, "└" + "─" * field.width, "faint")
    longest = min(_MOST_LABEL, max(map(cell_len, field.x.axis.ticks.values()), default=8))
    for value, text in field.x.labelled(field.width // (longest + 2)):
        column, size = margin + 1 + int(field.across(value)), min(cell_len(text), _MOST_LABEL)
        start = max(0, min(column - size // 2, canvas.width - size))
        if canvas.height == line + 1:
            start = column + 1 if column + size < canvas.width else column - size
        if min(start, column) >= free:
            canvas.put(column, line, "┬", "faint")
            canvas.write(start, canvas.height - 1, text, "faint", size)
            free = start + size + 1


def _cursor_on_axes(canvas: Canvas, field: Field, chart: Chart, margin: int, *, barred: bool) -> None:
    """Point to the cursor from the axis across, and give its own value on the axis up."""
    for series in chart.series:
        if series.shape != "marks" or series.colour != "cursor" or len(series.x) != 1:
            continue
        if np.isnan(series.x + series.y).any():
            continue
        column = margin + 1 + int(field.across(series.x)[0])
        if barred or canvas.glyph(column, field.height + 1) in "─┬":
            canvas.put(column, field.height + 1, "◆" if barred else "┴", "cursor")
        if not barred and not chart.y.ticks:
            line = 1 + min(field.height - 1, max(0, int(field.down(series.y)[0])))
            text = _cursor_text(field.y, float(series.y[0]))
            canvas.write(0, line, text.rjust(margin) if len(text) <= margin else " " * margin, "cursor")
            canvas.put(margin, line, "┤", "cursor")


def _cursor_text(scale: Scale, value: float) -> str:
    return format_number(value / scale.size, 3, trim=False)


def _name_lines(canvas: Canvas, field: Field, named: list[Series], left: int) -> None:
    """Write the labels in the order in which their lines end, each as near to its end as it can be."""
    ends = np.array([np.nan_to_num(field.down(series.y[-1]), nan=field.height) for series in named])
    line = -1
    for rank, place in enumerate(np.argsort(ends, kind="stable").tolist()):
        series = named[place]
        line = min(max(line + 1, int(ends[place])), field.height - len(named) + rank)
        canvas.write(left, line + 1, f"{MARKERS[series.colour]} {series.label}", series.colour)
