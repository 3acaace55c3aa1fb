"""Strips: for each item a line with its samples, box and centre, or its bar. Spare lines make them taller."""

import math

import numpy as np
from rich.cells import cell_len

from perfx.core.columns import Floats
from perfx.core.text import printable
from perfx.render.plots.figure import Colour, Strip, Strips
from perfx.render.plots.scale import LEAST_FOR_BOX, Scale, quartiles, strip_scale
from perfx.render.plots.terminal.canvas import Canvas
from perfx.render.plots.terminal.labels import cut_apart
from perfx.render.plots.terminal.lines import column_glyphs, ruler

_TALLEST_PLAIN = 4
_TALLEST_RIDGE = 9


def strip_canvas(panel: Strips, width: int, lane: int = 1) -> Canvas:
    """Each strip has `lane` lines. Above a strip's samples, they hold a histogram of them."""
    scale = strip_scale(panel)
    labels = [printable(strip.label) for strip in panel.strips]
    texts = [printable(strip.text) for strip in panel.strips]
    label_width = min(max(map(cell_len, [scale.title, *labels])), max(10, width * 3 // 10))
    labels = cut_apart(labels, label_width)
    text_width = min(max(map(cell_len, texts), default=0), width * 2 // 5)
    left, track = label_width + 2, max(4, width - label_width - text_width - 4)
    canvas = Canvas(width, len(labels) * lane + 1)
    if panel.reference is not None:
        for line in range(canvas.height - 1):
            canvas.put(left + _cells(panel.reference, scale, track)[0], line, "│", "faint")
    for number, (strip, label, text) in enumerate(zip(panel.strips, labels, texts, strict=True)):
        top, current = number * lane, strip.colour == "cursor"
        line = top + (lane - 1 if len(strip.samples) else max(0, lane - 2) // 2)
        colour: Colour = "cursor" if current else "plain"
        canvas.write(0, line, f"{'▸' if current else ' '}{label}", colour, label_width + 1)
        canvas.write(left + track + 2, line, text, strip.text_colour or colour)
        if strip.row is not None:
            canvas.rows[top : top + lane] = strip.row
        if math.isnan(strip.centre):
            continue
        if panel.bars:
            for offset in range(max(1, lane - 1)):
                canvas.write(left, top + offset, _bar(strip, scale, track, solid=lane > 1), strip.colour)
            continue
        for column, glyph in _signs(strip, scale, track).items():
            canvas.put(left + column, line, glyph, strip.colour)
        if lane > 1 and len(strip.samples) >= LEAST_FOR_BOX:
            canvas.paste(_ridge(strip, scale, track, lane - 1), left, top)
    ticks = "" if all(math.isnan(strip.centre) for strip in panel.strips) else ruler(scale, track)
    canvas.write(1, canvas.height - 1, scale.title, "faint", label_width)
    canvas.write(left, canvas.height - 1, ticks, "faint")
    return canvas


def tallest_lane(panel: Strips) -> int:
    """Return how many lines a strip can use."""
    has_ridges = any(len(strip.samples) >= LEAST_FOR_BOX for strip in panel.strips)
    return _TALLEST_RIDGE if has_ridges else _TALLEST_PLAIN


def _counts(values: Floats | float, scale: Scale, width: int) -> Floats:
    cells = np.rint(scale.place(values).clip(0, 1) * (width - 1)).astype(int)
    return np.bincount(cells.ravel(), minlength=width).astype(float)


def _cells(values: Floats | float, scale: Scale, width: int) -> list[int]:
    return np.flatnonzero(_counts(values, scale, width)).tolist()


def _signs(strip: Strip, scale: Scale, width: int) -> dict[int, str]:
    samples = _cells(strip.samples, scale, width)
    ends = _cells(np.array(strip.extent), scale, width) if strip.extent else samples
    signs = dict.fromkeys(range(ends[0], ends[-1] + 1), "─") if ends else {}
    if strip.extent:
        signs[ends[0]] = "├" if math.isfinite(strip.extent[0]) else "←"
        signs[ends[-1]] = "┤" if math.isfinite(strip.extent[1]) else "→"
    signs |= dict.fromkeys(samples, "•")
    if box := quartiles(strip.samples):
        edges = _cells(np.array(box), scale, width)
        signs |= dict.fromkeys(range(edges[0], edges[-1] + 1), "▒")
    return signs | {_cells(strip.centre, scale, width)[0]: "●"}


def _ridge(strip: Strip, scale: Scale, width: int, height: int) -> Canvas:
    ridge, counts = Canvas(width, height), _counts(strip.samples, scale, width)
    for column, count in enumerate(counts.tolist()):
        # A lone sample must not look like a peak.
        for line, glyph in enumerate(column_glyphs(count / max(counts.max(), LEAST_FOR_BOX), height)):
            ridge.put(column, height - 1 - line, glyph, strip.colour)
    if strip.row is not None:
        ridge.rows[:] = strip.row
    return ridge


def _bar(strip: Strip, scale: Scale, width: int, *, solid: bool) -> str:
    """A value above zero is never drawn as nothing. Bars on neighbouring lines keep a gap between them."""
    length = float(scale.place(strip.centre)) * (width - 1) + 0.5
    bar = ("█" if solid else "▇") * round(length) if length >= 1 else "▏" if strip.centre else ""
    reach = round(float(scale.place(strip.extent[1])) * (width - 1) + 0.5) if strip.extent else 0
    return bar.ljust(reach, "░")
