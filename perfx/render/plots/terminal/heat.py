"""Heat maps: a colour per cell, with its value where there is room, and the key to the colours."""

import numpy as np
from rich.cells import cell_len

from perfx.core.text import printable
from perfx.core.units import format_quantity
from perfx.render.plots.figure import Colour, HeatMap, Shade
from perfx.render.plots.scale import heat_scale, heat_steps
from perfx.render.plots.terminal.canvas import Canvas
from perfx.render.plots.terminal.labels import cut_apart
from perfx.render.plots.terminal.lines import colour_key, fill_glyph

_FRAME_LINES = 2
_LEAST_WIDTH = 2
_LEAST_WIDTH_TO_CUT = 6
"""Over narrower columns, a head stays whole and its neighbours give way."""


def heat_canvas(panel: HeatMap, width: int, height: int) -> Canvas:
    """A map that does not fit shows the part around the cursor. With no `height`, each row gets a line."""
    heads, labels = ([printable(text) for text in axis.ticks.values()] for axis in (panel.x, panel.y))
    corner = printable(f"{panel.y.label} ╲ {panel.x.label}")
    margin = min(max(map(cell_len, [corner, *labels])), width // 3) + 1
    lines = max(1, height - _FRAME_LINES) if height else len(labels)
    cursor_row, cursor_column = panel.cursor or (None, None)
    rows = _window(len(labels), cursor_row or 0, lines)
    columns = _window(len(heads), cursor_column or 0, (width - margin) // _LEAST_WIDTH)
    if len(rows) < len(labels) or len(columns) < len(heads):
        corner = f"{len(rows)}×{len(columns)} of {len(labels)}×{len(heads)}"
    wide, tall = max(1, (width - margin) // len(columns)), lines // len(rows)
    # Rows of unequal height fill the room, but among thin rows they would seem to mean something.
    used = lines if tall > 2 else tall * len(rows)
    tops = np.linspace(1, 1 + used, len(rows) + 1).round().astype(int).tolist()
    canvas = Canvas(width, tops[-1] + 1)
    canvas.write(0, 0, corner, "faint", margin - 1)
    heads = [heads[column] for column in columns]
    if wide >= _LEAST_WIDTH_TO_CUT:
        heads = cut_apart(heads, wide - 1)
    labels = cut_apart([labels[row] for row in rows], margin - 1)
    free = 0
    for place, (column, head) in enumerate(zip(columns, heads, strict=True)):
        size = cell_len(head)
        start = margin + place * wide + max(0, (wide - size) // 2)
        if start >= free:
            canvas.write(start, 0, head, "cursor" if column == cursor_column else "plain")
            free = start + size + 1
    steps = heat_steps(panel)
    for number, row in enumerate(rows):
        top, tall = tops[number], tops[number + 1] - tops[number]
        colour: Colour = "cursor" if row == cursor_row else "plain"
        canvas.write(0, top + (tall - 1) // 2, labels[number], colour)
        for place, column in enumerate(columns):
            value = float(panel.values[row, column])
            signs = "◆" if (row, column) == panel.cursor else ""
            if (row, column) == panel.best:
                signs += "★"
            cell = _cell(value, panel.value.unit, int(steps[row, column]), signs, wide, tall)
            if panel.rows is not None:
                cell.rows[:] = panel.rows[row, column]
            canvas.paste(cell, margin + place * wide, top)
    if not np.isnan(panel.values).all():
        key = colour_key(heat_scale(panel), "fill", width - margin, reverse=not panel.higher_is_better)
        canvas.write_line(margin, canvas.height - 1, key)
    return canvas


def _cell(value: float, unit: str, step: int, signs: str, width: int, height: int) -> Canvas:
    """Where the value does not fit, the cell is filled with a sign that shows its shade without colour."""
    cell = Canvas(width, height)
    if np.isnan(value):
        cell.write(width // 2, (height - 1) // 2, signs or "·", "cursor" if signs else "faint")
        return cell
    text = f"{signs} {format_quantity(value, unit)}".lstrip()
    fits = cell_len(text) < width
    for line in range(height):
        if fits:
            cell.write(0, line, " " * width, Shade("cell", step))
        else:
            cell.write(0, line, fill_glyph(step) * width, Shade("fill", step))
    text = text if fits else signs
    cell.write(max(0, (width - cell_len(text)) // 2), (height - 1) // 2, text, Shade("cell", step))
    return cell


def _window(length: int, centre: int, room: int) -> range:
    start = max(0, min(centre - room // 2, length - room))
    return range(start, min(length, start + max(1, room)))
