"""Samples and box: of each row around the cursor, or of each run of one point."""

import math
from typing import Any

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Floats, Ints, numbers_of
from perfx.core.errors import PerfxError
from perfx.core.records import STATUSES
from perfx.core.text import counted
from perfx.core.units import format_quantity
from perfx.render.plots.figure import Colour, Figure, Panel, Strip, Strips
from perfx.render.plots.request import Request, captioned, named_values
from perfx.render.plots.scale import LEAST_FOR_BOX
from perfx.stats.comparison import Pairs, differs
from perfx.stats.log_samples import Side
from perfx.stats.measurements import Measurements, Segments
from perfx.tables.cells import aligner, cells
from perfx.tables.change import ratios
from perfx.tables.groups import Grouping
from perfx.tables.history import entries_of


def variance(request: Request) -> Figure:
    sheet, metric = request.sheet, request.metric()
    frame, table = sheet.frame, sheet.table
    stand_in, rows = table.rows.stand_in[request.row], sheet.rows
    cursor = request.cursor or 0
    start = max(0, min(cursor - request.room // 2, len(rows) - request.room))
    window = rows[start : start + request.room]
    # A stand-in is another program, so it never shares an axis with the experiment's own figures.
    window = window[
        table.rows.stand_in[frame.first[window] if isinstance(frame, Grouping) else window] == stand_in
    ]
    current = window == rows[cursor] if request.cursor is not None else np.zeros(len(window), bool)
    colours: list[Colour] = ["cursor" if here else "0" for here in current]
    waits = ""
    if isinstance(frame, Grouping):
        request, waits = request.less_waits(metric)
        strips, noun = _group_strips(request, frame, window, colours), "point"
    else:
        strips, noun = _point_strips(request, window, colours), "sample"
    across_workloads = isinstance(frame, Grouping) and frame.across_workloads is not None
    centre = "geometric mean over workloads" if across_workloads else table.statistic
    part = f"{len(window)} of {counted(len(rows), 'row')}" if len(window) < len(rows) else ""
    against = ""
    if frame is table and current.any() and (changes := _against_cursor(request, window)):
        strips = [
            replace(strip, **changes.get(row, {})) for strip, row in zip(strips, window.tolist(), strict=True)
        ]
        # The strips are of wall times, so without this word a change could seem to have the wrong sign.
        less_waits = " less waits" if table.held_up([metric], window).corrected else ""
        against = f"change{less_waits} against ▸, ~ could be noise"
    key = _key(strips, noun, centre)
    caption = captioned("stand-in program" if stand_in else "", part, against, key, waits)
    firsts = frame.first[window] if isinstance(frame, Grouping) else window
    strips = [replace(strip, row=row) for strip, row in zip(strips, firsts.tolist(), strict=True)]
    axis = request.axis(metric, request.log_x, *(strip.samples for strip in strips))
    return Figure([Strips(axis, strips)], caption, stops=firsts)


def _against_cursor(request: Request, rows: Ints) -> dict[int, dict[str, Any]]:
    """Return, by row, a strip's text that says how it differs from the cursor's row, as `c` would."""
    table, metric, own = request.table, request.table.dimension(request.metric()), request.row
    rows = rows[(rows != own) & (table.cohort[rows] == table.cohort[own]) & table.succeeded[rows]]
    if not len(rows) or not table.succeeded[own] or metric.name not in table.runs.metrics:
        return {}
    runs = table.rows.shown
    pairs = Pairs(Side(table.runs, np.full(len(rows), runs[own])), Side(table.runs, runs[rows]), metric)
    ratio, low, high = pairs.each_alone()
    certain = differs(ratio, low, high)
    if table.statistic != "median":
        centres = table.measurements(metric.name, np.r_[own, rows]).centre(table.statistic)
        ratio = ratios(centres[1:], centres[:1])
    ratio = np.where(np.isnan(low) | np.isnan(high), np.nan, ratio)  # With no interval, the value says more.
    changes: dict[int, dict[str, Any]] = {}
    for row, share, sure in zip(rows.tolist(), (ratio - 1).tolist(), certain.tolist(), strict=True):
        colour: Colour = "plain" if sure else "faint"
        if sure and metric.better:
            colour = "good" if (share > 0) == (metric.better == "higher") else "bad"
        if math.isfinite(share):
            changes[row] = {"text": f"{share:+7.1%}{'' if sure else ' ~'}", "text_colour": colour}
    return changes


def _key(strips: list[Strip], noun: str, statistic: str) -> str:
    """Explain the signs that the strips use."""
    most = max((len(strip.samples) for strip in strips), default=0)
    signs = {
        f"• {noun}": most > 1,
        "▒ middle half": most >= LEAST_FOR_BOX,
        "├┤ range, as the source gives it": any(strip.extent for strip in strips),
        f"● {statistic}": True,
    }
    return "  ".join(sign for sign, drawn in signs.items() if drawn)


def _split(segments: Segments) -> list[Floats]:
    return [part[~np.isnan(part)] for part in np.split(segments.values, np.cumsum(segments.counts)[:-1])]


def _strips(
    measured: Measurements, request: Request, labels: list[str], texts: list[str], colours: list[Colour]
) -> list[Strip]:
    centres = measured.centre(request.table.statistic).tolist()
    return list(
        map(Strip, labels, centres, _split(measured.samples), texts, colours, measured.stated_extents())
    )


def _point_strips(request: Request, rows: Ints, colours: list[Colour]) -> list[Strip]:
    table, metric = request.table, request.metric()
    column = cells(table, metric, rows)
    statuses = [STATUSES[code] for code in table.runs.status[table.rows.shown[rows]]]
    align = aligner(column)
    texts = [align(cell) if status == "ok" else status for cell, status in zip(column, statuses, strict=True)]
    return _strips(
        table.measurements(metric, rows), request, request.labels(rows, brief=True), texts, colours
    )


def _group_strips(request: Request, groups: Grouping, rows: Ints, colours: list[Colour]) -> list[Strip]:
    table, metric = request.table, request.metric()
    key = table.key()
    strips = []
    for group, colour, *values in zip(
        rows.tolist(), colours, *(named_values(groups, k, rows) for k in groups.labels), strict=True
    ):
        members = groups.members(group)
        if (key[members] != key[members[0]]).any():
            raise PerfxError(
                "These rows span environments or versions, which are never pooled. Open a cell with enter."
            )
        points = numbers_of(table.take(metric, members))
        points = points[~np.isnan(points)]
        if groups.across_workloads is None:
            centre = float(Segments(points, np.array([len(points)])).centre(table.statistic)[0])
        elif metric in groups.dimensions:
            centre = float(numbers_of(groups.take(metric, np.array([group])))[0])
        else:
            raise PerfxError("These rows span workloads, which are never pooled. Open a cell with enter.")
        text = (
            "no value"
            if np.isnan(centre)
            else f"{format_quantity(centre, table.unit(metric))} ({len(points):,})"
        )
        strips.append(Strip(" ".join(values), centre, points, text, colour))
    return strips


def run_history(request: Request) -> Figure:
    """Draw each run of the cursor's point, by version from the oldest, and within a version by time."""
    table, metric = request.table, request.metric()
    own = table.runs.in_time_order(np.flatnonzero(table.runs.uid == table.uids[request.row]))
    runs = table.runs.take(own[np.argsort(table.rows.versions.of_run[own], kind="stable")])
    entries = entries_of(table, [runs.run(row) for row in range(len(runs))], metric)
    shown = table.runs.id[table.rows.shown[request.row]]
    colours: list[Colour] = ["cursor" if run == shown else "0" for run in runs.id]
    labels = [" ".join(filter(None, (entry.version, entry.when, entry.where))) for entry in entries]
    texts = [entry.result for entry in entries]
    strips = _strips(Measurements(runs, metric), request, labels, texts, colours)
    kinds = sorted({entry.stand_in for entry in entries})
    room = max(1, (request.room + 1) // len(kinds) - 1)
    panels: list[Panel] = [
        Strips(
            request.axis(metric, request.log_x),
            [s for s, e in zip(strips, entries, strict=True) if e.stand_in == kind][-room:],
        )
        for kind in kinds
    ]
    versions = len({entry.version for entry in entries})
    order = f" of {versions:,} versions, newest last" if versions > 1 else ", latest last"
    point = request.labels(np.array([request.row]))[0]
    return Figure(panels, captioned(point, counted(len(runs), "run") + order))
