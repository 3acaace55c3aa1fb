"""A metric and its speed-up against a numeric dimension, a line per series."""

from dataclasses import replace

import numpy as np

from perfx.core.columns import Ints
from perfx.core.errors import PerfxError
from perfx.core.uid import count_distinct
from perfx.core.units import format_quantity
from perfx.render.plots.figure import ALL_SERIES_COLOURS, SERIES_COLOURS, Axis, Chart, Figure, Series
from perfx.render.plots.request import Request, captioned, named_values
from perfx.tables.cells import is_numeric
from perfx.tables.series import default_axis, is_resource, speedups, split_series

_ROOM_FOR_ALL = 10


def scaling(request: Request) -> Figure:
    table, metric = request.table, request.quantity()
    x = table.resolve(request.x) if request.x else default_axis(table)
    if not is_numeric(table, x):
        raise PerfxError(f"{x} is text, but scaling needs a numeric dimension.")
    xs, ys = table.numbers(x), table.numbers(metric)
    rows = request.sheet.points
    rows = rows[
        ~np.isnan(xs[rows] + ys[rows]) & (table.rows.stand_in[rows] == table.rows.stand_in[request.row])
    ]
    if not len(rows):
        raise PerfxError(f"No matching point has both {x} and {metric}.")
    keys, splitters = split_series(table, rows, x)
    # The cursor's series comes first, then those of the first rows.
    own = keys[rows == request.row].tolist()
    count = count_distinct(keys.astype(np.uint64))
    # Draw all series if each can have a colour and a name, and else only a few.
    most = (
        count if count <= len(ALL_SERIES_COLOURS) and request.room >= _ROOM_FOR_ALL else len(SERIES_COLOURS)
    )
    chosen = list(dict.fromkeys([*own, *keys[:10_000].tolist()]))[:most]
    members = [rows[keys == key] for key in chosen]
    members = [series[np.argsort(xs[series], kind="stable")] for series in members]

    times: list[Series] = []
    gains: list[Series] = []
    starts = set()
    higher = table.dimension(metric).better == "higher"
    for series, label, colour in zip(
        members, _labels(request, members, splitters), ALL_SERIES_COLOURS, strict=False
    ):
        here = np.isin(series, request.highlighted)
        for lines, values in ((times, ys[series]), (gains, speedups(ys[series], higher_is_better=higher))):
            lines[:0] = [
                Series(xs[series], values, "line", label, colour),
                Series(xs[series][here], values[here], "marks", "", "cursor"),
            ]
        starts.add(float(xs[series[0]]))
    levels = np.unique(xs[np.concatenate(members)])
    for start in starts:
        if start > 0:
            along = np.geomspace(start, levels[-1], 32)
            gains.insert(0, Series(along, along / start, "guide", "ideal", "faint"))

    wide = bool(levels[0] > 0 and levels[-1] >= levels[0] * 8)
    log_x, log_y = (wide if log is None else log for log in (request.log_x, request.log_y))
    across = request.axis(x, log_x)
    if len(levels) <= 16 and not across.unit:
        across = replace(across, ticks={level: format_quantity(level, "") for level in levels.tolist()})
    charts = [
        Chart(across, replace(request.axis(metric, log_y), from_zero=True), times),
        Chart(across, Axis("speed-up", log=log_y), gains),
    ]
    return Figure(
        [*charts],
        captioned(
            f"{len(members)} of {count:,} series" if len(members) < count else "",
            "stand-in program" if table.rows.stand_in[request.row] else "",
            "" if is_resource(x) else f"ideal takes {x} for a count of processors",
        ),
    )


def _labels(request: Request, members: list[Ints], splitters: list[str]) -> list[str]:
    """Each series is named by what sets it apart from the others that are drawn."""
    table, firsts = request.table, np.array([series[0] for series in members])
    columns = [named_values(table, name, firsts) for name in splitters]
    columns.append([table.where_measured(row) for row in firsts.tolist()])
    columns.append([table.version_name(row) or "" for row in firsts.tolist()])
    telling = [column for column in columns if len(set(column)) > 1]
    return [" ".join(column[number] for column in telling) for number in range(len(members))]
