"""A metric and its speed-up against a numeric dimension, a line per series."""

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Floats, Ints, coded
from perfx.core.errors import PerfxError
from perfx.core.uid import count_distinct, id_text
from perfx.core.units import format_quantity
from perfx.render.plots.figure import ALL_SERIES_COLOURS, SERIES_COLOURS, Axis, Chart, Figure, Series
from perfx.render.plots.request import Request, captioned, named_values
from perfx.render.plots.workloads import in_cursor_workload, workload_text
from perfx.stats.measurements import Segments
from perfx.tables.cells import is_numeric
from perfx.tables.series import default_axis, is_resource, speedups, split_series

_ALWAYS_DRAWN = 6
_MOST_NAMING = 3
_MOST_TICKS = 16
_LOOKED_AT = 10_000


def scaling(request: Request) -> Figure:
    table, metric = request.table, request.quantity()
    x = table.resolve(request.x) if request.x else default_axis(table)
    if not is_numeric(table, x):
        raise PerfxError(f"{x} is text, but scaling needs a numeric dimension.")
    xs, ys = table.numbers(x), table.numbers(metric)
    rows = request.sheet.points
    rows = rows[(~np.isnan(xs + ys) & (table.rows.stand_in == table.rows.stand_in[request.row]))[rows]]
    if not len(rows):
        raise PerfxError(f"No matching point has both {x} and {metric}.")
    keys, splitters = split_series(table, rows, x)
    count = count_distinct(keys.astype(np.uint64))
    if count * 1.5 > len(rows) and splitters and np.ptp(xs[rows]):
        return _pooled(request, x if request.x or is_resource(x) else _most_telling(request, x), metric)
    request, waits = request.less_waits(metric)
    # Draw all series if each can have a colour and a name. Else draw the cursor's and the first few.
    fit = count <= min(len(ALL_SERIES_COLOURS), max(_ALWAYS_DRAWN, request.room))
    firsts = list(dict.fromkeys(keys[:_LOOKED_AT].tolist()))
    chosen = firsts[: count if fit else len(SERIES_COLOURS)]
    if (own := keys[rows == request.row].tolist()) and own[0] not in chosen:
        chosen[-1] = own[0]
    members = [rows[keys == key] for key in chosen]
    members = [series[np.argsort(xs[series], kind="stable")] for series in members]
    times, gains = _lines(request, members, _labels(request, members, splitters), x, metric)

    levels = np.unique(xs[np.concatenate(members)])
    has_ideal = is_resource(x) or bool(request.x)
    for start in {float(xs[series[0]]) for series in members if has_ideal and xs[series[0]] > 0}:
        along = np.geomspace(start, levels[-1], 32)
        gains.insert(0, Series(along, along / start, "guide", "ideal", "faint"))
    across = _across(request, x, levels)
    log_y = _is_wide(levels) if request.log_y is None else request.log_y
    # From zero, a flat line looks flat. One that halves needs the room more.
    shown = request.table.numbers(metric)[np.concatenate(members)]
    up = replace(request.axis(metric, log_y), from_zero=bool(shown.max() < 2 * shown.min()))
    caption = captioned(
        f"{len(members)} of {count:,} series" if len(members) < count else "",
        "stand-in program" if table.rows.stand_in[request.row] else "",
        waits,
        "error bars: ± sd" if any(s.errors is not None and (s.errors > 0).any() for s in times) else "",
        f"ideal takes {x} for a count of processors" if has_ideal and not is_resource(x) else "",
    )
    charts = [Chart(across, up, times), Chart(across, Axis("speed-up", log=log_y), gains)]
    return Figure([*charts], caption, stops=np.concatenate(members))


def _lines(
    request: Request, members: list[Ints], labels: list[str], x: str, metric: str
) -> tuple[list[Series], list[Series]]:
    """Return the lines of the metric and of its speed-up. The first series is drawn on top."""
    table = request.table
    times: list[Series] = []
    gains: list[Series] = []
    for rows, label, colour in zip(members, labels, ALL_SERIES_COLOURS, strict=False):
        xs, ys, errors = table.numbers(x)[rows], table.numbers(metric)[rows], request.errors(metric, rows)
        faster = speedups(ys, higher_is_better=table.dimension(metric).better == "higher")
        doubts = None
        if errors is not None:
            with np.errstate(all="ignore"):
                doubts = np.r_[0, (np.abs(faster) * np.hypot(errors / ys, errors[0] / ys[0]))[1:]]
        here = np.isin(rows, request.highlighted)
        for lines, values, bars in ((times, ys, errors), (gains, faster, doubts)):
            lines.insert(0, Series(xs, values, "line", label, colour, rows, bars))
            if here.any():
                lines.append(Series(xs[here], values[here], "marks", "", "cursor", rows[here]))
    return times, gains


def _is_wide(levels: Floats) -> bool:
    return bool(levels[0] > 0 and levels[-1] >= levels[0] * 8)


def _across(request: Request, x: str, levels: Floats) -> Axis:
    across = request.axis(x, _is_wide(levels) if request.log_x is None else request.log_x)
    if len(levels) > _MOST_TICKS or across.unit:
        return across
    return replace(across, ticks={level: format_quantity(level, "") for level in levels.tolist()})


def _pooled(request: Request, x: str, metric: str) -> Figure:
    """Where few points differ in `x` alone, as after a search, draw them all and a line of medians."""
    table, rows = request.table, in_cursor_workload(request, free=[x])
    rows = rows[~np.isnan(table.numbers(x)[rows] + table.numbers(metric)[rows])]
    if not len(rows):
        raise PerfxError(f"No point that can be set beside the cursor's has both {x} and {metric}.")
    rows = rows[np.argsort(table.numbers(x)[rows], kind="stable")]
    xs, ys = table.numbers(x)[rows], table.numbers(metric)[rows]
    levels, counts = np.unique(xs, return_counts=True)
    series = [Series(xs, ys, "dots", rows=rows)]
    if len(levels) * 2 <= len(rows):
        series.insert(0, Series(levels, Segments(ys, counts).centre("median"), "guide", "median", "1"))
    here = np.isin(rows, request.highlighted)
    series.append(request.cursor_mark(xs[here], ys[here]))
    chart = Chart(_across(request, x, levels), request.axis(metric, request.log_y, ys, wide=8), series)
    note = f"few points differ in {x} alone, so the other parameters vary too"
    return Figure([chart], captioned(request.scope, workload_text(request, free=[x]), note), stops=rows)


def _most_telling(request: Request, fallback: str) -> str:
    """Return the numeric parameter that matters most among those with three values or more."""
    from perfx.analyses.effects.explanation import explanation_of
    from perfx.tables.scope import scope_of

    table = request.table
    try:
        effects = explanation_of(scope_of(request.sheet, request.y, request.row)).effects
    except PerfxError:
        return fallback
    names = (
        effect.name for effect in effects if effect.name in table.runs.parameters and len(effect.levels) > 2
    )
    return next((name for name in names if coded(table.column(name)).is_numeric), fallback)


def _labels(request: Request, members: list[Ints], splitters: list[str]) -> list[str]:
    """Each series is named by what sets it apart from the others, or if that is long, from the first."""
    table, firsts = request.table, np.array([series[0] for series in members])
    columns = [named_values(table, name, firsts) for name in splitters]
    columns.append([table.where_measured(row) for row in firsts.tolist()])
    columns.append([table.version_name(row) or "" for row in firsts.tolist()])
    telling = [column for column in columns if len(set(column)) > 1]
    if len(telling) > _MOST_NAMING:
        others = (" ".join(c[n] for c in telling if c[n] != c[0]) for n in range(1, len(members)))
        return [f"as {id_text(table.uids[members[0][-1]])[:8]}", *(f"but {text}" for text in others)]
    return [" ".join(column[number] for column in telling) for number in range(len(members))]
