"""Heat maps: a shade per cell, with its value where there is room."""

import math

from rich.cells import cell_len

from perfx.core.text import fit, printable
from perfx.core.units import format_quantity
from perfx.render.plots.figure import Colour, HeatMap
from perfx.render.plots.scale import merit
from perfx.render.plots.terminal.lines import Line

_SHADES: list[tuple[str, Colour]] = [("░", "faint"), ("▒", "0"), ("▓", "0"), ("█", "good")]


def heat_lines(panel: HeatMap, width: int, height: int) -> list[Line]:
    heads, labels = ([printable(text) for text in axis.ticks.values()] for axis in (panel.x, panel.y))
    corner = printable(f"{panel.y.label} ╲ {panel.x.label}")
    margin = min(max(map(cell_len, [corner, *labels])), width // 3)
    size = max(3, min(17, (width - margin - 1) // len(heads)))
    cursor_row, cursor_column = panel.cursor or (0, 0)
    rows = _window(len(labels), cursor_row, height - 1)
    columns = _window(len(heads), cursor_column, (width - margin - 1) // size)
    if len(rows) < len(labels) or len(columns) < len(heads):
        corner = f"{len(rows)}×{len(columns)} of {len(labels)}×{len(heads)}"
    merits = merit(panel)
    lines: list[Line] = [
        [(fit(corner, margin) + " ", "faint"), *((fit(f" {heads[c]}", size), "plain") for c in columns)]
    ]
    for row in rows:
        line: Line = [(fit(labels[row], margin) + " ", "plain")]
        for column in columns:
            current = (row, column) == panel.cursor
            line.append(("▸" if current else " ", "cursor"))
            if math.isnan(value := float(panel.values[row, column])):
                line.append((fit("·", size - 1), "faint"))
                continue
            text = f" {format_quantity(value, panel.value.unit):9}" if size >= 13 else ""
            shade, colour = _SHADES[min(3, int(merits[row, column] * 4))]
            line += [(shade * max(1, size - 1 - len(text)), colour), (text, "cursor" if current else "plain")]
        lines.append(line)
    return lines


def _window(length: int, centre: int, room: int) -> range:
    start = max(0, min(centre - room // 2, length - room))
    return range(start, min(length, start + max(1, room)))
