"""A chart in SVG: its axes, lines, points, bars and error bars."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from perfx.core.columns import Floats
from perfx.render.plots import svg_shapes as shapes
from perfx.render.plots.figure import SHADES, Axis, Chart, Series, Shade
from perfx.render.plots.scale import Scale, chart_scales, density_steps, key_scale, shade_steps

CHART_HEIGHT = 400
_PADDING = 12
_MOST_SIGNS = 400
_DOT = 3
_SWATCH = 12


class _Area(NamedTuple):
    """The part of the image that a chart's scales span."""

    x: Scale
    y: Scale
    left: float
    bottom: float
    width: float
    height: float

    def across(self, values: Floats) -> Floats:
        return self.left + self.x.place(values) * self.width

    def down(self, values: Floats) -> Floats:
        return self.bottom - self.y.place(values) * self.height


def chart_parts(chart: Chart, left: float, top: float, width: float) -> Iterator[str]:
    x, y = chart_scales(chart)
    labels = y.ticks(8)
    margin = 44 + min(18, max((len(text) for _, text in labels), default=0)) * 7 + _PADDING
    area = _Area(x, y, left + margin, top + CHART_HEIGHT - 56, width - margin - 30, CHART_HEIGHT - 88)
    barred = any(series.shape == "bars" for series in chart.series)
    edge, ceiling = area.left - _PADDING, area.bottom - area.height - _PADDING
    floor = area.bottom if barred else area.bottom + _PADDING
    yield shapes.upright_text(left + 22, area.bottom - area.height / 2, y.title)
    yield from axis_across(x, area.left, area.width, ceiling, floor)
    for place, text in labels:
        yield shapes.grid_line(f"M{edge} {area.bottom - place * area.height:.1f}h{area.width + 2 * _PADDING}")
        yield shapes.text(edge - 6, area.bottom - place * area.height + 4, text, "faint", "end", most=18)
    yield shapes.path(f"M{edge} {ceiling}V{floor}h{area.width + 2 * _PADDING}", "faint")
    key, right = key_scale(chart), area.left + area.width
    if key:
        yield from colour_key(key, "dot", right, top + 12)
    clouds = [series for series in chart.series if series.shape == "dots"]
    dense = sum(len(series.x) for series in clouds) > _MOST_SIGNS
    for series in chart.series:
        if series.shape == "dots" and (dense or series.tints is not None):
            yield from _cloud(
                series, area, key, dense=dense, shaded=len(clouds) == 1 and series.colour != "faint"
            )
        else:
            yield from _series(series, area)
    yield from _names(chart, area)


def axis_across(scale: Scale, left: float, width: float, top: float, bottom: float) -> Iterator[str]:
    for place, text in scale.ticks(int(width // 60)):
        yield shapes.grid_line(f"M{left + place * width:.1f} {top}V{bottom}")
        yield shapes.text(left + place * width, bottom + 16, text, "faint", "middle", most=14)
    yield shapes.text(left + width / 2, bottom + 34, scale.title, anchor="middle", most=80)


def colour_key(
    scale: Scale, use: Literal["fill", "dot", "density"], right: float, y: float, *, reverse: bool = False
) -> Iterator[str]:
    left = right - 50 - SHADES * _SWATCH
    for place in range(SHADES):
        step = SHADES - 1 - place if reverse else place
        yield shapes.box(left + place * _SWATCH, y - 10, _SWATCH, 12, Shade(use, step), 1)
    yield shapes.text(left - 6, y, f"{scale.title}: {scale.text(scale.low, 3)}", anchor="end", most=60)
    yield shapes.text(right - 44, y, scale.text(scale.high, 3))


def _series(series: Series, area: _Area) -> Iterator[str]:
    xs, ys = area.across(series.x), area.down(series.y)
    known = ~np.isnan(xs + ys)
    xs, ys = xs[known], ys[known]
    if series.shape == "bars":
        for start, end, y in zip(xs, xs[1:], ys, strict=False):
            yield shapes.box(start, y, max(0.5, end - start - 1), area.bottom - y, series.colour, 0.8)
        return
    if series.shape in ("line", "guide") and len(xs):
        steps = "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in zip(xs, ys, strict=True))
        yield shapes.path(steps, series.colour, 1.5, shapes.DASHED if series.shape == "guide" else "")
    if series.errors is not None:
        ends = (series.y + series.errors, np.maximum(series.y - series.errors, area.y.low))
        bars = zip(xs, *(area.down(end)[known] for end in ends), strict=True)
        steps = "".join(f"M{x - 4:.1f} {a:.1f}h8m-4 0V{b:.1f}m-4 0h8" for x, a, b in bars if not np.isnan(a))
        yield shapes.path(steps, series.colour, 1, 'class="error-bars"')
    if series.shape != "guide" and len(xs) <= _MOST_SIGNS:
        yield shapes.signs(xs, ys, series.colour)


def _cloud(series: Series, area: _Area, key: Scale | None, *, dense: bool, shaded: bool) -> Iterator[str]:
    """Draw one dot for each small square that holds points, so that millions cost no more than the image."""
    xs, ys = area.across(series.x), area.down(series.y)
    known = ~np.isnan(xs + ys)
    lines = int(area.bottom) + 1
    cells = np.rint(xs[known] / _DOT).astype(int) * lines + np.rint(ys[known] / _DOT).astype(int)
    counts = np.bincount(cells)
    used = np.flatnonzero(counts)
    columns, rows = (part * float(_DOT) for part in np.divmod(used, lines))
    use: Literal["dot", "density"] = "dot"
    if key and series.tints is not None:
        places = key.place(series.tints[known])
        with np.errstate(all="ignore"):
            means = np.bincount(cells, np.nan_to_num(places)) / np.bincount(cells, ~np.isnan(places))
        steps = shade_steps(means[used])
    elif shaded and counts.max(initial=0) > 1:
        steps, use = density_steps(counts[used]), "density"
        scale = Scale(Axis("points a dot", log=True), [np.array([1.0, counts.max()])])
        yield from colour_key(scale, use, area.left + area.width, area.bottom - area.height - 20)
    else:
        yield shapes.dots(columns, rows, series.colour, _DOT)
        return
    for step in np.unique(steps).tolist():
        here = steps == step
        yield shapes.dots(
            columns[here], rows[here], Shade(use, step) if step >= 0 else "faint", 4 if dense else 8
        )


def _names(chart: Chart, area: _Area) -> Iterator[str]:
    """Write each point's name above it, unless that would cover another name."""
    taken: list[tuple[float, float, float]] = []
    for series in reversed(chart.series):
        for name, x, y in zip(series.names, area.across(series.x), area.down(series.y), strict=False):
            size = min(42, len(name)) * 7
            left = x + 8 if x + 8 + size < area.left + area.width else x - 8 - size
            covers = (abs(y - line) < 14 and left < end and start < left + size for start, end, line in taken)
            if name and not np.isnan(x + y) and not any(covers):
                taken.append((left, left + size, y))
                at, anchor = (x + 8, "start") if left > x else (x - 8, "end")
                yield shapes.outlined(shapes.text(at, y - 8, name, series.colour, anchor))
