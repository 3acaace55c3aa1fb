"""Each point over its versions, on one kind of machine, with its steps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from perfx.core.columns import Floats, Ints, Value
from perfx.core.dimension import Dimension
from perfx.core.points import is_in
from perfx.core.records import Environment
from perfx.core.uid import distinct, id_text
from perfx.core.version import Version
from perfx.stats.log_samples import batches_of
from perfx.stats.measurements import Measurements
from perfx.stats.steps import Findings, Step, find_steps
from perfx.stats.steps_batches import NO_BATCH, paired_steps, within_batches
from perfx.stats.steps_noise import median
from perfx.tables.machine_kinds import IDENTITY, describe_kind, machine_kinds
from perfx.tables.table import Table
from perfx.tables.timeline_line import off_the_line
from perfx.tables.timeline_values import Scale, VersionValues

_AT_ONCE = 200
"""So many histories are searched for steps together. More would take memory and save no time."""


@dataclass(frozen=True, kw_only=True)
class LevelChange:
    """A step in the metric's own unit. Ratios are None where the level before was not above zero."""

    index: int
    """The place in its timeline of the first version at the new level."""
    before: float
    after: float
    ratio: float | None
    low: float | None
    high: float | None
    verdict: Literal["faster", "slower", "changed"]
    """`slower` means worse. A metric that has no better direction has only `changed`."""
    stands: bool
    """False once later steps have taken the level back to where it was."""
    now: float | None
    """The ratio of this step and all later ones together."""
    caveat: str


@dataclass(frozen=True, kw_only=True)
class Timeline:
    row: int
    """A table row of the point, on this kind of machine."""
    uid: str
    parameters: dict[str, Value]
    where: str
    machines: int
    versions: Ints
    """The places in `Timelines.names` of the versions that have a value."""
    values: Floats
    spreads: Floats
    counts: Floats
    failed: Ints
    """The places of the versions that were run and gave no value."""
    adjusted: bool
    """Whether the drift between batches was taken out of the values."""
    less_waits: bool
    """Whether the waits for a core were taken off the values, because some runs were disturbed."""
    changes: list[LevelChange]
    searched: bool
    """False where there are too few versions to tell a step from noise."""
    suspect: float | None
    """The newest value over its level, where it is unusually far from it and yet not a step."""


class Timelines:
    """The histories of one metric, up to the newest version.

    Runs that name no version, excluded ones, and those of versions that are `left_out` are in none.
    """

    def __init__(self, table: Table, metric: str) -> None:
        self.table = table
        self.metric: Dimension = table.dimension(metric)
        self.names = table.rows.versions.names
        described = {version.id: version for version in table.experiment.versions}
        self.versions = [described.get(id_, Version(id=id_, program=id_)) for id_ in table.rows.versions.ids]
        """By place, as are the names."""
        self._version = table.rows.versions.of_run.astype(np.int64)
        self._environment = table.runs.environment.codes
        self._kinds = machine_kinds(table.rows.environments, self._environment, self._version)
        self._descriptions: dict[tuple[int, ...], tuple[str, int]] = {}
        self.newest = int(self._version[~table.runs.excluded].max(initial=0))
        """The place of the newest version that any point was run in."""
        places = distinct(self._version[~table.runs.excluded]).tolist()
        self.left_out = off_the_line({place: self.versions[place] for place in places}, table.rows.repository)
        """The places of the versions that do not lead to the newest."""

    def subject(self, place: int) -> str:
        commit = self.versions[place].commit
        if commit and commit.dirty:
            return "uncommitted changes"
        return commit.subject if commit else ""

    def of_rows(self, rows: Ints) -> list[Timeline]:
        """The timelines that these table rows are part of, in the order of the rows."""
        runs = self.table.runs
        uids = distinct(self.table.uids[rows])
        in_history = np.ones(len(self.versions), bool)
        in_history[[0, *self.left_out]] = False
        wanted = np.flatnonzero(is_in(runs.uid, uids) & in_history[self._version] & ~runs.excluded)

        def keys(of: Ints) -> Ints:
            return np.searchsorted(uids, runs.uid[of]) * len(self._kinds) + self._kinds[self._environment[of]]

        chosen, firsts = np.unique(keys(self.table.rows.shown[rows]), return_index=True)
        wanted = wanted[np.isin(keys(wanted), chosen)]
        wanted = wanted[np.lexsort((self._version[wanted], keys(wanted)))]
        if not len(wanted):
            return []
        measured = Measurements(runs, self.metric.name, wanted)
        batches = batches_of(runs, wanted)
        figures = np.array(
            [measured.centre(self.table.statistic), measured.spread("median"), measured.size()]
        )
        batch = np.where(batches.where(bool), batches.codes.astype(np.int64), NO_BATCH)
        present, starts = np.unique(keys(wanted), return_index=True)
        positions, ends = firsts[np.searchsorted(chosen, present)], np.r_[starts[1:], len(wanted)]
        spans = [(int(rows[positions[i]]), slice(starts[i], ends[i])) for i in np.argsort(positions)]
        timelines = []
        for start in range(0, len(spans), _AT_ONCE):
            histories = {
                row: VersionValues(self.table, self.metric, wanted[span], figures[:, span], batch[span])
                for row, span in spans[start : start + _AT_ONCE]
            }
            findings = find_steps([history.series for history in histories.values()])
            timelines += list(map(self._timeline, histories, histories.values(), findings))
        return timelines

    def _timeline(self, row: int, history: VersionValues, findings: Findings) -> Timeline:
        runs, values, scale = history.runs, history.values, history.scale
        steps = list(self._confirmed(findings, history))
        if len(values):
            places = {step.place for step, _ in steps}
            steps += [(step, "") for step in paired_steps(history.measured) if step.place not in places]
            steps.sort()
        parameters = {name: column.at(runs[0]) for name, column in self.table.runs.parameters.items()}
        where, machines = self._described(tuple(dict.fromkeys(self._environment[runs].tolist())))
        return Timeline(
            row=row,
            uid=id_text(self.table.uids[row]),
            parameters={name: given for name, given in parameters.items() if given is not None},
            where=where,
            machines=machines,
            versions=history.versions,
            values=values,
            spreads=history.spreads,
            counts=history.counts,
            failed=history.failed,
            adjusted=history.adjusted,
            less_waits=history.less_waits,
            changes=[self._change(steps[i:], values, scale) for i in range(len(steps))],
            searched=findings.deviation is not None,
            suspect=scale.ratio_to(values[-1], findings.suspect) if findings.suspect else None,
        )

    def _described(self, codes: tuple[int, ...]) -> tuple[str, int]:
        if codes not in self._descriptions:
            self._descriptions[codes] = describe_kind([self.table.rows.environments[code] for code in codes])
        return self._descriptions[codes]

    def _confirmed(self, findings: Findings, history: VersionValues) -> Iterator[tuple[Step, str]]:
        """The steps that interleaved runs do not refute, each with any reason to doubt its cause."""
        runs, codes, inflated = history.measured, self._environment[history.measured_runs], history.inflated
        for found in findings.steps:
            step, interleaved = within_batches(found, runs, findings.deviation or 0.0)
            if not step:
                continue
            sides = [
                (runs.place >= a) & (runs.place < b)
                for a, b in ((step.start, step.place), (step.place, step.end))
            ]
            caveat = (
                "" if interleaved else _changed_too(self.table.rows.environments, *(codes[s] for s in sides))
            )
            if not interleaved and any(2 * inflated[side].sum() >= side.sum() for side in sides):
                caveat = caveat or "other programs held it up"
            if findings.deviation and not interleaved and (runs.batch[sides[1]] != NO_BATCH).all():
                caveat = caveat or "not interleaved"
            yield step, caveat

    def _change(self, from_here: list[tuple[Step, str]], values: Floats, scale: Scale) -> LevelChange:
        step, caveat = from_here[0]
        before, sign = median(values[step.start : step.place]), math.copysign(1, step.shift)
        left, stands = step.shift, True
        for later, _ in from_here[1:]:
            left += later.shift
            if later.shift * sign < 0 and left * sign <= math.hypot(step.reach, later.reach) + 1e-12:
                stands = False
        verdict: Literal["faster", "slower", "changed"] = "changed"
        if self.metric.better:
            verdict = "slower" if (step.shift > 0) == (self.metric.better == "lower") else "faster"
        return LevelChange(
            index=step.place,
            before=before,
            after=float(scale.moved(before, step.shift)),
            ratio=scale.ratio(before, step.shift),
            low=scale.ratio(before, step.shift - step.reach),
            high=scale.ratio(before, step.shift + step.reach),
            verdict=verdict,
            stands=stands,
            now=scale.ratio(before, left),
            caveat=caveat,
        )


def _changed_too(environments: list[Environment], before: Ints, after: Ints) -> str:
    """What else changed at a step: a fact such as the compiler, or a machine that had been in steady use."""
    old, new = ([environments[code] for code in np.unique(side).tolist()] for side in (before, after))
    changed = [
        fact
        for fact in old[-1] | new[0]
        if not {facts.get(fact) for facts in old} & {facts.get(fact) for facts in new}
    ]
    if software := [fact for fact in changed if fact not in (*IDENTITY, "source")]:
        return f"{', '.join(software)} changed too"
    was_steady = 2 * len(old) <= len(before) + 1
    return "the machine changed too" if was_steady and set(changed) & set(IDENTITY) else ""
