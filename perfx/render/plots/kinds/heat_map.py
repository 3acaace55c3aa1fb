"""A metric over two parameters."""

import numpy as np

from perfx.core.columns import Floats, Ints, coded, numbers_of
from perfx.core.errors import PerfxError
from perfx.render.plots.figure import Figure, HeatMap
from perfx.render.plots.request import Request, captioned, categories
from perfx.render.plots.workloads import in_cursor_workload, workload_text
from perfx.stats.measurements import Segments

_MOST_CELLS = 40_000
_WIDE = 3
"""Over this ratio the colours are logarithmic, or the good cells would all look alike."""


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
    del xs, ys  # They are as large as all that follows.
    metric = table.dimension(shown)
    request, waits = request.less_waits(shown)
    order, counts = np.argsort(cell, kind="stable"), np.bincount(cell, minlength=shape[0] * shape[1])
    values, higher = numbers_of(request.table.take(metric.name, rows))[order], metric.better == "higher"
    centres = Segments(values, counts).centre(table.statistic)
    best = _best_in_each(-values if higher else values, counts, rows[order])
    here = np.flatnonzero(rows == request.row)[: len(request.highlighted)]
    starred = None
    if metric.better and np.count_nonzero(best >= 0) > 1 and not {x, y} & set(table.workloads):
        starred = divmod(int(np.nanargmax(centres) if higher else np.nanargmin(centres)), shape[1])
    panel = HeatMap(
        across,
        down,
        request.axis(metric.name, request.log_y, centres, wide=_WIDE),
        centres.reshape(shape),
        higher,
        divmod(int(cell[here[0]]), shape[1]) if len(here) else None,
        best.reshape(shape),
        starred,
    )
    stops = best.copy()
    stops[cell[here]] = rows[here]
    caption = captioned(
        f"{table.statistic} {metric.name} of each cell's points" if counts.max() > 1 else "",
        "★ best" if starred else "",
        waits,
        request.scope,
        workload_text(request, free=(x, y)),
    )
    return Figure([panel], caption, stops=stops[stops >= 0])


def _best_in_each(costs: Floats, counts: Ints, rows: Ints) -> Ints:
    """Return the row of lowest cost in each of consecutive segments, or -1 where none has a value."""
    used = counts > 0
    starts = (np.cumsum(counts) - counts)[used]
    lowest = np.flatnonzero(costs == np.repeat(np.fmin.reduceat(costs, starts), counts[used]))[::-1]
    best = np.full(len(counts), -1)
    best[np.flatnonzero(used)[np.searchsorted(starts, lowest, "right") - 1]] = rows[lowest]
    return best
