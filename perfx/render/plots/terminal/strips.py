"""Strips: a line per point, with its samples, box and centre."""

import math

import numpy as np
from rich.cells import cell_len

from perfx.core.columns import Floats
from perfx.core.text import fit, printable
from perfx.render.plots.figure import Strip, Strips
from perfx.render.plots.scale import Scale, quartiles, strip_scale
from perfx.render.plots.terminal.lines import Line, bar, ruler


def strip_lines(panel: Strips, width: int) -> list[Line]:
    scale = strip_scale(panel)
    labels = [printable(strip.label) for strip in panel.strips]
    texts = [printable(strip.text) for strip in panel.strips]
    label_width = min(max(map(cell_len, [scale.title, *labels])), max(10, width * 3 // 10))
    text_width = min(max(map(cell_len, texts), default=0), width * 2 // 5)
    track = max(4, width - label_width - text_width - 4)
    lines: list[Line] = []
    for strip, label, text in zip(panel.strips, labels, texts, strict=True):
        current = strip.colour == "cursor"
        drawn = _bar(strip, scale, track) if panel.bars else _samples(strip, scale, track)
        lines.append(
            [
                (f"{'▸' if current else ' '}{fit(label, label_width)} ", "cursor" if current else "plain"),
                (drawn, strip.colour),
                (f"  {fit(text, text_width)}", "cursor" if current else "plain"),
            ]
        )
    ticks = "" if all(math.isnan(strip.centre) for strip in panel.strips) else ruler(scale, track)
    return [*lines, [(f" {fit(scale.title, label_width)} {ticks}", "faint")]]


def _cells(values: Floats | float, scale: Scale, width: int) -> list[int]:
    return np.flatnonzero(
        np.bincount(np.rint(scale.place(values).clip(0, 1) * (width - 1)).astype(int).ravel())
    ).tolist()


def _samples(strip: Strip, scale: Scale, width: int) -> str:
    if math.isnan(strip.centre):
        return " " * width
    track = [" "] * width
    samples = _cells(strip.samples, scale, width)
    ends = _cells(np.array(strip.extent), scale, width) if strip.extent else samples
    if ends:
        track[ends[0] : ends[-1] + 1] = "─" * (ends[-1] - ends[0] + 1)
        track[ends[0]], track[ends[-1]] = "├", "┤"
    for cell in samples:
        track[cell] = "•"
    if box := quartiles(strip.samples):
        edges = _cells(np.array(box), scale, width)
        track[edges[0] : edges[-1] + 1] = "▒" * (edges[-1] - edges[0] + 1)
    track[_cells(strip.centre, scale, width)[0]] = "●"
    return "".join(track)


def _bar(strip: Strip, scale: Scale, width: int) -> str:
    if math.isnan(strip.centre):
        return " " * width
    solid = bar(float(scale.place(strip.centre)), width).rstrip()
    reach = _cells(strip.extent[1], scale, width)[0] if strip.extent else -1
    return (solid.ljust(reach, "─") + "┤" if reach >= len(solid) else solid).ljust(width)
