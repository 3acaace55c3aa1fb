"""Comparing two runs of a suite, benchmark by benchmark."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfx.core.dimension import STANDARD_METRICS, main_metric
from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.measuring.harnesses.rounds import numbered
from perfx.stats.comparison import Pairs
from perfx.stats.comparison_report import Mean, Report
from perfx.stats.log_samples import Side
from perfx.storage.store import Store


class SuiteRuns(NamedTuple):
    title: str
    runs: Sequence[Run]


def suite_reports(
    store: Store, experiment: str, sides: Sequence[tuple[SuiteRuns, SuiteRuns]], tolerance: float
) -> list[Report]:
    """A report for each host, on all these pairs of a baseline and a candidate."""
    hosts = dict.fromkeys(run.environment["host"] for pair in sides for side in pair for run in side.runs)
    reports = []
    for host in hosts:

        def there(side: SuiteRuns, host: object = host) -> SuiteRuns:
            return side._replace(runs=[run for run in side.runs if run.environment["host"] == host])

        pairs = [(there(old), there(new)) for old, new in sides]
        reports.append(_report(store, experiment, pairs, tolerance, f" @ {host}" if len(hosts) > 1 else ""))
    return reports


def _report(
    store: Store, experiment: str, sides: Sequence[tuple[SuiteRuns, SuiteRuns]], tolerance: float, host: str
) -> Report:
    metric = main_metric(store.experiment(experiment).dimensions) or STANDARD_METRICS["time"]
    baselines = {old.title for old, _ in sides}
    good: list[tuple[str, Run, Run]] = []
    failed, gone, added = [], [], []
    for old, new in sides:
        olds, news = _by_benchmark(old), _by_benchmark(new)
        title = new.title if len(baselines) == 1 or old.title in new.title else f"{old.title} → {new.title}"
        for key in olds | news:
            name = f"{key[0]} #{key[1] + 1}" if key[1] else key[0] or "the harness"
            label = f"{title}: {name}" if len(sides) > 1 else name
            before, after = olds.get(key), news.get(key)
            if after and after.status != "ok":
                failed.append(f"{label} ({after.status})")
            elif before and before.status != "ok":
                failed.append(f"{label} of {old.title} ({before.status})")
            elif before and after:
                good.append((label, before, after))
            elif before:
                gone.append(label)
            else:
                added.append(label)
    baseline = (sides[0][0].title if len(baselines) == 1 else "its baseline") + host
    candidate = sides[0][1].title if len(sides) == 1 else "each command"
    labels, comparisons, means = [label for label, _, _ in good], [], []
    if good:
        better = metric.better or "lower"
        table, rows = RunTable.of([run for _, *pair in good for run in pair]), 2 * np.arange(len(good))
        pairs = Pairs(Side(table, rows), Side(table, rows + 1), metric)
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
