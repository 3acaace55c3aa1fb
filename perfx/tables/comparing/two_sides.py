"""The report on two sides: their points matched, and each pair compared."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Ints, Value, numbers_of
from perfx.core.dimension import Dimension, Direction
from perfx.core.direction import direction_of
from perfx.core.errors import PerfxError
from perfx.core.records import OK
from perfx.core.texts import Spliced, Texts
from perfx.stats.comparison import TOLERANCE, Pairs, rank_agreement
from perfx.stats.comparison_report import Mean, Report
from perfx.stats.log_samples import Side
from perfx.stats.matching import Matching, match_points, told_apart
from perfx.stats.measurements import Measurements
from perfx.tables.comparing.besides import other_changes, stored_findings
from perfx.tables.comparing.compared_runs import BROKEN, ComparedRuns
from perfx.tables.rows import Rows
from perfx.tables.table import Table


def report_on(
    a: ComparedRuns,
    b: ComparedRuns,
    metric_name: str = "",
    tolerance: float = TOLERANCE,
    *,
    whole: bool,
    better: Direction | None = None,
) -> Report:
    """`a` is the baseline. Whole experiments also get a geometric mean. `better` sets the direction."""
    metric = _metric(a, b, metric_name, better)
    matches, differing = _matched(a, b, whole=whole)
    names = varying(a, b, matches.by) or matches.by
    has = [~np.isnan(Measurements(side.runs, metric.name).centre("min")) for side in (a, b)]
    common = has[0][matches.olds] & has[1][matches.news]
    broken = has[0][matches.olds] & (b.runs.status[matches.news] != OK)
    matched = common | broken
    if not matched.any():
        reason = (
            f"no {metric.name} on both sides" if len(matched) else "no point with the same parameter values"
        )
        raise PerfxError(f"{a.title} and {b.title} have {reason}.")

    olds, news = matches.olds[common], matches.news[common]
    pairs = Pairs(Side(a.runs, olds), Side(b.runs, news), metric)
    better = metric.better or "lower"
    comparisons = pairs.as_columns(better, tolerance)
    labels = _labels(a.labels(olds, names), b.labels(news, names))
    overall = pairs.geometric_mean(better, tolerance) if whole else None
    values = (numbers_of(comparisons.fields[name]) for name in ("baseline_value", "candidate_value"))
    compared = a.with_runs(olds), b.with_runs(news)
    unchecked = _unmatched(a, matches.olds[matched], names)
    return Report(
        a.title,
        b.title,
        metric,
        tolerance,
        comparisons,
        labels,
        means=[Mean.of(overall, a.title, b.title, comparisons, labels, better)] if overall else [],
        differing=differing,
        agreement=rank_agreement(*values),
        missing=[
            *(f"{label} (from {b.title})" for label in unchecked),
            *(f"{label} (from {a.title})" for label in _unmatched(b, matches.news[matched], names)),
        ],
        failed=b.failures([*matches.news[broken].tolist(), *_failed_besides(b, news, matches.news)], names),
        unchecked=unchecked,
        others=other_changes(*compared, metric, labels, tolerance),
        remarks=[line for side in compared for line in stored_findings(side, names)],
        experiments=(a.experiment.name, b.experiment.name),
    )


def varying(a: ComparedRuns, b: ComparedRuns, names: list[str]) -> list[str]:
    def varies(name: str) -> bool:
        levels: set[Value] = set()
        for side in (a, b):
            if len(levels) < 2 and name in side.runs.parameters:
                levels.update(side.runs.parameters[name][side.rows].pruned().levels)
        return len(levels) > 1

    return list(filter(varies, names))


def _labels(olds: Spliced, news: Spliced) -> Sequence[str]:
    """Matched points nearly always read the same, and then no label need be put together."""
    if len(olds.parts) == len(news.parts) and all(map(Texts.reads_as, olds.parts, news.parts)):
        return olds
    return [old if old == new else f"{old} → {new}" for old, new in zip(olds, news, strict=True)]


def _unmatched(side: ComparedRuns, matched: Ints, names: list[str]) -> list[str]:
    unmatched = (side.runs.status[side.rows] == OK) & ~np.isin(side.rows, matched)
    return list(side.labels(side.rows[unmatched], names))


def _failed_besides(side: ComparedRuns, compared: Ints, matched: Ints) -> list[int]:
    """Find the later runs that broke or left a newer version unmeasured, and new points that broke."""
    status, version = side.runs.status, side.versions.of_run
    is_compared = np.isin(side.rows, compared)
    shown, latest = side.rows[is_compared], side.latest[is_compared]
    newer = (version[latest] > version[shown]) & (status[latest] != OK)
    since = latest[np.isin(status[latest], BROKEN) | newer]
    new = side.rows[np.isin(status[side.rows], BROKEN) & ~np.isin(side.rows, matched)]
    return [*since.tolist(), *new.tolist()]


def _metric(a: ComparedRuns, b: ComparedRuns, name: str, better: Direction | None) -> Dimension:
    tables = [Table(side.experiment, Rows(side.runs.take(side.rows[:1]))) for side in (a, b)]
    if not (name := name or tables[0].main_metric):
        raise PerfxError(f"{a.experiment.name} has no metric to compare.")
    first, second = (table.dimension(table.resolve(name)) for table in tables)
    if not (first.measured and second.measured):
        raise PerfxError(f"{name} is not measured, so it cannot be compared. Choose a metric.")
    if first.unit != second.unit:
        advice = "" if first.unit and second.unit else f" Import it again with --unit {name}=UNIT --replace."
        raise PerfxError(
            f"{name} is in {first.unit or 'no unit'} on one side, but in {second.unit or 'no unit'}.{advice}"
        )
    if not better and first.better and second.better and first.better != second.better:
        raise PerfxError(
            f"{a.experiment.name} has {first.better} {name} as better, but {b.experiment.name} has "
            f"{second.better}. Say which holds with --better."
        )
    return replace(first, better=better or second.better or direction_of(first))


def _matched(a: ComparedRuns, b: ComparedRuns, *, whole: bool) -> tuple[Matching, list[str]]:
    """Return the runs that stand against each other, and the parameters in which they may differ."""
    one_experiment = a.experiment.name == b.experiment.name
    if len(a.rows) == len(b.rows) == 1 and not (whole and one_experiment):
        return Matching(a.rows, b.rows, a.experiment.parameter_names), []
    names = [name for name in a.experiment.parameter_names if name in b.experiment.parameter_names]
    for side in (a, b):
        extra = [name for name in side.experiment.parameter_names if name not in names]
        if extra and not told_apart(side.side, names):
            raise PerfxError(f"The points cannot be matched: only {side.title} has {', '.join(extra)}.")
    if one_experiment:
        by_uid = dict(zip(b.runs.uid[b.rows].tolist(), b.rows.tolist(), strict=True))
        own = zip(a.rows.tolist(), a.runs.uid[a.rows].tolist(), strict=True)
        if same_points := {row: by_uid[uid] for row, uid in own if uid in by_uid}:
            return Matching(np.array([*same_points]), np.array([*same_points.values()]), names), []
    matching = match_points(a.side, b.side, names)
    return matching, [name for name in names if name not in matching.by]
