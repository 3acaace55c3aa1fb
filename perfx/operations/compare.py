"""Comparing two points, two runs of a point, or two experiments."""

import itertools
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Ints, Value, as_text
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.experiment import Experiment
from perfx.core.records import OK, STATUSES, environment_name
from perfx.core.run_table import RunTable, details_of, environment_of
from perfx.core.uid import id_text, ids_from_text, starts_with
from perfx.measuring.plan import DEFAULTS, Options, Plan, plan_rerun
from perfx.measuring.session import Result
from perfx.runners.trial import UNFINISHED
from perfx.stats.comparison import TOLERANCE, Pairs, Side, rank_agreement
from perfx.stats.comparison_report import Report
from perfx.stats.matching import Matching, match_points, told_apart
from perfx.stats.measurements import Measurements
from perfx.storage.address import Address, locate
from perfx.storage.store import Store
from perfx.tables.rows import Rows
from perfx.tables.table import Table

_ONE_STAND_IN = "one is a stand-in, which is another program"
_BROKEN = [code for code, status in enumerate(STATUSES) if status not in ("ok", *UNFINISHED)]


class _Choice(NamedTuple):
    """The runs of one side that could be meant, all of one environment."""

    name: str
    experiment: Experiment
    runs: RunTable
    rows: Ints

    @property
    def facts(self) -> dict[str, Value]:
        return environment_of(self.runs.environment.at(self.rows[0]))

    @property
    def started(self) -> float:
        return float(np.nan_to_num(self.runs.started[self.rows]).max())

    def labels(self, rows: Iterable[int], names: list[str]) -> list[str]:
        places = np.fromiter(rows, int)
        columns = [
            column[places].map(partial(_spelled, name))
            for name in names
            if (column := self.runs.parameters.get(name)) is not None
        ]
        parts = zip(self.runs.uid[places].tolist(), *(column.tolist() for column in columns), strict=True)
        return [" ".join(filter(None, texts)) or id_text(uid)[:8] for uid, *texts in parts]


def _spelled(name: str, value: Value) -> str | None:
    """A text speaks for itself, but a number needs its name."""
    return value if value is None or isinstance(value, str) else f"{name}={as_text(value)}"


def compare(
    store: Store, a: str, b: str | None = None, *, metric: str = "", tolerance: float = TOLERANCE
) -> Report:
    """Each side is an experiment or a point, optionally with `@HOST` or `@RUN`. `a` is the baseline.

    One point alone, or twice, means its last two successful runs.
    """
    (first, whole), (second, other_whole) = _named(store, a), _named(store, b or a)
    if whole != other_whole or (whole and b in (None, a)):
        raise PerfxError("Compare two points, two experiments, or one on two hosts: EXPERIMENT@HOST.")
    if whole:
        candidates = itertools.product(_by_environment(first), _by_environment(second))
    else:
        candidates = itertools.product(_each_run(first), _each_run(second))
    one_point = (
        not whole and first.experiment == second.experiment and first.runs.uid[0] == second.runs.uid[0]
    )
    pairs = [
        (x, y)
        for x, y in candidates
        if x.facts.get("stand_in") == y.facts.get("stand_in")
        and not (one_point and (x.rows[0] >= y.rows[0] if first.name == second.name else x.rows == y.rows))
    ]
    if not pairs:
        reason = "it has no two successful runs of one program" if one_point else _ONE_STAND_IN
        raise PerfxError(f"There is nothing to compare in {' and '.join(filter(None, (a, b)))}: {reason}.")
    baseline, candidate = max(pairs, key=lambda pair: _preference(pair[0], pair[1], one_point))
    return _report(baseline, candidate, metric, tolerance, whole=whole)


def compare_hosts(store: Store, result: Result) -> list[Report]:
    """Each further host of a job against its first."""
    reports = []
    for name, ids in result.run_ids.items():
        own = set(ids)
        runs = RunTable.of([run for run in result.runs if run.id in own])
        hosts = runs.environment.map(lambda key: environment_of(key)["host"]).pruned()
        sides = [
            _Choice(str(host), store.experiment(name), runs, rows)
            for code, host in enumerate(hosts.levels)
            if (runs.status[rows := np.flatnonzero(hosts.codes == code)] == OK).any()
        ]
        reports += [_report(sides[0], side, "", TOLERANCE, whole=True) for side in sides[1:]]
    return reports


def plan_remeasure(store: Store, report: Report, options: Options = DEFAULTS) -> Plan:
    """Both sides interleaved, with each pair in one batch."""
    if report.points[::2] == report.points[1::2]:
        raise PerfxError(
            "Both sides are the same points, so there is nothing to interleave. Rerun them instead."
        )
    plan = plan_rerun(store, [Address(*point) for point in report.points], options)
    runs = {(p.experiment, p.uid): (p.packed.digest, p.commands, p.variables) for p in plan.points}
    if all(runs[a] == runs[b] for a, b in zip(report.points[::2], report.points[1::2], strict=True)):
        raise PerfxError(
            "Both sides would now run the very same commands, whatever they ran before. "
            "Keep both programs, and compare them at once: perfx bench ./old ./new"
        )
    if not plan.interleaved:
        raise PerfxError("Their setup or cleanup steps keep these points apart, unless `interleave` is set.")
    return plan


def compare_remeasured(store: Store, report: Report, result: Result) -> Report:
    """The same comparison, of the runs that `plan_remeasure` gave."""
    sides = []
    for title, points in ((report.baseline, report.points[::2]), (report.candidate, report.points[1::2])):
        name, uids = points[0][0], {uid for _, uid in points}
        ids = set(result.run_ids.get(name, ()))
        runs = RunTable.of([run for run in result.runs if run.id in ids and run.uid in uids])
        if not (runs.status == OK).any():
            raise PerfxError(f"{title} has no successful new run, so it cannot be compared.")
        sides.append(
            _Choice(
                title.partition(" (")[0].partition("@")[0], store.experiment(name), runs, np.arange(len(runs))
            )
        )
    if sides[0].facts.get("stand_in") != sides[1].facts.get("stand_in"):
        raise PerfxError(f"The new runs cannot be compared: {_ONE_STAND_IN}.")
    return _report(sides[0], sides[1], report.metric.name, report.tolerance, whole=bool(report.overall))


def _named(store: Store, text: str) -> tuple[_Choice, bool]:
    """All the runs that the text names, and whether it names a whole experiment."""
    name, _, which = (text, "", "") if text in store else text.partition("@")
    if whole := name in store:
        experiment, runs = name, store.runs(name, details=True)
    elif name.rpartition(":")[2].lower().strip("0123456789abcdef"):
        raise PerfxError(f"{name} is neither an experiment nor a UID. {did_you_mean(name, store.names())}")
    else:
        experiment, uid = locate(store, name)
        runs = store.runs_of(experiment, ids_from_text([uid]))
    rows = np.arange(len(runs))
    if which:
        hosts = runs.environment.map(lambda key: environment_of(key).get("host"))
        on_host = hosts.where(lambda host: host == which)
        rows = np.flatnonzero(on_host if on_host.any() else starts_with(runs.id, which))
        if not len(rows):
            known = did_you_mean(which, map(str, filter(None, hosts.levels)))
            raise PerfxError(f"{name} has no run on a host called {which}, nor one with that id. {known}")
    if not (runs.status[rows] == OK).any():
        raise PerfxError(f"{text} has no successful run, so it cannot be compared.")
    return _Choice(text, store.experiment(experiment), runs, rows), whole


def _each_run(choice: _Choice) -> list[_Choice]:
    good = choice.rows[choice.runs.status[choice.rows] == OK]
    return [choice._replace(rows=good[[place]]) for place in range(len(good))][-100:]


def _by_environment(choice: _Choice) -> list[_Choice]:
    """A row per point, as the table shows it."""
    shown = choice.rows[Rows(choice.runs.take(choice.rows)).shown]
    codes = choice.runs.environment.codes[shown]
    groups = [choice._replace(rows=shown[codes == code]) for code in np.unique(codes)]
    if len(groups) == 1:
        return groups
    return [group._replace(name=f"{group.name} ({environment_name(group.facts)})") for group in groups]


def _preference(a: _Choice, b: _Choice, one_point: bool) -> tuple[object, ...]:
    """The experiment's own program; as many points as can be; like with like; and then the latest."""
    own = "stand_in" not in a.facts
    if one_point:
        return own, b.rows[0], a.facts == b.facts, a.rows[0]
    batches = [details_of(side.runs.details.at(side.rows[0])).batch for side in (a, b)]
    interleaved = bool(batches[0]) and batches[0] == batches[1]
    # Failures count, or else an older version's runs would be chosen over those of one that broke.
    size = min(np.count_nonzero(np.isin(side.runs.status[side.rows], [OK, *_BROKEN])) for side in (a, b))
    alike = a.facts.get("host") == b.facts.get("host")
    # Of two points, an older interleaved pair says nothing of a newer run, so the newest decides.
    return own, size, alike, max(a.started, b.started), interleaved, min(a.started, b.started)


def _metric(a: _Choice, b: _Choice, name: str) -> Dimension:
    tables = [Table(side.experiment, Rows(side.runs.take(side.rows[:1]))) for side in (a, b)]
    if not (name := name or tables[0].main_metric):
        raise PerfxError(f"{a.experiment.name} has no metric to compare.")
    first, second = (table.dimension(table.resolve(name)) for table in tables)
    if not (first.measured and second.measured):
        raise PerfxError(f"{name} is not measured, so it cannot be compared. Choose a metric.")
    if first.unit != second.unit:
        raise PerfxError(
            f"{name} is in {first.unit or 'no unit'} on one side, but in {second.unit or 'no unit'}."
        )
    return first


def _matched(a: _Choice, b: _Choice) -> tuple[Matching, list[str]]:
    """And the parameters in which the matched points may differ."""
    names = [name for name in a.experiment.parameter_names if name in b.experiment.parameter_names]
    if len(a.rows) == len(b.rows) == 1:
        return Matching({int(a.rows[0]): int(b.rows[0])}, a.experiment.parameter_names), []
    sides = [Side(side.runs, side.rows) for side in (a, b)]
    for choice, side in zip((a, b), sides, strict=True):
        extra = [name for name in choice.experiment.parameter_names if name not in names]
        if extra and not told_apart(side, names):
            raise PerfxError(f"The points cannot be matched: only {choice.name} has {', '.join(extra)}.")
    matching = match_points(sides[0], sides[1], names)
    return matching, [name for name in names if name not in matching.by]


def _report(a: _Choice, b: _Choice, metric_name: str, tolerance: float, *, whole: bool) -> Report:
    metric = _metric(a, b, metric_name)
    (matches, names), differing = _matched(a, b)
    names = _telling(a, b, names)
    has = [~np.isnan(Measurements(side.runs, metric.name).centre("median")) for side in (a, b)]
    common = {first: second for first, second in matches.items() if has[0][first] and has[1][second]}
    if not common:
        reason = f"no {metric.name} on both sides" if matches else "no point with the same parameter values"
        raise PerfxError(f"{a.name} and {b.name} have {reason}.")
    pairs = Pairs(Side(a.runs, np.array([*common])), Side(b.runs, np.array([*common.values()])), metric.name)
    comparisons = pairs.comparisons(better := metric.better or "lower", tolerance)
    values = np.array([(c.baseline_value, c.candidate_value) for c in comparisons], float).T
    broken = {
        first: second for first, second in matches.items() if has[0][first] and b.runs.status[second] != OK
    }
    dealt_with = [{*common, *broken}, {*common.values(), *broken.values()}]
    stand_in = f" (stand-in {a.facts['stand_in']})" if "stand_in" in a.facts else ""
    labels = a.labels(common, names), b.labels(common.values(), names)
    alone = [
        side.labels(
            (row for row in side.rows[side.runs.status[side.rows] == OK].tolist() if row not in done), names
        )
        for side, done in zip((a, b), dealt_with, strict=True)
    ]
    failed = [*broken.values(), *(_failed_since(b.runs, [*common.values()]) if whole else ())]
    failures = zip(b.labels(failed, names), b.runs.status[failed].tolist(), strict=True)
    return Report(
        a.name + stand_in,
        b.name + stand_in,
        metric,
        tolerance,
        comparisons,
        [x if x == y else f"{x} → {y}" for x, y in zip(*labels, strict=True)],
        overall=pairs.geometric_mean(better, tolerance) if whole else None,
        differing=differing,
        agreement=rank_agreement(*values),
        missing=[
            f"{label} (from {other.name})" for own, other in zip(alone, (b, a), strict=True) for label in own
        ],
        failed=[f"{label} ({STATUSES[status]})" for label, status in failures],
        points=[
            p
            for c in comparisons
            for p in ((a.experiment.name, c.baseline), (b.experiment.name, c.candidate))
        ],
    )


def _failed_since(runs: RunTable, compared: list[int]) -> list[int]:
    """The later runs of those points that broke."""
    rows = Rows(runs)
    latest = rows.latest[np.isin(rows.shown, compared)]
    return [int(row) for row in latest[np.isin(runs.status[latest], _BROKEN)]]


def _telling(a: _Choice, b: _Choice, names: list[str]) -> list[str]:
    """The parameters that vary, or else all."""

    def levels(name: str) -> set[Value]:
        columns = [side.runs.parameters[name][side.rows] for side in (a, b) if name in side.runs.parameters]
        return {level for column in columns for level in column.pruned().levels}

    return [name for name in names if len(levels(name)) > 1] or names
