"""Which of a bench's commands is compared with which."""

from collections.abc import Sequence

import numpy as np

from perfx.core.dimension import STANDARD_METRICS
from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.measuring.bench import Bench, title_of, varied_values
from perfx.stats.comparison import Pairs
from perfx.stats.comparison_report import Report
from perfx.stats.log_samples import Side


def bench_reports(commands: Bench, runs: Sequence[Run], tolerance: float) -> list[Report]:
    """In each environment, compare every successful command with the first that succeeded.

    Where several commands are each run with several values, only runs with the same values are compared.
    """
    by_values = len(commands.commands) > 1 and not commands.reference
    environments: dict[str, dict[str, list[Run]]] = {}
    for run in runs:
        if run.status == "ok":
            values = repr(varied_values(run)) if by_values else ""
            environments.setdefault(repr(run.environment), {}).setdefault(values, []).append(run)
    several_hosts = len({run.environment["host"] for run in runs}) > 1
    reports = []
    for groups in environments.values():
        if pairs := [(first, other) for first, *rest in groups.values() for other in rest]:
            reports.append(_report(pairs, tolerance, name_host=several_hosts))
    return reports


def _report(pairs: list[tuple[Run, Run]], tolerance: float, *, name_host: bool) -> Report:
    baselines = {old.id: old for old, _ in pairs}
    table = RunTable.of([*baselines.values(), *(new for _, new in pairs)])
    places = {run_id: place for place, run_id in enumerate(baselines)}
    olds = Side(table, np.array([places[old.id] for old, _ in pairs]))
    news = Side(table, len(baselines) + np.arange(len(pairs)))
    first = pairs[0][0]
    if len(baselines) == 1:
        baseline, labels = title_of(first), [title_of(new) for _, new in pairs]
    else:
        baseline = "the first with the same values"
        labels = [f"{title_of(old)} → {title_of(new)}" for old, new in pairs]
    return Report(
        f"{baseline} @ {first.environment['host']}" if name_host else baseline,
        "each command" if len(pairs) > 1 else labels[0],
        STANDARD_METRICS["time"],
        tolerance,
        Pairs(olds, news, STANDARD_METRICS["time"]).comparisons("lower", tolerance),
        labels,
    )
