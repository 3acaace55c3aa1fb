"""A figure as a self-contained SVG image."""

import math
import textwrap
from collections.abc import Iterator
from html import escape

import numpy as np

from perfx.core.columns import Floats
from perfx.core.text import printable
from perfx.core.units import format_quantity
from perfx.render.plots.figure import Chart, Colour, Figure, HeatMap, Series, Strip, Strips, legend_of
from perfx.render.plots.scale import Scale, chart_scales, merit, occupied, quartiles, strip_scale

_WIDTH, _CHART_HEIGHT, _LINE = 960, 340, 20
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS: dict[Colour, str] = {
    "plain": "#222",
    "faint": "#777",
    "strong": "#000",
    "heading": "#0072b2",
    "bad": "#c0271b",
    "cursor": "#d55e00",
    "good": "#009e73",
    "warning": "#e69f00",
    "0": "#0072b2",
    "1": "#cc79a7",
    "2": "#e69f00",
    "3": "#56b4e9",
    "4": "#009e73",
    # Five more, from Paul Tol's muted scheme.
    "5": "#332288",
    "6": "#882255",
    "7": "#999933",
    "8": "#44aa99",
    "9": "#aa4499",
}


def to_svg(figure: Figure, title: str = "") -> str:
    parts, top = ([_text(12, 22, title, most=130)], 32) if title else ([], 8)
    charts = [panel for panel in figure.panels if isinstance(panel, Chart)]
    for number, chart in enumerate(charts):
        parts += _chart(chart, number * _WIDTH / len(charts), top, _WIDTH / len(charts))
    top += _CHART_HEIGHT if charts else 0
    for panel in figure.panels:
        if isinstance(panel, Strips):
            parts += _strips(panel, top)
            top += _LINE * (len(panel.strips) + 2)
        elif isinstance(panel, HeatMap):
            parts += _heat(panel, top)
            top += _LINE * (len(panel.y.ticks) + 2)
    legend: dict[str, Colour] = {
        f"{'╌' if s.shape == 'guide' else '●'} {s.label}": s.colour for s in legend_of(figure)
    }
    for text, colour in [*legend.items(), *((line, None) for line in textwrap.wrap(figure.caption, 130))]:
        top += _LINE
        parts.append(_text(12, top, text, colour or "faint", most=130))
    size = f'width="{_WIDTH}" height="{top + 12}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} viewBox="0 0 {_WIDTH} {top + 12}" '
        f'font-family="sans-serif" font-size="12"><rect {size} fill="#fff"/>\n'
        + "\n".join(parts)
        + "</svg>\n"
    )


def _text(
    x: float, y: float, text: str, colour: Colour = "plain", anchor: str = "start", most: int = 42
) -> str:
    text = (
        printable(text if len(text) <= most else text[: most - 1] + "…")
        .replace("\ufffe", "")
        .replace("\uffff", "")
    )
    style = f'fill="{_COLOURS[colour]}" text-anchor="{anchor}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'


def _path(steps: str, colour: str, width: float = 1, extra: str = "") -> str:
    return f'<path d="{steps}" fill="none" stroke="{colour}" stroke-width="{width}" {extra}/>'


def _dots(xs: Floats, ys: Floats, colour: Colour, size: float) -> str:
    steps = "".join(f"M{x:.0f} {y:.0f}h.01" for x, y in zip(xs.tolist(), ys.tolist(), strict=True))
    return _path(steps, _COLOURS[colour], size, 'stroke-linecap="round"')


def _box(x: float, y: float, width: float, height: float, colour: Colour, opacity: float) -> str:
    shape = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {shape} fill="{_COLOURS[colour]}" fill-opacity="{opacity:.2f}"/>'


def _x_axis(scale: Scale, left: float, width: float, top: float, bottom: float) -> Iterator[str]:
    for place, text in scale.ticks(int(width // 60)):
        yield _path(f"M{left + place * width:.1f} {top}V{bottom}", "#e4e4e4")
        yield _text(left + place * width, bottom + 16, text, "faint", "middle", most=14)
    yield _text(left + width / 2, bottom + 32, scale.title, anchor="middle")


def _chart(chart: Chart, left: float, top: float, width: float) -> Iterator[str]:
    x, y = chart_scales(chart)
    yield _text(left + 12, top + 12, y.title)
    left, width, height = left + 90, width - 120, _CHART_HEIGHT - 70
    bottom = top + 28 + height
    yield from _x_axis(x, left, width, bottom - height, bottom)
    for place, text in y.ticks(7):
        yield _path(f"M{left} {bottom - place * height:.1f}h{width}", "#e4e4e4")
        yield _text(left - 8, bottom - place * height + 4, text, "faint", "end", most=12)
    for series in chart.series:
        xs, ys = x.place(series.x), y.place(series.y)
        if series.shape == "dots":
            xs, ys = occupied(xs, ys, int(width // 2), int(height // 2))
        known = ~np.isnan(xs + ys)
        yield from _series(series, left + xs[known] * width, bottom - ys[known] * height, bottom)


def _series(series: Series, xs: Floats, ys: Floats, bottom: float) -> Iterator[str]:
    if series.shape == "bars":
        for start, end, y in zip(xs, xs[1:], ys, strict=False):
            yield _box(start, y, max(0.5, end - start - 1), bottom - y, series.colour, 0.8)
        return
    if series.shape in ("line", "guide") and len(xs):
        steps = "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in zip(xs, ys, strict=True))
        yield _path(
            steps, _COLOURS[series.colour], 1.5, 'stroke-dasharray="5 4"' if series.shape == "guide" else ""
        )
    if series.shape != "guide":
        yield _dots(xs, ys, series.colour, 10 if series.shape == "marks" else 6 if len(xs) < 300 else 2.5)


def _strips(panel: Strips, top: float) -> Iterator[str]:
    scale, left, width = strip_scale(panel), 300, _WIDTH - 510
    yield from _x_axis(scale, left, width, top, top + _LINE * len(panel.strips))
    for number, strip in enumerate(panel.strips):
        y = top + _LINE * (number + 0.5)
        yield _text(12, y + 4, strip.label)
        yield _text(left + width + 14, y + 4, strip.text, most=30)
        if not math.isnan(strip.centre):
            yield from _strip(strip, scale, left, width, y, bars=panel.bars)


def _strip(strip: Strip, scale: Scale, left: float, width: int, y: float, *, bars: bool) -> Iterator[str]:
    def at(value: float) -> float:
        return left + float(scale.place(value)) * width

    if bars:
        yield _box(left, y - 6, at(strip.centre) - left, 12, strip.colour, 0.7)
    if ends := strip.extent or (len(strip.samples) and (strip.samples.min(), strip.samples.max())):
        yield _path(f"M{at(ends[0]):.1f} {y}H{at(ends[1]):.1f}", _COLOURS["plain" if bars else strip.colour])
    if box := quartiles(strip.samples):
        yield _box(at(box[0]), y - 6, at(box[1]) - at(box[0]), 12, strip.colour, 0.3)
    xs, zeros = occupied(scale.place(strip.samples), np.zeros(len(strip.samples)), width, 1)
    yield _dots(left + xs * width, zeros + y, strip.colour, 5)
    if not bars:
        yield _dots(np.array([at(strip.centre)]), np.array([y]), "plain", 8)


def _heat(panel: HeatMap, top: float) -> Iterator[str]:
    left, merits = 260, merit(panel)
    size = min(150, (_WIDTH - left - 12) / len(panel.x.ticks))
    yield _text(left - 8, top + 14, f"{panel.y.label} ╲ {panel.x.label}", "faint", "end", most=36)
    if size > 20:
        for column, text in enumerate(panel.x.ticks.values()):
            yield _text(left + size * (column + 0.5), top + 14, text, anchor="middle", most=int(size // 7))
    for row, text in enumerate(panel.y.ticks.values()):
        y = top + _LINE * (row + 1)
        yield _text(left - 8, y + 14, text, anchor="end", most=36)
        for column in np.flatnonzero(~np.isnan(panel.values[row])).tolist():
            yield _box(
                left + size * column, y, size * 0.98, _LINE - 1, "good", 0.06 + 0.7 * merits[row, column]
            )
            if size > 64:
                value = format_quantity(panel.values[row, column], panel.value.unit)
                yield _text(left + size * (column + 0.5), y + 14, value, anchor="middle")
