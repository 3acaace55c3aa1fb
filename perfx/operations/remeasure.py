"""Measuring both sides of a comparison again, interleaved, and comparing the new runs."""

from dataclasses import replace

from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.measuring.rerun import Target, plan_rerun
from perfx.measuring.versions import version_id
from perfx.operations.compare import Compared
from perfx.operations.job import Finished, Job, Options, Plan, Result, Session
from perfx.operations.results import conclude
from perfx.render.document import Answer
from perfx.runners.point import Point
from perfx.stats.comparison_report import Report
from perfx.storage.address import Address
from perfx.storage.store import Store
from perfx.tables.comparing.by_parameter import report_by
from perfx.tables.comparing.compared_runs import ComparedRuns
from perfx.tables.comparing.sides import ONE_STAND_IN
from perfx.tables.comparing.two_sides import report_on
from perfx.tables.loading import split_address
from perfx.tables.rows import Rows
from perfx.tables.scope import scope_of
from perfx.tables.sheet import make_sheet
from perfx.tables.table import Table


def remeasure(store: Store, compared: Compared, options: Options) -> Job:
    """Each side is measured in the version that was compared, whatever is on disk now."""
    report = compared.report
    if not report.comparisons or not report.can_interleave:
        raise PerfxError(
            "The sides have no two programs or points that succeeded, so there is nothing to interleave. "
            "Rerun them instead."
        )
    old, new = report.experiments
    baselines = [Target(Address(old, c.baseline), c.baseline_version) for c in report.comparisons]
    candidates = [Target(Address(new, c.candidate), c.candidate_version) for c in report.comparisons]
    targets = [target for pair in zip(baselines, candidates, strict=True) for target in pair]
    plan = plan_rerun(store, targets, options, as_recorded=True)
    sides = _points(plan, baselines), _points(plan, candidates)
    _check(plan, *sides)
    plan = replace(plan, pairs=tuple(zip(*sides, strict=True)))

    def work(store: Store, session: Session) -> Finished:
        result = session.measure(plan)
        if result.cancelled:
            return Finished(conclude(Answer(), result))
        answer = Compared(_report_again(store, report, result, *sides), compared.options)
        return Finished(conclude(answer, result), show=True)

    return Job(store, plan, work)


def _points(plan: Plan, targets: list[Target]) -> list[Point]:
    """The plan's point for each target. An imported run has no version, so the plan has chosen one."""
    planned = {}
    for point in plan.points:
        address = Address(point.experiment, point.uid)
        planned[Target(address, version_id(point))] = planned[Target(address)] = point
    return [planned[target] for target in targets]


def _check(plan: Plan, baselines: list[Point], candidates: list[Point]) -> None:
    def work_of(point: Point) -> tuple[object, ...]:
        return point.packed.digest, point.commands, point.variables

    if list(map(work_of, baselines)) == list(map(work_of, candidates)):
        raise PerfxError(
            "Both sides would now run the very same commands, whatever they ran before. "
            "Keep both programs, and compare them at once: perfx bench ./old ./new"
        )
    if baselines[0].stand_in != candidates[0].stand_in:
        raise PerfxError(f"The new runs could not be compared: {ONE_STAND_IN}.")
    if not plan.interleaved:
        raise PerfxError("Their setup or cleanup steps keep these points apart, unless `interleave` is set.")


def _report_again(
    store: Store, report: Report, result: Result, baselines: list[Point], candidates: list[Point]
) -> Report:
    metric = report.metric.name
    if report.by:
        experiment = store.experiment(baselines[0].experiment)
        runs = RunTable.of(_runs_of([*baselines, *candidates], result))
        sheet = make_sheet(Table(experiment, Rows(runs, experiment.versions)), View())
        order = [point.parameters.get(report.by) for point in dict.fromkeys([*baselines, *candidates])]
        return report_by(
            scope_of(sheet, metric, with_failed=True, as_measured=True),
            report.by,
            report.tolerance,
            order,
            report.metric.better,
        )
    sides = []
    for title, points in ((report.baseline, baselines), (report.candidate, candidates)):
        # The title's host or run is no longer the one that is meant.
        name, _ = split_address(store, title.partition(" (")[0])
        experiment = store.experiment(points[0].experiment)
        sides.append(ComparedRuns.of_runs(name, experiment, _runs_of(points, result)).versioned())
    return report_on(
        sides[0], sides[1], metric, report.tolerance, whole=bool(report.means), better=report.metric.better
    )


def _runs_of(points: list[Point], result: Result) -> list[Run]:
    ids = set(result.run_ids.get(points[0].experiment, ()))
    by_uid: dict[str, list[Run]] = {}
    for run in result.runs:
        if run.id in ids:
            by_uid.setdefault(run.uid, []).append(run)
    runs = []
    for point in dict.fromkeys(points):
        own = by_uid.get(point.uid, [])
        # A point that had no version got one only when the job started.
        runs += own if len(own) == 1 else [run for run in own if run.version == version_id(point)]
    if not runs:
        raise PerfxError(f"{points[0].experiment} has no new run, so it cannot be compared.")
    return runs
