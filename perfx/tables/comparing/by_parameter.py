"""The report on one parameter: each of its values against the first, with the other parameters equal."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Coded, Ints, Value, as_text, combine
from perfx.core.dimension import Direction
from perfx.core.direction import direction_of
from perfx.core.errors import PerfxError
from perfx.core.uid import id_text
from perfx.stats.comparison import Pairs
from perfx.stats.comparison_report import Mean, Report
from perfx.stats.log_samples import Side
from perfx.stats.matching import told_apart
from perfx.tables.cells import spelled
from perfx.tables.comparing.besides import other_changes, stored_findings
from perfx.tables.comparing.compared_runs import BROKEN, ComparedRuns
from perfx.tables.comparing.two_sides import varying
from perfx.tables.scope import Scope


def report_by(
    scope: Scope,
    parameter: str,
    tolerance: float,
    listed: Sequence[Value] = (),
    better: Direction | None = None,
) -> Report:
    """`listed` has the values in the recipe's order. Others come in the order in which they were stored."""
    table, metric = scope.table, scope.table.dimension(scope.metric)
    metric = replace(metric, better=better or direction_of(metric))
    points = ComparedRuns.of_rows(table.experiment.name, table, scope.rows)
    runs, better = points.runs, metric.better or "lower"
    others = varying(points, points, [name for name in table.experiment.parameter_names if name != parameter])
    equal = _to_keep_equal(points, parameter, others, table.workloads)
    by_value = _by_value(points, parameter, equal, listed)
    if len(by_value) < 2:
        raise PerfxError(f"{parameter} has one value in {points.name}, so there is nothing to compare.")

    measured = set(points.rows[np.isfinite(table.numbers(metric.name)[scope.rows])].tolist())
    (first, bases), *rest = by_value
    usable = [
        {key: row for key, row in rows.items() if row in measured and bases.get(key) in measured}
        for _, rows in rest
    ]
    olds = np.array([bases[key] for rows in usable for key in rows], int)
    news = np.array([row for rows in usable for row in rows.values()], int)
    if not len(news):
        raise PerfxError(
            f"No point of {points.name} differs from a successful one with {parameter}={as_text(first)} "
            f"in {parameter} alone, so there is nothing to compare."
        )
    pairs = Pairs(Side(runs, olds), Side(runs, news), metric)
    comparisons, labels = pairs.as_columns(better, tolerance), points.labels(news, [parameter, *equal])

    shared = set.intersection(*(set(rows) for rows in usable if rows))
    baseline, means, start = f"{parameter}={as_text(first)}", [], 0
    for (value, _), rows in zip(rest, usable, strict=True):
        places = [start + place for place, key in enumerate(rows) if key in shared]
        start += len(rows)
        if overall := pairs.geometric_mean(better, tolerance, np.array(places, int)):
            own = comparisons.take(np.array(places))
            names = points.labels(news[places], equal)
            title = spelled(parameter, value) or f"no {parameter}"
            means.append(Mean.of(overall, baseline, title, own, names, better, {parameter: value}))

    compared = {*olds.tolist(), *news.tolist()}
    failed = [row for _, rows in rest for row in rows.values() if runs.status[row] in BROKEN]
    unmatched = [row for row in points.rows.tolist() if row in measured and row not in compared]
    return Report(
        baseline,
        f"each {parameter} of {points.versioned().title}",
        metric,
        tolerance,
        comparisons,
        labels,
        means=means,
        differing=[
            name for name in others if name not in equal and _differs(runs.parameters[name], olds, news)
        ],
        missing=[f"a partner for {label}" for label in points.labels(unmatched, [parameter, *equal])],
        failed=points.failures(failed, [parameter, *equal]),
        experiments=(points.name, points.name),
        others=other_changes(points.with_runs(olds), points.with_runs(news), metric, labels, tolerance),
        remarks=[*scope.notes, *stored_findings(points, [parameter, *equal])],
        by=parameter,
    )


def parameter_named(scope: Scope, typed: str) -> str:
    experiment = scope.table.experiment
    name = scope.table.resolve(typed)
    if name not in experiment.parameter_names or name not in scope.table.runs.parameters:
        raise PerfxError(
            f"{name} is not a parameter of {experiment.name}. "
            f"To compare hosts or versions, name both: {experiment.name}@A {experiment.name}@B."
        )
    return name


def _to_keep_equal(
    points: ComparedRuns, parameter: str, others: list[str], workloads: list[str]
) -> list[str]:
    """All the others, unless they only follow from the value and the workload, as SPEC's flags do."""
    own = [name for name in others if name in workloads]
    return own if told_apart(points.side, [parameter, *own]) else others


def _by_value(
    points: ComparedRuns, parameter: str, equal: list[str], listed: Sequence[Value]
) -> list[tuple[Value, dict[int, int]]]:
    """Each value with its runs, by a number that stands for the other parameters' values."""
    runs, rows = points.runs, points.rows
    keys = combine([runs.parameters[name][rows] for name in equal], len(rows))
    column = runs.parameters[parameter][rows]
    by_code: dict[int, dict[int, int]] = {}
    for code, key, row in zip(column.codes.tolist(), keys.tolist(), rows.tolist(), strict=True):
        if by_code.setdefault(code, {}).setdefault(key, row) != row:
            twin = id_text(runs.uid[by_code[code][key]])
            raise PerfxError(
                f"{id_text(runs.uid[row])} and {twin} have the same values, so neither can be chosen."
            )
    places = {as_text(value): place for place, value in enumerate(listed)}
    found = [(column.levels[code], own) for code, own in by_code.items()]
    return sorted(found, key=lambda each: places.get(as_text(each[0]), len(places)))


def _differs(column: Coded, olds: Ints, news: Ints) -> bool:
    return bool((column.codes[olds] != column.codes[news]).any())
