"""Comparing two points, runs, versions, hosts or experiments, or the values of a parameter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from perfx.core.dimension import Direction
from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.core.records import Run
from perfx.operations.gate import apply_gate, check_limit
from perfx.render.comparison_json import comparisons_json
from perfx.render.comparison_text import comparison_blocks, comparison_title, summary_blocks
from perfx.render.document import Answer
from perfx.render.json_table import json_document
from perfx.stats.comparison import NOT_INTERLEAVED, TOLERANCE, Comparisons
from perfx.stats.comparison_report import Report
from perfx.storage.store import Store
from perfx.tables.comparing.by_parameter import parameter_named, report_by
from perfx.tables.comparing.compared_runs import ComparedRuns
from perfx.tables.comparing.sides import choose_sides, whole_table
from perfx.tables.comparing.two_sides import report_on
from perfx.tables.loading import split_address
from perfx.tables.scope import scope_of
from perfx.tables.sheet import make_sheet

if TYPE_CHECKING:
    from perfx.measuring.session import Result


@dataclass(frozen=True)
class CompareOptions:
    baseline: str
    """An experiment or a point, perhaps with `@HOST`, `@VERSION` or `@RUN`, as is `candidate`."""
    candidate: str | None = None
    by: str = ""
    """A parameter, whose values are each compared with the first."""
    where: str = ""
    """A filter on the points of whole experiments."""
    metric: str = ""
    tolerance: float = TOLERANCE
    fail_if_slower: float | None = None
    better: Direction | None = None
    """Which way is better, where the metric has no direction or a wrong one."""

    def __post_init__(self) -> None:
        if self.by and self.candidate is not None:
            raise PerfxError("--by compares the values of a parameter within one experiment. Name only that.")
        if self.better not in (None, "lower", "higher"):
            raise PerfxError(f"--better is lower or higher, not {self.better}.")
        check_limit(self.tolerance, "tolerance")
        check_limit(self.fail_if_slower)


class Compared(Answer):
    """A comparison as an answer, which has failed if the gate tripped."""

    def __init__(self, report: Report, options: CompareOptions, hints: Sequence[str] = ()) -> None:
        super().__init__(
            comparison_title(report), lambda: comparison_blocks(report, titled=False), report.as_json, hints
        )
        self.add_data({"gate_failures": []})
        apply_gate(self, [report], options.fail_if_slower)
        self.report, self.options = report, options

    def json_parts(self) -> Iterable[str | bytes]:
        comparisons, labels = self.report.comparisons, self.report.labels
        if not isinstance(comparisons, Comparisons) or not labels:
            return super().json_parts()
        return json_document(self.report.json_around(comparisons_json(comparisons, labels)) | self._added)

    def for_screen(self) -> Answer:
        summary = summary_blocks(self.report)
        return Answer(self.title, summary) if summary else self


def compare(store: Store, options: CompareOptions) -> Compared:
    with store.transaction(write=False):
        if options.by:
            report = _by_parameter(store, options)
        else:
            baseline, candidate, whole = choose_sides(
                store, options.baseline, options.candidate, options.where
            )
            report = report_on(
                baseline, candidate, options.metric, options.tolerance, whole=whole, better=options.better
            )
        runnable = report.can_interleave and all(map(store.recipe_key, report.experiments))
    if NOT_INTERLEAVED in report.caveats and runnable:
        return Compared(report, options, ["--remeasure measures both sides again, interleaved."])
    return Compared(report, options)


def compare_versions(
    store: Store, experiment: str, baseline: Sequence[Run], candidate: Sequence[Run], host: str
) -> Report:
    """Runs of some points in one version, against runs of the same points in another.

    `host` is for the title, and is empty where the job had only one.
    """
    stored = store.experiment(experiment)
    old, new = (ComparedRuns.of_runs(experiment, stored, runs).versioned() for runs in (baseline, candidate))
    return report_on(old._replace(place=host), new._replace(place=host), whole=True)


def compare_hosts(store: Store, result: "Result") -> list[Report]:
    """Each further host of a job against its first, in the newest version that the job measured."""
    reports = []
    for name, ids in result.run_ids.items():
        experiment, own = store.experiment(name), set(ids)
        runs = [run for run in result.runs if run.id in own]
        places = {version.id: place for place, version in enumerate(experiment.versions)}
        by_host: dict[str, dict[str, Run]] = {str(run.environment["host"]): {} for run in runs}
        for run in sorted(runs, key=lambda run: places.get(run.version, -1)):
            by_host[str(run.environment["host"])][run.uid] = run
        sides = [
            ComparedRuns.of_runs(host, experiment, list(points.values()))
            for host, points in by_host.items()
            if any(run.status == "ok" for run in points.values())
        ]
        reports += [report_on(sides[0], side, whole=True) for side in sides[1:]]
    return reports


def _by_parameter(store: Store, options: CompareOptions) -> Report:
    name, at = split_address(store, options.baseline)
    sheet = make_sheet(whole_table(store, name), View(where=options.where), at=at)
    scope = scope_of(sheet, options.metric, with_failed=True, as_measured=True)
    parameter, packed = parameter_named(scope, options.by), store.recipe(name)
    listed = packed.recipe.parameters.get(parameter, []) if packed else []
    return report_by(scope, parameter, options.tolerance, listed, options.better)
