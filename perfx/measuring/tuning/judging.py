"""Runs against a baseline, on any objective."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from perfx.core.columns import Floats
from perfx.core.dimension import Dimension
from perfx.core.records import Run
from perfx.stats.comparison import TOLERANCE, compare_with
from perfx.stats.comparison_report import Report
from perfx.stats.disturbance import WAIT, has_wait, less_wait
from perfx.stats.stopping import MIN_RUNS

EXACT = ("binary_size", "object_size")
OF_THE_BUILD = (*EXACT, "build_time")
"""More samples say nothing new of these."""


def value_of(run: Run, objective: Dimension) -> float:
    """The median, or NaN for a run that failed or lacks the metric."""
    values = run.values(objective.name) if run.status == "ok" else []
    return statistics.median(values) if values else math.nan


def hoped_value(run: Run, objective: Dimension) -> float:
    """The value that a search goes by. A time is less its waits, or load could hide the best point.

    A search has too few samples to check that the waits added to the time. Its confirmation has enough.
    """
    samples = [sample.metrics for sample in run.samples if sample.status == "ok"]
    if objective.name != "time" or not worked(run, objective) or not all(map(has_wait, samples)):
        return value_of(run, objective)
    return statistics.median(less_wait(metrics["time"], metrics[WAIT]) for metrics in samples)


def worked(run: Run, objective: Dimension) -> bool:
    return not math.isnan(value_of(run, objective))


def sign_of(objective: Dimension) -> float:
    """A value times this is a cost: lower is better."""
    return -1.0 if objective.better == "higher" else 1.0


def signs(objectives: Sequence[Dimension]) -> Floats:
    return np.array([sign_of(objective) for objective in objectives])


def ranked(costs: Mapping[str, list[float]]) -> list[str]:
    """The UIDs that have a cost on every objective, best first on the first."""
    return sorted((uid for uid in costs if math.isfinite(sum(costs[uid]))), key=costs.__getitem__)


def precise_sampling(objective: Dimension, runs: int | None) -> dict[str, Any]:
    """Options for a comparison that is reported. A recipe's own count of runs may be too few for one."""
    runs = 1 if objective.name in OF_THE_BUILD else runs
    return {"runs": runs, "min_runs": None if runs else MIN_RUNS}


def judge(
    baseline: tuple[str, Run], candidates: Sequence[tuple[str, Run]], title: str, objective: Dimension
) -> Report:
    """Each run comes with its label. `title` says what the candidates are."""
    working = [(label, run) for label, run in candidates if worked(run, objective)]
    runs, better = [run for _, run in working], objective.better or "lower"
    comparisons = compare_with(baseline[1], runs, objective, better) if runs else []
    failed = [label for label, run in candidates if not worked(run, objective)]
    labels = [label for label, _ in working]
    return Report(baseline[0], title, objective, TOLERANCE, comparisons, labels, failed=failed)
