"""One point's samples, as a histogram or in the order of their taking."""

import numpy as np

from perfx.core.columns import Floats, Ints, numbers_of
from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.render.plots.figure import Axis, Chart, Figure, Panel, Series
from perfx.render.plots.request import Request, captioned
from perfx.render.plots.scale import Scale

_MOST_BINS = 60


def _samples(request: Request, metric: str) -> Floats:
    return request.table.measurements(metric, np.array([request.row])).samples.values


def run_order(request: Request) -> Figure:
    samples = _samples(request, request.metric())
    if np.isnan(samples).all():
        raise PerfxError("This point has no successful run with samples.")
    index, middle = np.arange(1.0, len(samples) + 1), np.full(2, np.nanmedian(samples))
    series = [Series(index[[0, -1]], middle, "guide", "median", "faint"), Series(index, samples, "line")]
    chart = Chart(Axis("sample", whole=True), request.axis(request.metric(), request.log_y), series)
    return Figure([chart], request.labels(np.array([request.row]))[0])


def histogram(request: Request) -> Figure:
    """Draw a histogram of the matching points, and beside it one of the cursor's samples."""
    table, metric = request.table, request.quantity()
    points, sampled = numbers_of(table.take(metric, request.comparable)), table.has_spread(metric)
    samples = _samples(request, metric) if sampled else points[:0]
    rows, points = request.comparable[~np.isnan(points)], points[~np.isnan(points)]
    samples, stops = samples[~np.isnan(samples)], None
    panels: list[Panel] = []
    notes = []
    if len(points) > 1:
        cursor = numbers_of(table.take(metric, request.highlighted))
        chart = _histogram(points, request.axis(metric, request.log_x, points, wide=20), "points", rows)
        stops = chart.series[0].rows
        chart.series.append(request.cursor_mark(cursor, np.zeros(len(cursor))))
        panels.append(chart)
        count = counted(len(points), "point")
        notes.append(f"the {table.statistic} of each of {count}" if sampled else count)
    if len(samples) and (len(samples) >= 5 or not panels):
        panels.append(_histogram(samples, request.axis(metric, request.log_x, samples), "samples"))
        notes.append(f"{counted(len(samples), 'sample')} of {request.labels(np.array([request.row]))[0]}")
    if not panels:
        raise PerfxError(f"A histogram needs samples of {metric}, or two points that have it.")
    return Figure(
        panels, captioned(request.scope, *notes), stops=None if stops is None else stops[stops >= 0]
    )


def _histogram(values: Floats, axis: Axis, noun: str, rows: Ints | None = None) -> Chart:
    """A click on a bar leads to the first of its `rows`."""
    scale = Scale(axis, [values])
    count = int(np.clip(3 * len(values) ** 0.5, 8, _MOST_BINS))
    bins, firsts = scale.bins(values, count), np.full(count + 1, -1)
    if rows is not None:
        firsts[bins[::-1]] = rows[::-1]
    bars = Series(
        scale.edges(count), np.bincount(bins, minlength=count + 1).astype(float), "bars", rows=firsts
    )
    return Chart(axis, Axis(noun, from_zero=True, whole=True), [bars])
