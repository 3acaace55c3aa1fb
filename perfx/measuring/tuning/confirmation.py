"""Judging a search's leaders on fresh runs of every workload."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean
from typing import Any

import numpy as np

from perfx.core.dimension import Dimension
from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.measuring.tuning.judging import judge, sign_of, worked
from perfx.measuring.tuning.workloads import Workloads, workload_name
from perfx.stats.comparison import TOLERANCE, Comparison, Pairs
from perfx.stats.comparison_report import Report
from perfx.stats.log_samples import Side
from perfx.stats.student import ALPHA


@dataclass(frozen=True)
class Confirmation:
    baseline: str
    """Its UID on the first workload, by which each leader is known too."""
    leaders: Report
    """Each leader against the baseline. With several workloads, that is their geometric mean."""
    workloads: Workloads
    by_workload: Mapping[str, Sequence[Comparison]]
    """For each leader, its comparison on each of `workloads.every`. Empty with one workload."""

    @property
    def gain(self) -> Comparison | None:
        """That of the best leader that is ahead of the baseline beyond doubt, if any is."""
        sign = sign_of(self.leaders.metric)
        ahead = [each for each in self.leaders.comparisons if _is_ahead(each, sign)]
        return min(ahead, key=lambda each: (sign * (each.candidate_value or 0), each.candidate), default=None)

    @property
    def winner(self) -> str:
        return self.gain.candidate if self.gain else self.baseline

    @property
    def winner_by_workload(self) -> Report | None:
        if not (comparisons := self.by_workload.get(self.winner)):
            return None
        labels = list(map(workload_name, self.workloads.searched))
        labels += [f"{workload_name(workload)} (unseen)" for workload in self.workloads.unseen]
        return Report(
            self.leaders.baseline, self.winner[:8], self.leaders.metric, TOLERANCE, list(comparisons), labels
        )


def confirmation_of(
    name: str, runs: Sequence[Sequence[Run | None]], workloads: Workloads, objective: Dimension, title: str
) -> Confirmation | None:
    """`runs` has the baseline's run on each workload, and then each leader's. None if the baseline failed."""
    baseline, *leaders = ([run for run in own if run and worked(run, objective)] for own in runs)
    count = len(workloads.every)
    if len(baseline) < count:
        return None
    if count == 1:
        candidates = [(run.uid[:8], run) for [run] in runs[1:] if run]
        report = judge((name, baseline[0]), candidates, title, objective)
        return Confirmation(baseline[0].uid, report, workloads, {})
    working = [own for own in leaders if len(own) == count]
    better = objective.better or "lower"
    means, by_workload = [], {}
    for own in working:
        table, places = RunTable.of([*baseline, *own]), np.arange(count)
        pairs = Pairs(Side(table, places), Side(table, places + count), objective)
        each = pairs.comparisons(better, TOLERANCE)
        mean = pairs.geometric_mean(better, TOLERANCE, alpha=ALPHA / len(working))
        if mean and all(comparison.ratio for comparison in each):
            means.append(_described(mean, each, workloads))
            by_workload[own[0].uid] = each
    failed = [
        f"{run.uid[:8]} on {workload_name(workload)}: {run.status}"
        for own in runs[1:]
        for workload, run in zip(workloads.every, own, strict=True)
        if run and not worked(run, objective)
    ]
    labels = [mean.candidate[:8] for mean in means]
    remarks = [f"Each row is the geometric mean of {count} workloads."]
    report = Report(name, title, objective, TOLERANCE, means, labels, failed=failed, remarks=remarks)
    return Confirmation(baseline[0].uid, report, workloads, by_workload)


def workloads_json(workloads: Workloads, confirmation: Confirmation | None) -> list[dict[str, Any]]:
    if not workloads.parameters:
        return []
    gains = confirmation.by_workload.get(confirmation.winner) if confirmation else None
    return [
        {"parameters": each, "searched": each in workloads.searched, "gain": gains[place] if gains else None}
        for place, each in enumerate(workloads.every)
    ]


def _is_ahead(comparison: Comparison, sign: float) -> bool:
    """Whether its interval excludes no change. An exact metric has no interval, and needs none."""
    if comparison.candidate_value is None or comparison.baseline_value is None:
        return False
    if comparison.low is None or comparison.high is None:
        return sign * (comparison.candidate_value - comparison.baseline_value) < 0
    return comparison.high < 1 if sign > 0 else comparison.low > 1


def _described(mean: Comparison, each: Sequence[Comparison], workloads: Workloads) -> Comparison:
    """The mean with the names and the doubts of the comparisons that it is the mean of."""
    first, before = each[0], geometric_mean([comparison.baseline_value or 0 for comparison in each])
    return replace(
        mean,
        baseline=first.baseline,
        candidate=first.candidate,
        baseline_value=before,
        candidate_value=before * (mean.ratio or 0),
        paired=all(comparison.paired for comparison in each),
        caveats=tuple(dict.fromkeys(text for comparison in each for text in comparison.caveats)),
        parameters={k: v for k, v in first.parameters.items() if k not in workloads.parameters},
    )
