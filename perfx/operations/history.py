"""The `history` operation: each point over its versions, the steps in them, and the gate on those."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from perfx.core.columns import values_of
from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.core.version import find_version
from perfx.operations.gate import check_limit
from perfx.operations.selection import Selection
from perfx.render.document import Answer
from perfx.render.history_text import PointStep, by_version, history_blocks, point_names
from perfx.render.plots.request import Request
from perfx.render.step_text import change_text
from perfx.stats.steps_noise import FEWEST_VERSIONS
from perfx.storage.address import Address
from perfx.storage.store import Store
from perfx.tables.timeline import Timeline, Timelines

if TYPE_CHECKING:
    from perfx.operations.job import Job

_MOST_FAILURES = 10


@dataclass(frozen=True, kw_only=True)
class HistoryOptions:
    metric: str = ""
    since: str = ""
    """A version. The steps up to it are accepted: they are not ranked, and trip no gate."""
    fail_if_slower: float | None = None
    plots: int = 3
    """How many histories are drawn."""

    def __post_init__(self) -> None:
        check_limit(self.fail_if_slower)
        if self.plots < 0:
            raise PerfxError("--plots cannot be negative.")


class History(Answer):
    """The histories as an answer, which has failed if the gate tripped."""

    def __init__(
        self, timelines: Timelines, series: list[Timeline], since: int, options: HistoryOptions
    ) -> None:
        self.timelines, self.series, self._since = timelines, series, since
        self.names = point_names(timelines, series)
        self.steps = by_version(series, since)
        limit = options.fail_if_slower
        self._failures = [] if limit is None else [*self._slowdowns(limit), *self._unchecked(limit)]
        messages = self._failures[:_MOST_FAILURES]
        if len(self._failures) > _MOST_FAILURES:
            messages.append(f"And {len(self._failures) - _MOST_FAILURES:,} more, which --json lists.")
        if messages:
            messages.append("--since VERSION accepts what happened up to that version.")
        versions = {place for timeline in series for place in timeline.versions.tolist()}
        title = [
            timelines.table.experiment.name,
            timelines.metric.name,
            counted(len({timeline.uid for timeline in series}), "point"),
            counted(len(versions), "version"),
        ]
        super().__init__(
            " · ".join(title),
            lambda: history_blocks(timelines, series, since, options.plots),
            self._as_json,
            messages,
            "failed" if messages else "ok",
        )

    def bisection(self, step: PointStep, store: Store) -> "Job":
        """Find the commit behind a step, between the versions on its two sides."""
        from perfx.operations.bisect import bisect

        ends = []
        for place in (step.previous, step.version):
            commit = self.timelines.versions[place].commit
            if not commit or commit.dirty:
                raise PerfxError(
                    f"The version {self.timelines.names[place]} is not a commit, so it cannot be bisected."
                )
            ends.append(commit.hash)
        point = Address(self.timelines.table.experiment.name, step.timeline.uid)
        return bisect(store, point, ends[0], ends[1], metric=self.timelines.metric.name)

    def _slowdowns(self, limit: float) -> Iterator[str]:
        """A step counts with all that came after it, so that several small ones add up."""
        for step in (step for group in self.steps for step in group):
            change, size = step.change, change_text(step.change, self.timelines.metric)
            if change.verdict == "slower" and change.stands and self._beyond(change.now, limit):
                yield (
                    f"{self.names[step.timeline.row]} is more than {limit * 100:g}% slower since "
                    f"{self.timelines.names[step.version]}, with a step of {size}."
                )

    def _unchecked(self, limit: float) -> Iterator[str]:
        """A point passes only if its history reaches the newest version, and is long enough to judge."""
        names = self.timelines.names
        tried = {t.row: max(t.versions.max(initial=0), t.failed.max(initial=0)) for t in self.series}
        newest = self.timelines.newest
        if newest <= self._since:
            return
        current = {timeline.uid for timeline in self.series if tried[timeline.row] == newest}
        for timeline in self.series:
            name = self.names[timeline.row]
            if tried[timeline.row] < newest:
                if timeline.uid not in current and tried[timeline.row] >= self._since:
                    yield f"{name} was not measured in {names[newest]}, the newest version."
            elif newest in timeline.failed:
                yield f"{name} has no {self.timelines.metric.name} in {names[newest]}, the newest version."
            elif not timeline.searched:
                yield (
                    f"{name} could not be checked: it has {counted(len(timeline.values), 'version')}. "
                    f"It takes {FEWEST_VERSIONS}, or 2 with several samples each."
                )
            elif timeline.suspect is not None and self._beyond(timeline.suspect, limit):
                yield (
                    f"{name} is more than {limit * 100:g}% slower in {names[newest]}, the newest version. "
                    "Measure that again to tell a step from an outlier."
                )

    def _beyond(self, ratio: float | None, limit: float) -> bool:
        if ratio is None:
            return True
        return ratio * (1 + limit) < 1 if self.timelines.metric.better == "higher" else ratio > 1 + limit

    def _as_json(self) -> dict[str, Any]:
        return {
            "experiment": self.timelines.table.experiment.name,
            "metric": self.timelines.metric.name,
            "unit": self.timelines.metric.unit,
            "series": [self._series_json(timeline) for timeline in self.series],
            "commits": [
                self._version_json(group[0].version)
                | {"steps": [{"uid": step.timeline.uid, **self._step_json(step)} for step in group]}
                for group in self.steps
            ],
            "left_out": [self.timelines.names[place] for place in self.timelines.left_out],
            "gate_failures": self._failures,
        }

    def _series_json(self, timeline: Timeline) -> dict[str, Any]:
        names = self.timelines.names
        figures = (
            timeline.values.tolist(),
            values_of(timeline.spreads),
            timeline.counts.astype(int).tolist(),
        )
        return {
            "uid": timeline.uid,
            "parameters": timeline.parameters,
            "environment": timeline.where,
            "machines": timeline.machines,
            "versions": [
                {"version": names[place], "value": value, "spread": spread, "n": count}
                for place, value, spread, count in zip(timeline.versions.tolist(), *figures, strict=True)
            ],
            "failed": [names[place] for place in timeline.failed.tolist()],
            "adjusted": timeline.adjusted,
            "less_waits": timeline.less_waits,
            "searched": timeline.searched,
            "steps": [self._step_json(PointStep(timeline, change)) for change in timeline.changes],
        }

    def _step_json(self, step: PointStep) -> dict[str, Any]:
        return (
            vars(step.change)
            | self._version_json(step.version)
            | {"previous": self.timelines.names[step.previous]}
        )

    def _version_json(self, place: int) -> dict[str, Any]:
        commit = self.timelines.versions[place].commit
        return {
            "version": self.timelines.names[place],
            "commit": commit.hash if commit else None,
            "subject": self.timelines.subject(place),
        }


def history(store: Store, selection: Selection, options: HistoryOptions) -> History:
    sheet = selection.sheet(store)
    table, name = sheet.table, sheet.table.experiment.name
    if not any(table.runs.version.levels):
        raise PerfxError(
            f"{name} has no versions. Measure some with `perfx run RECIPE --revs A..B`, or import results "
            "with --rev COMMIT or --role COLUMN=version."
        )
    timelines = Timelines(table, Request(sheet, y=options.metric).metric())
    if options.fail_if_slower is not None and not timelines.metric.better:
        raise PerfxError(
            f"It is not known whether a lower {timelines.metric.name} is better, so nothing can be called "
            f"slower. Import it with --better {timelines.metric.name}=lower, or =higher."
        )
    since = 0
    if options.since:
        since = table.rows.versions.ids.index(find_version(table.experiment.versions, options.since).id)
    series = timelines.of_rows(np.sort(sheet.points))
    if not series:
        raise PerfxError(f"No point of {name} that has a version matches.")
    return History(timelines, series, since, options)
