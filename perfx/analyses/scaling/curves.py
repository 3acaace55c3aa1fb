"""A sheet's rows as curves: speed-up, efficiency, serial fraction and energy, and each curve's model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from perfx.analyses.scaling.energy import Energy, energy_of
from perfx.analyses.scaling.laws import ScalingModel, fit_model
from perfx.core.columns import Floats, Ids, Ints, Mask, Value, as_text, coded, combine, numbers_of, values_of
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.tables.cells import is_numeric
from perfx.tables.scope import Scope, measured_rows, metric_named, scope_of
from perfx.tables.series import default_axis, speedups, splitting_parameters
from perfx.tables.sheet import Sheet
from perfx.tables.table import Table

MOST_AXES = 3
WORTHWHILE = 0.25
"""The share of time that a doubling must save. Under Amdahl's law, it does until efficiency is 50%."""
WEAK_EFFICIENCY = 0.5
_DOUBLINGS_FORESEEN = 4


class ScalingLimit(NamedTuple):
    """The largest x that still pays, and whether it was measured or comes from the law."""

    x: float
    measured: bool


@dataclass(frozen=True)
class Curve:
    parameters: dict[str, Value]
    """The parameter values that set this curve apart from the others."""
    host: str
    version: str | None
    label: str
    uids: Ids
    points: Floats
    """A row per point and a column per axis. Speed-ups are along the first, with the others fixed."""
    values: Floats
    speedup: Floats
    efficiency: Floats
    serial_fraction: Floats
    energy: Energy | None
    model: ScalingModel | None
    reason: str
    """Why there is no model."""
    limit: ScalingLimit | None


@dataclass(frozen=True)
class Scaling:
    metric: Dimension
    axes: list[Dimension]
    weak: bool
    curves: list[Curve]
    notes: list[str]
    several_environments: bool

    @property
    def version(self) -> str | None:
        """The version of the curves, if they all have the same."""
        versions = {curve.version for curve in self.curves}
        return versions.pop() if len(versions) == 1 else None

    def label(self, curve: Curve) -> str:
        """Name a curve by its parameters, and by its host and version where there are others."""
        place = f"@{curve.host}" if self.several_environments else ""
        if curve.version and not self.version:
            place += f"@{curve.version}"
        return f"{curve.label} {place}".strip()


def scaling_of(
    sheet: Sheet,
    axes: Sequence[str] = (),
    metric: str = "",
    *,
    weak: bool = False,
    first: int | None = None,
    limit: int = 200,
) -> Scaling:
    """Fit the first `limit` curves, starting with that of the table row `first`."""
    table, metric = sheet.table, metric_named(sheet.table, metric)
    names = list(dict.fromkeys(map(table.resolve, axes))) or [default_axis(table)]
    if len(names) > MOST_AXES:
        raise PerfxError(f"A law takes at most {MOST_AXES} parameters. Fix the others with a filter.")
    for name in names:
        if not is_numeric(table, name) or name == metric:
            raise PerfxError(
                f"Scaling needs a numeric dimension other than the metric, and {name} is not one."
            )
    curves: list[Curve] = []
    notes: list[str] = []
    series_count = left_out = 0
    for scope in _scopes(sheet, metric, first):
        rows = scope.rows
        for name in names:
            rows = rows[scope.table.numbers(name)[rows] > 0]
        ordered, spans = _series(scope.table, rows, names, _same_point(table, first, scope.table, rows))
        varying = [n for n in table.experiment.parameter_names if _varies(scope.table, n, rows)]
        curves += [
            _curve(scope.table, ordered[start:end], names, metric, varying, weak)
            for start, end in spans[: limit - len(curves)].tolist()
        ]
        series_count += len(spans)
        left_out += len(scope.rows) - int(np.diff(spans).sum())
        notes += scope.notes
    if not curves:
        raise PerfxError(
            f"No two successful points differ only in {names[0]} and have it above zero, within one "
            "environment and version, so nothing scales."
        )
    if left_out:
        notes.append(f"Left out: {counted(left_out, 'point')}, alone in a series or not above zero.")
    if series_count > len(curves):
        notes.append(f"The first {len(curves)} of {series_count:,} series.")
    return Scaling(
        table.dimension(metric),
        list(map(table.dimension, names)),
        weak,
        curves,
        list(dict.fromkeys(notes)),
        len(table.rows.environments) > 1,
    )


def _scopes(sheet: Sheet, metric: str, first: int | None) -> list[Scope]:
    """Choose a version for each environment. The environment of the row `first` comes first."""
    table, rows = sheet.table, measured_rows(sheet, metric)
    if len(table.runs.version.levels) == 1:
        failed = len(sheet.points) - len(rows)
        note = f"Left out: {counted(failed, 'point')} with no successful run that has {metric}."
        return [Scope(table, metric, rows, [note] if failed else []).less_waits()]
    codes = table.rows.environment.codes
    own = None if first is None else codes[first]
    return [
        scope_of(replace(sheet, points=sheet.points[codes[sheet.points] == code]), metric, first)
        for code in sorted(np.unique(codes[rows]), key=lambda code: code != own)
    ]


def _same_point(table: Table, row: int | None, other: Table, rows: Ints) -> Mask:
    """Mark the row's own point among `rows` of `other`, which may be the table at an earlier version."""
    if row is None:
        return np.zeros(len(rows), bool)
    return np.asarray(rows == row if other is table else other.uids[rows] == table.uids[row])


def _varies(table: Table, name: str, rows: Ints) -> bool:
    return bool(len(rows) and np.ptp(coded(table.take(name, rows)).codes))


def _series(table: Table, rows: Ints, axes: list[str], wanted_first: Mask) -> tuple[Ints, Ints]:
    """Return the rows by series, and the start and end of each that has several values of the first axis."""
    if not len(rows):
        return rows, np.zeros((0, 2), int)
    keys = _curve_keys(table, rows, axes)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order].astype(np.int64), prepend=-1))
    ends = np.append(starts[1:], len(rows))
    ordered = rows[order]
    along = table.numbers(axes[0])[ordered]
    kept = np.flatnonzero(np.minimum.reduceat(along, starts) < np.maximum.reduceat(along, starts))
    leading = np.isin(keys[order[starts[kept]]], keys[wanted_first])
    kept = kept[np.lexsort((ordered[starts[kept]], ~leading))]
    return ordered, np.column_stack([starts[kept], ends[kept]])


def _curve_keys(table: Table, rows: Ints, axes: list[str]) -> Ints:
    """Return a key per row, equal within a curve. Axes, and parameters that follow one, split no curve."""
    each = [splitting_parameters(table, rows, axis) for axis in axes]
    splitters = [name for name in each[0] if all(name in names for names in each)]
    columns = [coded(table.take(name, rows)) for name in splitters]
    return combine([*columns, table.rows.environment[rows]], len(rows))


def _curve(table: Table, rows: Ints, axes: list[str], metric: str, varying: list[str], weak: bool) -> Curve:
    points = np.column_stack([numbers_of(table.take(name, rows)) for name in axes])
    order = np.lexsort(points.T)
    rows, points = rows[order], points[order]
    values, higher = table.numbers(metric)[rows], table.dimension(metric).better == "higher"
    lines = list(_lines(points))
    gain = np.concatenate([speedups(values[line], higher_is_better=higher) for line in lines])
    base = np.concatenate([np.full(line.stop - line.start, line.start) for line in lines])
    factor = points[:, 0] / points[base, 0]
    # A throughput already counts the added work, but a time does not.
    speedup = gain * factor if weak and not higher else gain
    with np.errstate(all="ignore"):
        # Gustafson's serial fraction, or Karp and Flatt's.
        serial = (factor - speedup) / (factor - 1) if weak else (factor / speedup - 1) / (factor - 1)
    model, reason = None, ""
    try:
        model = fit_model(points, *_values_to_fit(table, metric, rows), axes, inverted=higher)
    except PerfxError as error:
        reason = str(error)
    shared = {name: set(values_of(table.take(name, rows))) for name in varying}
    parameters = {name: found.pop() for name, found in shared.items() if len(found) == 1}
    host = table.where_measured(int(rows[0]))
    words = [
        value if isinstance(value, str) else f"{name}={as_text(value)}" for name, value in parameters.items()
    ]
    return Curve(
        parameters,
        host,
        Scope(table, metric, rows, []).version,
        " ".join(words),
        table.uids[rows],
        points,
        values,
        speedup,
        speedup / factor,
        np.where(np.isfinite(serial), serial, np.nan),
        energy_of(table, rows, base, factor),
        model,
        reason,
        _limit(points[:, 0], speedup, model, weak, higher) if len(axes) == 1 else None,
    )


def _lines(points: Floats) -> Iterator[slice]:
    edges = [0, *(np.flatnonzero(np.diff(points[:, 1:], axis=0).any(axis=1)) + 1).tolist(), len(points)]
    return map(slice, edges, edges[1:])


def _values_to_fit(table: Table, metric: str, rows: Ints) -> tuple[Floats, Floats]:
    """Return the values to fit, and their standard errors.

    The mean of a few samples is steadier than their median, so it stands in where they are well behaved.
    """
    values = table.numbers(metric)[rows]
    if f"{metric}_spread" not in table.companions.get(metric, ()) or values.min() <= 0:
        return values, values * np.nan
    measurements = table.measurements(metric, rows)
    spreads, counts = measurements.spread("mean"), measurements.size()
    known = np.isfinite(spreads) & (counts > 1)
    if not known.any():
        return values, values * np.nan
    sizes = spreads * values
    well_behaved = known & (
        (spreads <= 3 * np.median(spreads[known])) | (sizes <= 3 * np.median(sizes[known]))
    )
    shifts = np.where(well_behaved, measurements.centre("mean") / values - 1, 0)
    skewed = abs(shifts.mean()) > 3 * shifts.std() / np.sqrt(len(shifts) - 1)
    standard_errors = np.where(well_behaved, sizes / np.sqrt(np.maximum(counts, 1)), np.nan)
    if table.statistic == "median" and not skewed:
        values = values * (1 + shifts)
    return values, standard_errors


def _limit(
    xs: Floats, speedup: Floats, model: ScalingModel | None, weak: bool, higher: bool
) -> ScalingLimit | None:
    """Find the x after which no step pays, among those measured, or else within a few more doublings."""
    if np.isnan(speedup).any():
        return None
    count, last = len(xs), xs[-1]
    if model:
        further = last * 2.0 ** np.arange(_DOUBLINGS_FORESEEN + 1)
        gains = speedups(model.values(further[:, None]), higher_is_better=higher)
        if weak and not higher:
            gains *= further / last
        xs, speedup = np.append(xs, further[1:]), np.append(speedup, speedup[-1] * gains[1:])
    if weak:
        pays = (speedup / (xs / xs[0]))[1:] >= WEAK_EFFICIENCY
    else:
        # The first x that is at least twice as large, or else the largest, against the best so far.
        # Against a dip, a mere recovery would seem to pay.
        later = np.searchsorted(xs, xs[:-1] * 2).clip(max=len(xs) - 1)
        later[: count - 1] = later[: count - 1].clip(max=count - 1)
        is_record = speedup == np.maximum.accumulate(speedup)
        best = np.maximum.accumulate(np.where(is_record, np.arange(len(xs)), 0))[:-1]
        pays = speedup[later] / speedup[best] >= (1 - WORTHWHILE) ** -np.log2(xs[later] / xs[:-1])
    if not pays[count - 2]:
        return ScalingLimit(float(xs[np.flatnonzero(np.append(True, pays[: count - 1]))[-1]]), True)
    foreseen = np.flatnonzero(~pays[count - 1 :])
    return ScalingLimit(float(xs[count - 1 + foreseen[0]]), False) if len(foreseen) else None
