"""The overview of an experiment's history: its steps by commit, and the points that have the largest."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfx.core.columns import as_text
from perfx.core.text import counted, first_few, fit
from perfx.render.document import Block, Grid, Paragraph, Section, notes
from perfx.render.plots.kinds.history import timeline_figure
from perfx.render.step_text import change_text, importance, interval_text, percent, state_text
from perfx.render.styled import painted
from perfx.tables.timeline import LevelChange, Timeline, Timelines

_MOST_COMMITS = 20
_MOST_POINTS = 5
_LONGEST = 44


class PointStep(NamedTuple):
    timeline: Timeline
    change: LevelChange

    @property
    def version(self) -> int:
        """The place of the first version at the new level, as `previous` is of the last at the old."""
        return int(self.timeline.versions[self.change.index])

    @property
    def previous(self) -> int:
        return int(self.timeline.versions[self.change.index - 1])


def by_version(series: Sequence[Timeline], since: int = 0) -> list[list[PointStep]]:
    """The steps after the version at this place, grouped by version. The most important come first."""
    steps = [PointStep(timeline, change) for timeline in series for change in timeline.changes]
    groups: dict[int, list[PointStep]] = {}
    for step in sorted(steps, key=lambda step: importance(step.change), reverse=True):
        if step.version > since:
            groups.setdefault(step.version, []).append(step)
    return list(groups.values())


def point_names(timelines: Timelines, series: Sequence[Timeline]) -> dict[int, str]:
    """By each timeline's row: its UID's start, the parameters that vary, and its machines if they vary."""
    varying = [name for name, column in timelines.table.runs.parameters.items() if len(column.levels) > 1]
    kinds = Counter(timeline.uid for timeline in series)
    names = {}
    for timeline in series:
        given = [(name, timeline.parameters[name]) for name in varying if name in timeline.parameters]
        words = [value if isinstance(value, str) else f"{name}={as_text(value)}" for name, value in given]
        if kinds[timeline.uid] > 1:
            one = timeline.machines == 1
            words.append(f"@{timelines.table.where_measured(timeline.row) if one else timeline.where}")
        names[timeline.row] = " ".join([timeline.uid[:8], *words])
    return names


def shortened(name: str, most: int) -> str:
    """A long name keeps its UID and its end, since benchmarks' names tend to start alike."""
    return name if len(name) <= most else f"{name[:9]}…{name[10 - most :]}"


def history_blocks(timelines: Timelines, series: Sequence[Timeline], since: int, plots: int) -> list[Block]:
    groups, names = by_version(series, since), point_names(timelines, series)
    blocks: list[Block] = [Paragraph(_summary(series, groups))]
    if groups:
        blocks.append(_steps_grid(timelines, groups[:_MOST_COMMITS], names))
    if len(groups) > _MOST_COMMITS:
        blocks += notes(
            [f"{counted(len(groups) - _MOST_COMMITS, 'more version')} with steps: --json has all."]
        )
    blocks += notes(_left_out_notes(timelines))
    suspects = [timeline for timeline in series if timeline.suspect is not None]
    blocks += notes((_suspicion(timelines, t, names[t.row]) for t in suspects[:_MOST_POINTS]), "warning")
    steps = sorted(
        (step for group in groups for step in group), key=lambda s: importance(s.change), reverse=True
    )
    ranked = {t.row: t for t in (*(step.timeline for step in steps), *suspects, *series) if len(t.values) > 1}
    for timeline in list(ranked.values())[:plots]:
        blocks.append(Section(names[timeline.row], [timeline_figure(timelines, timeline)]))
    if 0 < plots < len(ranked):
        blocks += notes(
            [f"{plots:,} of {len(ranked):,} histories are drawn. --where chooses, and --plots draws more."]
        )
    return blocks


def _left_out_notes(timelines: Timelines) -> list[str]:
    if not timelines.left_out:
        return []
    names = [str(timelines.names[place]) for place in reversed(timelines.left_out)]
    return [
        f"Left out, as on another branch, rewritten or uncommitted: {first_few(names, _MOST_POINTS)}. "
        f"{timelines.table.experiment.name}@VERSION shows the history that leads to one of them."
    ]


def _summary(series: Sequence[Timeline], groups: list[list[PointStep]]) -> str:
    steps = [step.change for group in groups for step in group]
    standing = sum(change.verdict == "slower" and change.stands for change in steps)
    too_short = sum(not timeline.searched for timeline in series)
    if too_short == len(series):
        return "There are too few versions to tell a step from noise."
    text = "No step."
    if steps:
        text = f"{counted(len(steps), 'step')} in {counted(len(groups), 'version')}. "
        text += f"{standing or 'None'} for the worse still {'stand' if standing > 1 else 'stands'}."
    if too_short:
        text += f" Too few versions to tell: {too_short:,} of {len(series):,} histories."
    return text


def _steps_grid(timelines: Timelines, groups: list[list[PointStep]], names: dict[int, str]) -> Grid:
    """A version's steps stand under its name and subject."""
    rows, metric = [], timelines.metric
    for group in groups:
        place = group[0].version
        title = f"{timelines.names[place]} {timelines.subject(place)}"
        rows.append([painted(fit(title, _LONGEST).rstrip(), "strong"), "", "", "", ""])
        for step in group[:_MOST_POINTS]:
            change, point = step.change, f"  {shortened(names[step.timeline.row], _LONGEST - 2)}"
            rows.append(
                [
                    point,
                    change_text(change, metric),
                    interval_text(change),
                    state_text(change, metric),
                    change.caveat,
                ]
            )
        if len(group) > _MOST_POINTS:
            rows.append([f"  and {counted(len(group) - _MOST_POINTS, 'more point')}", "", "", "", ""])
    return Grid.of(["first version at the new level", "step", "95% interval", "", ""], rows, ["step"])


def _suspicion(timelines: Timelines, timeline: Timeline, name: str) -> str:
    size = percent(timeline.suspect) if timeline.suspect and np.isfinite(timeline.suspect) else "far"
    newest = timelines.names[timeline.versions[-1]]
    return f"{name} is {size} off its level in {newest}: an outlier, or the start of a step."
