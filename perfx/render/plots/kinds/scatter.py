"""Two dimensions against each other, with their frontier."""

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Coded, Floats, Ints, numbers_of
from perfx.core.direction import direction_of
from perfx.core.errors import PerfxError
from perfx.render.plots.figure import ALL_SERIES_COLOURS, Axis, Chart, Figure, Series
from perfx.render.plots.request import Request, captioned, named_values
from perfx.render.plots.workloads import workload_text
from perfx.tables.cells import is_numeric
from perfx.tables.layout import default_layout
from perfx.tables.ordering import level_ranks
from perfx.tables.pareto import undominated

_MOST_NAMED = 12
_MOST_STOPS = 1000
_MOST_NUMBERS_APART = 6
"""A numeric dimension with more values than this colours the points on a scale, not value by value."""


def scatter(request: Request) -> Figure:
    table, rows = request.table, request.comparable
    y = table.resolve(request.y) if request.y else request.quantity()
    x = table.resolve(request.x) if request.x else _rival(request, y)
    request, waits = request.less_waits(x, y)
    (xs, across), (ys, up) = request.placed(x, rows, request.log_x), request.placed(y, rows, request.log_y)
    drawn = ~np.isnan(xs + ys)
    if not drawn.any():
        raise PerfxError(f"No matching point has both {x} and {y}.")
    series, key = _coloured(request, Series(xs, ys, "dots", rows=rows))
    better = [direction_of(table.dimension(name)) for name in (x, y)]
    can_rank = not (across.ticks or up.ticks or table.rows.stand_in[request.row])
    note, stops = "", None
    if can_rank and not all(better):
        note = f"no frontier: {y if better[0] else x} has no better direction"
    elif can_rank:
        costs = [values if way == "lower" else -values for values, way in zip((xs, ys), better, strict=True)]
        best = _frontier(request, np.array(costs))
        best = best[np.argsort(xs[best], kind="stable")]
        stops = rows[best]
        series.append(
            Series(xs[best], ys[best], "line", "frontier", "good", stops, names=_names(request, stops))
        )
        note = f"{better[0]} {x} and {better[1]} {y} are better"
        if workload := workload_text(request):
            note += f", frontier {workload}"
    if stops is None and len(rows) <= _MOST_STOPS:
        stops = rows[drawn][np.argsort(xs[drawn], kind="stable")]
    here = np.flatnonzero(rows == request.row)[: len(request.highlighted)]
    series.append(request.cursor_mark(xs[here], ys[here]))
    lacking = len(rows) - int(np.count_nonzero(drawn))
    caption = captioned(request.scope, f"{lacking:,} without a value" if lacking else "", note, waits)
    lower = key is not None and direction_of(table.dimension(key.label)) == "lower"
    return Figure([Chart(across, up, series, key, lower)], caption, stops=stops)


def _frontier(request: Request, costs: Floats) -> Ints:
    """Return the positions of the successful points of the cursor's workload that no other beats."""
    table, rows = request.table, request.comparable
    costs[0, ~table.succeeded[rows]] = np.nan
    if table.workloads:
        costs[0, table.cohort[rows] != table.cohort[request.row]] = np.nan
    return np.flatnonzero(undominated(costs))


def _names(request: Request, rows: Ints) -> list[str]:
    """Name the frontier's points; of a long frontier, a few along it."""
    named = np.unique(np.linspace(0, len(rows) - 1, min(len(rows), _MOST_NAMED)).astype(int))
    names = dict(zip(named.tolist(), request.short_names(rows[named]), strict=True))
    return [names.get(place, "") for place in range(len(rows))]


def _coloured(request: Request, points: Series) -> tuple[list[Series], Axis | None]:
    """Split the points by the dimension that colours them, or tint them by it and return its key."""
    if not request.color:
        return [points], None
    table, rows = request.table, request.comparable
    name = table.resolve(request.color)
    column = table.take(name, rows)
    column = column.pruned() if isinstance(column, Coded) else column
    if is_numeric(table, name) and not (
        isinstance(column, Coded) and len(column.levels) <= _MOST_NUMBERS_APART
    ):
        tints = numbers_of(column)
        return [replace(points, tints=tints)], request.axis(name, None, tints, wide=10)
    if not isinstance(column, Coded):
        raise PerfxError(f"Every point has its own {name}, so it cannot colour them.")
    counts = np.bincount(column.codes)
    commonest = np.argsort(-counts, kind="stable")[: len(ALL_SERIES_COLOURS)]
    codes = commonest[np.argsort(level_ranks(column)[commonest])].tolist()
    series = []
    for code, colour in zip(codes, ALL_SERIES_COLOURS, strict=False):
        own = np.flatnonzero(column.codes == code)
        label = named_values(table, name, rows[own[:1]])[0] or "–"
        series.append(Series(points.x[own], points.y[own], "dots", label, colour, rows[own]))
    if len(counts) > len(codes):
        rest = ~np.isin(column.codes, codes)
        label = f"{len(counts) - len(codes):,} other values"
        series.append(Series(points.x[rest], points.y[rest], "dots", label, "faint", rows[rest]))
    return series[::-1], None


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
