"""A rerun point by point, while it is measured and once it has ended, for a front end that draws it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Value, as_text
from perfx.core.dimension import STANDARD_METRICS, Dimension, compared_metric
from perfx.core.records import OK, Run
from perfx.core.uid import id_text, ids_from_text
from perfx.measuring.plan import Plan
from perfx.measuring.progress import Progress
from perfx.operations.reproduction import reproduction_word
from perfx.stats.comparison import NOT_INTERLEAVED, TOLERANCE, Comparison, Pairs
from perfx.stats.comparison_report import OtherChange, Report
from perfx.stats.log_samples import Side
from perfx.storage.store import Store
from perfx.tables.history import environment_difference
from perfx.tables.lineage import NO_RUN
from perfx.tables.sheet import Sheet

TIME = STANDARD_METRICS["time"]
_MOST_WATCHED = 200


class PointResult(NamedTuple):
    label: str
    before: Sequence[float]
    """The values of the run that it is compared with, as `after` are its own."""
    after: Sequence[float]
    verdict: str = ""
    """In the words of `perfx rerun`, or else how the run ended. Empty while it is measured."""
    comparison: Comparison | None = None


class RerunResult(NamedTuple):
    points: list[PointResult]
    files: Sequence[str] = ()
    """What differs between the versions."""
    environment: Sequence[str] = ()
    """What differs between the environments."""
    others: Sequence[OtherChange] = ()
    caveats: Sequence[str] = ()
    unchanged: bool = False
    """Whether every point was compared with the same version in the same environment."""
    metric: Dimension = TIME


class RerunWatch:
    """The samples so far of a rerun's first points, each beside those that it will be compared with."""

    def __init__(self, store: Store, plan: Plan) -> None:
        points = [point for point in plan.points if point not in plan.baselines][:_MOST_WATCHED]
        labels = _labels([(point.uid, point.parameters) for point in points])
        self._labels = {(p.experiment, p.uid): label for p, label in zip(points, labels, strict=True)}
        self._baselines = {(p.experiment, p.uid, p.version.id) for p in plan.baselines if p.version}
        first = plan.points[0].experiment
        self.metric = compared_metric(store.experiment(first).dimensions if first in store else ())
        """What the samples are of."""
        self._stored: dict[tuple[str, str], list[Run]] = {}
        for name in {point.experiment for point in points}:
            uids = [point.uid for point in points if point.experiment == name and not point.stand_in]
            runs = store.runs_of(name, ids_from_text(uids))
            for row in np.flatnonzero((runs.status == OK) & ~runs.excluded).tolist():
                self._stored.setdefault((name, id_text(runs.uid[row])), []).append(runs.run(row))

    def points(self, progress: Progress) -> list[PointResult]:
        """A point that is measured on several hosts comes once for each."""
        interleaved: dict[tuple[str, str, Value], list[float]] = {}
        landed: dict[tuple[str, str], dict[Value, list[float]]] = {}
        versions: dict[tuple[str, str], str] = {}
        for experiment, run, samples in progress.samplings:
            values = [sample[self.metric.name] for sample in samples if self.metric.name in sample]
            host = run.environment["host"]
            if (experiment, run.uid, run.version) in self._baselines:
                interleaved[experiment, run.uid, host] = values
            else:
                landed.setdefault((experiment, run.uid), {})[host] = values
                versions[experiment, run.uid] = run.version
        points = []
        for key, label in self._labels.items():
            by_host = landed.get(key, {None: []})
            for host, after in by_host.items():
                before = interleaved.get((*key, host)) or self._stored_values(key, host, versions.get(key))
                points.append(PointResult(f"{label} @ {host}" if len(by_host) > 1 else label, before, after))
        return points

    def _stored_values(self, key: tuple[str, str], host: Value, version: str | None) -> list[float]:
        """Those of the run that the table will take: of the version before on that host, or else the latest.

        On a new host it is the point's first host that counts. A disturbed run comes last.
        """
        runs = self._stored.get(key, [])
        if not runs:
            return []
        there = [run for run in reversed(runs) if run.environment.get("host") == host]
        if there:
            there = [run for run in there if run.version != version] or there
        else:
            there = [run for run in reversed(runs) if run.environment == runs[0].environment]
        return min(there, key=lambda run: run.disturbed).values(self.metric.name)


def rerun_result(
    sheets: Sequence[Sheet], edits: Sequence[Report], repeats: Sequence[Report], files: Sequence[str]
) -> RerunResult:
    """`edits` compare two versions, and `repeats` two runs of one. The sheets hold the new runs."""
    judged: dict[str, tuple[str, Comparison]] = {}
    for report in edits:
        judged |= {each.candidate_run: (each.verdict, each) for each in report.comparisons}
    for report in repeats:
        judged |= {each.candidate_run: (reproduction_word(each), each) for each in report.comparisons}
    elsewhere = [each for sheet in sheets for each in _other_comparisons(sheet, judged)]
    judged |= {each.candidate_run: (each.verdict, each) for each in elsewhere}

    pairs = [pair for sheet in sheets for pair in _old_and_new(sheet)]
    labels = _labels([(new.uid, new.parameters) for _, new in pairs])
    several_hosts = len({new.environment["host"] for _, new in pairs}) > 1
    metric = compared_metric(sheets[0].table.experiment.dimensions if sheets else ())
    points, environment = [], []
    for (old, new), label in zip(pairs, labels, strict=True):
        verdict, comparison = judged.get(new.id, (_without_comparison(new), None))
        before = old.values(metric.name) if old else []
        where = f" @ {new.environment['host']}" if several_hosts else ""
        points.append(PointResult(label + where, before, new.values(metric.name), verdict, comparison))
        if old:
            environment += environment_changes(old, new)

    caveats = [text for report in edits for text in report.caveats]
    apart = [text for report in repeats for text in report.caveats]
    apart += [text for each in elsewhere for text in each.caveats]
    return RerunResult(
        points,
        files=list(dict.fromkeys(files)),
        environment=list(dict.fromkeys(environment)),
        others=[other for report in edits for other in report.others],
        caveats=list(dict.fromkeys([*caveats, *(text for text in apart if text != NOT_INTERLEAVED)])),
        unchanged=bool(repeats) and not edits and not elsewhere,
        metric=metric,
    )


def environment_changes(old: Run, new: Run) -> list[str]:
    def fact_text(value: Value) -> str:
        return "unknown" if value is None else as_text(value)

    differences = environment_difference(old.environment, new.environment)
    return [f"{fact}: {fact_text(was)} → {fact_text(now)}" for fact, was, now in differences]


def _old_and_new(sheet: Sheet) -> list[tuple[Run | None, Run]]:
    rows, runs = sheet.table.rows, sheet.table.runs
    pairs = zip(rows.reference[sheet.rows].tolist(), rows.shown[sheet.rows].tolist(), strict=True)
    return [(None if old == NO_RUN else runs.run(old), runs.run(new)) for old, new in pairs]


def _other_comparisons(sheet: Sheet, judged: Mapping[str, object]) -> list[Comparison]:
    """The table's remaining changes: those against another environment, or against an imported run."""
    rows, runs = sheet.table.rows, sheet.table.runs
    old, new = rows.reference[sheet.rows], rows.shown[sheet.rows]
    is_left = np.array([id_text(run_id) not in judged for run_id in runs.id[new]], bool)
    wanted = is_left & (old != NO_RUN) & (runs.status[new] == OK)
    if not wanted.any():
        return []
    metric = compared_metric(sheet.table.experiment.dimensions)
    pairs = Pairs(Side(runs, old[wanted]), Side(runs, new[wanted]), metric)
    return [each for each in pairs.comparisons(metric.better or "lower", TOLERANCE) if each.ratio is not None]


def _without_comparison(run: Run) -> str:
    if run.status != "ok":
        return run.status
    return "stand-in" if "stand_in" in run.environment else "measured"


def _labels(points: Sequence[tuple[str, Mapping[str, Value]]]) -> list[str]:
    """Each point's values, less those that several points all share. With none, the start of its UID."""
    names = list(dict.fromkeys(name for _, values in points for name in values))
    varying = [name for name in names if len({values.get(name) for _, values in points}) > 1]
    return [
        " ".join(f"{name}={as_text(values[name])}" for name in varying or names if name in values) or uid[:8]
        for uid, values in points
    ]
