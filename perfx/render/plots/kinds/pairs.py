"""Two dimensions against each other: a scatter with its frontier, and a heat map."""

import numpy as np

from perfx.core.columns import coded, numbers_of
from perfx.core.direction import direction_of
from perfx.core.errors import PerfxError
from perfx.render.plots.figure import Chart, Figure, HeatMap, Series
from perfx.render.plots.request import Request, captioned, categories
from perfx.render.plots.workloads import in_cursor_workload, workload_text
from perfx.stats.measurements import Segments
from perfx.tables.layout import default_layout
from perfx.tables.pareto import undominated

_MOST_CELLS = 40_000


def scatter(request: Request) -> Figure:
    table = request.table
    y = table.resolve(request.y) if request.y else request.quantity()
    x = table.resolve(request.x) if request.x else _rival(request, y)
    rows = np.r_[request.highlighted, request.comparable]
    (xs, across), (ys, up) = request.placed(x, rows, request.log_x), request.placed(y, rows, request.log_y)
    if np.isnan(xs + ys).all():
        raise PerfxError(f"No matching point has both {x} and {y}.")
    series, note = [Series(xs, ys, "dots")], ""
    better = [direction_of(table.dimension(name)) for name in (x, y)]
    can_rank = not (across.ticks or up.ticks or table.rows.stand_in[request.row])
    if can_rank and not all(better):
        note = f"no frontier: {y if better[0] else x} has no better direction"
    elif can_rank:
        costs = np.array([v if way == "lower" else -v for v, way in zip((xs, ys), better, strict=True)])
        costs[0, ~table.succeeded[rows]] = np.nan
        if table.workloads:
            costs[0, table.cohort[rows] != table.cohort[request.row]] = np.nan
        best = np.flatnonzero(undominated(costs))
        best = best[np.argsort(xs[best])]
        series.append(Series(xs[best], ys[best], "line", "frontier", "good"))
        note = f"{better[0]} {x} and {better[1]} {y} are better"
        if workload := workload_text(request):
            note += f", frontier {workload}"
    here = slice(len(request.highlighted))
    series.append(request.cursor_mark(xs[here], ys[here]))
    return Figure([Chart(across, up, series)], captioned(note, request.scope))


def _rival(request: Request, metric: str) -> str:
    """Return the column that the metric is most likely traded against."""
    table = request.table
    shown = [name for name in default_layout(table).columns if name not in (metric, "change")]
    directed = [name for name in shown if table.dimension(name).better and table.has_spread(name)]
    spread = table.take(f"{metric}_spread", request.comparable[:100]) if table.has_spread(metric) else None
    noise = [f"{metric}_spread"] if spread is not None and not np.isnan(numbers_of(spread)).all() else []
    candidates = [*directed, *noise, *request.varying_parameters()]
    if not candidates:
        raise PerfxError("A scatter needs a second dimension that varies.")
    return candidates[0]


def heat_map(request: Request) -> Figure:
    table = request.table
    given = [table.resolve(name) if name else "" for name in (request.x, request.y)]
    # A measured `y` is what the cells show, not what they are laid out by.
    shown = request.quantity() if given[1] and table.dimension(given[1]).measured else table.main_metric
    if given[1] == shown:
        given[1] = ""
    spare = [name for name in request.varying_parameters() if name not in given]
    if given.count("") > len(spare) or not shown:
        raise PerfxError("A heat map needs a metric and two parameters that vary.")
    y, x = (name or spare.pop(0) for name in reversed(given))
    rows = in_cursor_workload(request, free=(x, y))
    (xs, across), (ys, down) = (categories(coded(table.take(name, rows)), name) for name in (x, y))
    shape = len(down.ticks), len(across.ticks)
    if shape[0] * shape[1] > _MOST_CELLS:
        raise PerfxError(f"{y} and {x} make {shape[0]:,} by {shape[1]:,} cells, too many for a heat map.")
    cell = (ys * shape[1] + xs).astype(np.uint16)
    metric = table.dimension(shown)
    values = numbers_of(table.take(metric.name, rows))[np.argsort(cell, kind="stable")]
    centres = Segments(values, np.bincount(cell, minlength=shape[0] * shape[1])).centre(table.statistic)
    here = np.flatnonzero(np.isin(rows, request.highlighted))
    panel = HeatMap(
        across,
        down,
        request.axis(metric.name, True),
        centres.reshape(shape),
        metric.better == "higher",
        (int(ys[here[0]]), int(xs[here[0]])) if len(here) else None,
    )
    note = f"{table.statistic} {metric.name} of each cell's points; solid is {metric.better or 'lower'}"
    return Figure([panel], captioned(note, request.scope, workload_text(request, free=(x, y))))
