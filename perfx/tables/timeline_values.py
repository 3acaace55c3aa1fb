"""From the runs of one history to a value for each version, less other work and drift between batches."""

import math

import numpy as np

from perfx.core.columns import Floats, Ints
from perfx.core.dimension import Dimension
from perfx.stats.exactness import is_timed
from perfx.stats.log_samples import Side
from perfx.stats.measurements import Segments
from perfx.stats.run_spread import DEFAULT_RUN_SPREAD
from perfx.stats.steps import SHORT
from perfx.stats.steps_batches import NO_BATCH, Measured, batch_offsets
from perfx.stats.steps_noise import Series
from perfx.tables.table import Table
from perfx.tables.timeline_load import without_load

_MEDIAN_ERROR = math.sqrt(math.pi / 2)
_FEWEST_FOR_ERROR = 3


class VersionValues:
    """One history before its steps are sought. `Timeline` explains the attributes that it shares."""

    def __init__(self, table: Table, metric: Dimension, runs: Ints, figures: Floats, batch: Ints) -> None:
        """The runs are in the order of their versions. `figures` has their values, spreads and counts."""
        version = table.rows.versions.of_run
        inflated, self.less_waits = table.runs.disturbed[runs] & is_timed(metric), False
        if inflated.any():
            side = Side(table.runs, runs)
            calm = without_load(side, metric.name, table.statistic, figures, batch, version[runs])
            runs, figures, batch = runs[calm.needed], calm.figures[:, calm.needed], batch[calm.needed]
            inflated, self.less_waits = calm.inflated[calm.needed], bool(calm.corrected.any())
        known = ~np.isnan(figures[0])
        self.runs = runs
        self.measured_runs, self.inflated = runs[known], inflated[known]
        """The runs that have a value, and whether each was disturbed by an unknown amount."""
        value, spread, count = figures.compress(known, axis=1)
        versions, place, repeats = np.unique(version[runs[known]], return_inverse=True, return_counts=True)
        self.versions = versions.astype(np.int64)
        self.failed = self.versions[:0]
        if not known.all():
            self.failed = np.setdiff1d(version[runs[~known]], versions).astype(np.int64)

        def by_version(of_runs: Floats) -> Floats:
            return of_runs if len(of_runs) == len(versions) else Segments(of_runs, repeats).centre("median")

        self.scale = scale = Scale(value)
        with np.errstate(all="ignore"):
            error = np.where(count >= _FEWEST_FOR_ERROR, _MEDIAN_ERROR * spread / np.sqrt(count), np.nan)
        self.measured = Measured(place, batch[known], scale.working(value), scale.working_error(value, error))
        offsets = batch_offsets(self.measured) if len(value) else value
        self.adjusted = bool(offsets.any())
        self.values = by_version(scale.moved(value, -offsets) if self.adjusted else value)
        self.spreads = by_version(spread)
        self.counts = np.bincount(place, np.where(np.isnan(count), 1, count)).astype(float)

        errors = by_version(self.measured.error)
        one_batch = batch[0] != NO_BATCH and (batch == batch[0]).all()
        if len(versions) < SHORT and not (one_batch or self.adjusted) and (errors.any() or is_timed(metric)):
            errors = np.hypot(errors, DEFAULT_RUN_SPREAD)
        self.series = Series(scale.working(self.values), errors)


class Scale:
    """Steps are sought in logarithms, or in shares of the largest value where some are zero or less."""

    def __init__(self, values: Floats) -> None:
        self._log = bool((values > 0).all())
        self._size = float(np.abs(values).max(initial=0)) or 1.0

    def working(self, values: Floats) -> Floats:
        return np.log(values) if self._log else values / self._size

    def working_error(self, values: Floats, relative_errors: Floats) -> Floats:
        return relative_errors if self._log else relative_errors * np.abs(values) / self._size

    def moved(self, values: Floats | float, shift: Floats | float) -> Floats:
        return np.asarray(values * np.exp(shift) if self._log else values + shift * self._size)

    def ratio(self, level: float, shift: float) -> float | None:
        return float(self.moved(level, shift)) / level if level > 0 else None

    def ratio_to(self, value: float, shift: float) -> float:
        """A value over the level that lies this shift below it. From zero, any rise is endless."""
        level = float(self.moved(value, -shift))
        if level > self._size * 1e-9 or self._log:
            return float(value) / level
        return math.inf if shift > 0 else 0.0
