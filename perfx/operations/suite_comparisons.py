"""Comparing two runs of a suite, benchmark by benchmark."""

from collections.abc import Sequence
from typing import NamedTuple

from perfx.core.dimension import compared_metric
from perfx.core.records import Run
from perfx.measuring.harnesses.rounds import numbered
from perfx.stats.comparison import Pairs
from perfx.stats.comparison_report import Mean, Report
from perfx.storage.store import Store


class SuiteRuns(NamedTuple):
    title: str
    runs: Sequence[Run]

    def on(self, host: object) -> "SuiteRuns":
        return self._replace(runs=[run for run in self.runs if run.environment["host"] == host])


def suite_reports(
    store: Store, experiment: str, sides: Sequence[tuple[SuiteRuns, SuiteRuns]], tolerance: float
) -> list[Report]:
    """A report for each host, on all these pairs of a baseline and a candidate."""
    hosts = dict.fromkeys(run.environment["host"] for pair in sides for side in pair for run in side.runs)
    reports = []
    for host in hosts:
        pairs = [(old.on(host), new.on(host)) for old, new in sides]
        reports.append(_report(store, experiment, pairs, tolerance, f" @ {host}" if len(hosts) > 1 else ""))
    return reports


def _report(
    store: Store, experiment: str, sides: Sequence[tuple[SuiteRuns, SuiteRuns]], tolerance: float, host: str
) -> Report:
    metric = compared_metric(store.experiment(experiment).dimensions)
    baselines = {old.title for old, _ in sides}
    good: list[tuple[Run, Run]] = []
    labels, failed, gone, added = [], [], [], []
    for old, new in sides:
        olds, news = _by_benchmark(old), _by_benchmark(new)
        title = new.title if len(baselines) == 1 or old.title in new.title else f"{old.title} → {new.title}"
        for benchmark, repeat in olds | news:
            name = f"{benchmark} #{repeat + 1}" if repeat else benchmark or "the harness"
            label = f"{title}: {name}" if len(sides) > 1 else name
            before, after = olds.get((benchmark, repeat)), news.get((benchmark, repeat))
            if after and after.status != "ok":
                failed.append(f"{label} ({after.status})")
            elif before and before.status != "ok":
                failed.append(f"{label} of {old.title} ({before.status})")
            elif before and after:
                good.append((before, after))
                labels.append(label)
            elif before:
                gone.append(label)
            else:
                added.append(label)
    baseline = (sides[0][0].title if len(baselines) == 1 else "its baseline") + host
    candidate = sides[0][1].title if len(sides) == 1 else "each command"
    comparisons, means = [], []
    if good:
        better = metric.better or "lower"
        pairs = Pairs.of_runs(good, metric)
        comparisons = pairs.comparisons(better, tolerance)
        if len(sides) == 1 and (mean := pairs.geometric_mean(better, tolerance)):
            means = [Mean.of(mean, baseline, candidate, comparisons, labels, better)]
    return Report(
        baseline,
        candidate,
        metric,
        tolerance,
        comparisons,
        labels,
        means,
        missing=[*gone, *added],
        failed=failed,
        unchecked=gone,
    )


def _by_benchmark(side: SuiteRuns) -> dict[tuple[str, int], Run]:
    return dict(zip(numbered([run.details.benchmark for run in side.runs]), side.runs, strict=True))
