"""A figure as a self-contained SVG image."""

import math
import textwrap
from collections.abc import Iterator

import numpy as np

from perfx.core.units import format_quantity
from perfx.render.plots import svg_shapes as shapes
from perfx.render.plots.figure import Chart, Figure, HeatMap, Shade, Strip, Strips, legend_of
from perfx.render.plots.scale import Scale, heat_scale, heat_steps, quartiles, strip_scale
from perfx.render.plots.svg_chart import CHART_HEIGHT, axis_across, chart_parts, colour_key

_WIDTH, _LINE, _MARGIN = 960, 20, 16
_LETTER = 6.8
"""About how wide a letter is."""


def to_svg(figure: Figure, title: str = "") -> str:
    parts, top = ([shapes.heading(_MARGIN, 26, title)], 38) if title else ([], 8)
    charts = [panel for panel in figure.panels if isinstance(panel, Chart)]
    for number, chart in enumerate(charts):
        parts += chart_parts(chart, number * _WIDTH / len(charts), top, _WIDTH / len(charts))
    top += CHART_HEIGHT if charts else 0
    for panel in figure.panels:
        if isinstance(panel, Strips):
            parts += _strips(panel, top)
            top += _LINE * (len(panel.strips) + 2) + 8
        elif isinstance(panel, HeatMap):
            parts += _heat(panel, top)
            top += _row_height(panel) * len(panel.y.ticks) + _LINE * 4
    left = float(_WIDTH)
    for series in legend_of(figure):
        size = 44 + len(series.label) * _LETTER
        if left + size > _WIDTH:
            left, top = _MARGIN, top + _LINE
        parts += [shapes.swatch(series, left, top - 4), shapes.text(left + 26, top, series.label, most=130)]
        left += size
    for line in textwrap.wrap(figure.caption, 135):
        top += _LINE
        parts.append(shapes.text(_MARGIN, top, line, "faint", most=135))
    area = f'width="{_WIDTH}" height="{top + 12}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {area} viewBox="0 0 {_WIDTH} {top + 12}" '
        f'font-family="sans-serif" font-size="12"><rect {area} fill="#fff"/>\n'
        + "\n".join(parts)
        + "</svg>\n"
    )


def _text_width(texts: list[str], most: int) -> float:
    return min(most, max(map(len, texts), default=0)) * _LETTER + _MARGIN * 2


def _strips(panel: Strips, top: float) -> Iterator[str]:
    scale, bottom = strip_scale(panel), top + _LINE * len(panel.strips)
    left = _text_width([strip.label for strip in panel.strips], 42)
    width = _WIDTH - left - _text_width([strip.text for strip in panel.strips], 42)
    yield from axis_across(scale, left, width, top, bottom)
    if panel.reference is not None:
        yield shapes.path(
            f"M{left + float(scale.place(panel.reference)) * width:.1f} {top}V{bottom}", "plain"
        )
    for number, strip in enumerate(panel.strips):
        y = top + _LINE * (number + 0.5)
        yield shapes.text(_MARGIN, y + 4, strip.label)
        yield shapes.text(left + width + _MARGIN, y + 4, strip.text, strip.text_colour or "plain")
        if not math.isnan(strip.centre):
            yield from _strip(strip, scale, left, width, y, bars=panel.bars)


def _strip(strip: Strip, scale: Scale, left: float, width: float, y: float, *, bars: bool) -> Iterator[str]:
    def at(value: float) -> float:
        return left + float(scale.place(value).clip(0, 1)) * width

    if bars:
        if strip.extent:
            yield shapes.box(left, y - 7, at(strip.extent[1]) - left, 14, strip.colour, 0.25)
        yield shapes.box(left, y - 7, at(strip.centre) - left, 14, strip.colour, 0.85)
        return
    if ends := strip.extent or (len(strip.samples) and (strip.samples.min(), strip.samples.max())):
        caps = [f"M{at(end):.1f} {y - 4}v8" for end in strip.extent or () if math.isfinite(end)]
        yield shapes.path(f"M{at(ends[0]):.1f} {y}H{at(ends[1]):.1f}" + "".join(caps), strip.colour)
    if box := quartiles(strip.samples):
        yield shapes.box(at(box[0]), y - 6, at(box[1]) - at(box[0]), 12, strip.colour, 0.3)
    xs = np.unique(np.rint(left + scale.place(strip.samples) * width))
    yield shapes.dots(xs, np.full(len(xs), y), strip.colour, 5)
    yield shapes.dots(np.array([at(strip.centre)]), np.array([y]), "plain", 8)


def _row_height(panel: HeatMap) -> int:
    return max(_LINE, min(60, CHART_HEIGHT // len(panel.y.ticks)))


def _heat(panel: HeatMap, top: float) -> Iterator[str]:
    left = _text_width([*panel.y.ticks.values()], 36) + _LINE
    steps, tall = heat_steps(panel), _row_height(panel)
    size, bottom = (_WIDTH - left - _MARGIN) / len(panel.x.ticks), top + tall * len(panel.y.ticks)
    yield shapes.upright_text(_MARGIN + 6, (top + bottom) / 2, panel.y.label)
    every = math.ceil(40 / size)
    for column, text in list(enumerate(panel.x.ticks.values()))[::every]:
        most = int(size * every // _LETTER)
        yield shapes.text(left + size * (column + 0.5), bottom + 16, text, anchor="middle", most=most)
    yield shapes.text((left + _WIDTH - _MARGIN) / 2, bottom + 34, panel.x.label, anchor="middle", most=100)
    for row, text in enumerate(panel.y.ticks.values()):
        y = top + tall * row
        yield shapes.text(left - 8, y + tall / 2 + 4, text, anchor="end", most=36)
        for column in np.flatnonzero(~np.isnan(panel.values[row])).tolist():
            step, x = int(steps[row, column]), left + size * column
            yield shapes.box(x, y, size - min(1, size / 10), tall - 1, Shade("fill", step), 1)
            if size > 64:
                value = format_quantity(panel.values[row, column], panel.value.unit)
                value = f"★ {value}" if (row, column) == panel.best else value
                yield shapes.text(x + size / 2, y + tall / 2 + 4, value, Shade("cell", step), "middle")
    if not np.isnan(panel.values).all():
        right = _WIDTH - _MARGIN
        yield from colour_key(
            heat_scale(panel), "fill", right, bottom + 60, reverse=not panel.higher_is_better
        )
