"""One point over its versions, with its steps."""

from itertools import pairwise

import numpy as np

from perfx.core.text import counted, fit
from perfx.render.plots.figure import Axis, Chart, Colour, Figure, Series
from perfx.render.plots.kinds.variance import run_history
from perfx.render.plots.request import Request, captioned
from perfx.render.step_text import change_text, importance
from perfx.stats.steps_noise import median
from perfx.tables.timeline import LevelChange, Timeline, Timelines

_FEWEST_VERSIONS = 4
"""With fewer, each run's own samples say more than a chart does."""
_MOST_BARS = 100
_MOST_NAMED = 6
_LONGEST_SUBJECT = 50


def history(request: Request) -> Figure:
    table = request.table
    if len(table.experiment.versions) >= _FEWEST_VERSIONS:
        timelines = Timelines(table, request.metric())
        for timeline in timelines.of_rows(np.array([request.row])):
            if len(timeline.versions) >= _FEWEST_VERSIONS:
                point = request.labels(np.array([request.row]))[0]
                return timeline_figure(timelines, timeline, point, log=request.log_y)
    return run_history(request)


def timeline_figure(
    timelines: Timelines,
    timeline: Timeline,
    point: str = "",
    *,
    log: bool | None = None,
    chosen: LevelChange | None = None,
) -> Figure:
    """The `chosen` step is marked as the cursor is, and named first."""
    values, places = timeline.values, np.arange(float(len(timeline.values)))
    series = _spread(timeline)
    if timeline.changes:
        for start, end in pairwise([0, *(change.index for change in timeline.changes), len(values)]):
            level = np.full(2, median(values[start:end]))
            series.append(Series(np.array([start, end - 1.0]), level, "guide", "", "1"))
    series.append(Series(places, values, "dots"))
    ranked = sorted(timeline.changes, key=lambda change: (change is chosen, importance(change)))
    for rank, change in enumerate(ranked):
        label = _label(timelines, timeline, change) if rank >= len(ranked) - _MOST_NAMED else ""
        at = slice(change.index, change.index + 1)
        series.append(
            Series(places[at], values[at], "marks", label, "cursor" if change is chosen else _colour(change))
        )
    ticks = {float(i): timelines.names[place] or "" for i, place in enumerate(timeline.versions.tolist())}
    if log is None:
        log = bool(values.max() > 20 * values.min() > 0)
    chart = Chart(
        Axis("version", ticks=ticks), Axis(timelines.metric.name, timelines.metric.unit, log), series
    )
    caption = captioned(
        point,
        counted(len(values), "version"),
        "no step" if timeline.searched and not timeline.changes else "",
        f"{len(timeline.failed):,} more failed" if len(timeline.failed) else "",
        f"{len(timelines.left_out):,} off this line left out" if timelines.left_out else "",
        timeline.where,
        "" if np.isnan(timeline.spreads).all() else "spread: ± sd",
        "drift between batches taken out" if timeline.adjusted else "",
        "waits for a core taken off" if timeline.less_waits else "",
    )
    return Figure([chart], caption)


def _spread(timeline: Timeline) -> list[Series]:
    """A bar through each version, or where they would run together, a line above and one below."""
    reach = np.abs(timeline.values) * timeline.spreads
    places = np.flatnonzero(reach > 0)
    low, high = (timeline.values - reach)[places], (timeline.values + reach)[places]
    if (timeline.values > 0).all():
        low = np.maximum(low, timeline.values[places] / 2)
    if len(places) > _MOST_BARS:
        return [Series(places.astype(float), end, "guide", "", "faint") for end in (low, high)]
    bars = zip(places.tolist(), np.column_stack([low, high]), strict=True)
    return [Series(np.full(2, float(place)), ends, "guide", "", "faint") for place, ends in bars]


def _label(timelines: Timelines, timeline: Timeline, change: LevelChange) -> str:
    place = int(timeline.versions[change.index])
    subject = fit(timelines.subject(place), _LONGEST_SUBJECT).rstrip()
    return f"{change_text(change, timelines.metric)} {timelines.names[place]} {subject}".rstrip()


def _colour(change: LevelChange) -> Colour:
    """The colours' signs are a star for what is better, and a triangle for what is worse."""
    if change.verdict == "faster":
        return "good"
    if change.verdict == "slower":
        return "bad"
    return "2" if change.after > change.before else "3"
