"""The samples of one side of a comparison, ready for the intervals."""

from functools import cached_property
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from perfx.core.columns import Coded, Floats, Ints, Mask, Value, offsets_of
from perfx.core.run_table import RunTable
from perfx.stats.disturbance import WAIT, own_times, waits_matter
from perfx.stats.intervals import FEWEST_SAMPLES
from perfx.stats.measurements import Measurements, Segments
from perfx.stats.run_spread import DEFAULT_RUN_SPREAD, PROCESS_SPREAD

_Kind = TypeVar("_Kind", bound=np.generic)


class Side(NamedTuple):
    """Runs to compare, each with the run at its place in the other side."""

    runs: RunTable
    rows: Ints


class _Facts(msgspec.Struct):
    """The fields of a run's details that a comparison needs."""

    batch: str = ""
    shell: bool = False
    run_spread: float | None = None


def _facts(key: Value) -> _Facts:
    return msgspec.json.decode(str(key), type=_Facts)


def batches_of(runs: RunTable, rows: Ints) -> Coded:
    return runs.details[rows].pruned().map(lambda key: _facts(key).batch)


class Samples:
    """One side's successful samples of a metric. Every array but `values` has an entry per run."""

    def __init__(self, side: Side, metric: str) -> None:
        self.runs, self.rows = runs, rows = side
        self.metric = metric
        self._measured = measured = Measurements(runs, metric, rows)
        self.medians, self.sizes = measured.centre("median"), np.nan_to_num(measured.size()).astype(int)
        unknown = np.isnan(measured.samples.values)
        self._known = ~unknown if unknown.any() else slice(None)
        self.values = measured.samples.values[self._known]
        """The samples of all the runs, end to end."""
        self.counts = measured.samples.size().astype(int)
        self._offsets = offsets_of(self.counts)
        self.positive = ~self._any(self.values <= 0) & (self.medians > 0)
        self.never_negative = ~self._any(self.values < 0) & (self.counts > 0)
        self.disturbed: Mask = runs.disturbed[rows]

    def constant(self) -> Mask:
        """Whether all of a run's values are equal."""
        constant = ~self._any(self.values != np.repeat(self.medians, self.counts))
        if (summarised := self.counts == 0).any():
            constant[summarised] = ((self.sizes <= 1) | (self._measured.spread("mean") == 0))[summarised]
        return constant

    def moments(self, *, logarithmic: Mask) -> tuple[Floats, Floats, Floats]:
        """Each run's mean, standard deviation and count, which a summary gives too."""
        mean, spread = self._measured.centre("mean"), self._measured.spread("mean")
        return (
            np.where(logarithmic, np.log(mean), mean),
            np.where(logarithmic, spread, spread * np.abs(mean)),
            self.sizes.astype(float),
        )

    @cached_property
    def shell(self) -> Mask:
        return self.runs.details[self.rows].pruned().where(lambda key: _facts(key).shell)

    @cached_property
    def run_spreads(self) -> Floats:
        """How much runs differ on each run's host. What was learnt of the time says nothing of the rest."""
        if self.metric != "time":
            return np.full(len(self.rows), np.nan)
        details = self.runs.details[self.rows].pruned()
        return np.array([_facts(key).run_spread for key in details.levels], float)[details.codes]

    def _of_samples(self, column: NDArray[_Kind]) -> NDArray[_Kind]:
        """Return the entry of each of `values` in a column that has one for every sample of the table."""
        return column[self._measured.places][self._known]

    @cached_property
    def _rounds(self) -> Ints:
        return self._of_samples(self.runs.sample_round)

    def by_round(self, row: int) -> dict[int, float]:
        """The samples of one round are a harness's repetitions in one process, and count by their median."""
        span = self._span(row)
        rounds, values = self._rounds[span], self.values[span]
        if len(distinct := np.unique(rounds)) < len(rounds):
            rounds, values = distinct, _medians_by_execution(values, rounds + 1)
        return dict(zip(rounds.tolist(), values.tolist(), strict=True))

    @cached_property
    def _waits(self) -> Floats:
        """A time that the program printed need not include its waits, so they are unknown."""
        metrics = self.runs.metrics
        if self.metric not in ("time", "wall_time") or WAIT not in metrics:
            return np.broadcast_to(np.nan, len(self.values))
        waits: Floats = self._of_samples(metrics[WAIT])
        if self.metric == "time" and "wall_time" in metrics:
            return np.where(np.isnan(self._of_samples(metrics["wall_time"])), waits, np.nan)
        if self.metric == "wall_time" and "loops" in metrics:
            return waits * np.nan_to_num(self._of_samples(metrics["loops"]), nan=1)
        return waits

    def held_up(self) -> Mask:
        """Whether the run's waits for a core are long enough to matter."""
        held_up = self._any(self._waits > 0)
        for row in np.flatnonzero(held_up).tolist():
            held_up[row] = waits_matter(self.values[self._span(row)], self._waits[self._span(row)])
        return held_up

    def take_off_waits(self, rows: Ints) -> Mask:
        """Take the waits off these runs' samples and medians, and return for which runs that was possible."""
        corrected = np.zeros(len(self.rows), bool)
        if len(rows):
            self.values = self.values.copy()  # They may be the table's own.
        for row in rows.tolist():
            span = self._span(row)
            if self.counts[row] and (own := own_times(self.values[span], self._waits[span])) is not None:
                self.values[span], self.medians[row], corrected[row] = own, np.median(own), True
        return corrected

    def whole_column(self) -> Floats:
        """Return the metric of all the table's samples, with `values` in the place of this side's."""
        column = self.runs.metrics[self.metric].copy()
        column[self._of_samples(np.arange(len(column)))] = self.values
        return column

    def evidence(self) -> "Evidence":
        """A value for each execution, since the samples of one process share its layout, caches and JIT.

        A run with too few processes for an interval keeps its samples, and says how much processes differ.
        """
        executions = self._of_samples(self.runs.sample_execution)
        values, counts = self.values, self.counts
        process_variances = np.zeros(len(counts))
        if executions.any():
            values, counts, kept = values.copy(), counts.copy(), np.ones(len(values), bool)
            for row in np.flatnonzero(self._any(executions > 0)).tolist():
                span = self._span(row)
                medians = _medians_by_execution(values[span], executions[span])
                if len(medians) >= FEWEST_SAMPLES:
                    values[span][: len(medians)], counts[row] = medians, len(medians)
                    kept[span][len(medians) :] = False
                else:
                    seen = np.var(np.log(medians), ddof=1) if len(medians) > 1 and medians.min() > 0 else 0
                    process_variances[row] = max(PROCESS_SPREAD**2, seen) / len(medians)
            values = values[kept]
        return Evidence(values, counts, offsets_of(counts), process_variances)

    def _span(self, row: int) -> slice:
        return slice(self._offsets[row], self._offsets[row + 1])

    def _any(self, marked: Mask) -> Mask:
        """Whether each run has a marked sample."""
        found, sampled = np.zeros(len(self.counts), bool), self.counts > 0
        if marked.any():
            found[sampled] = np.logical_or.reduceat(marked, self._offsets[:-1][sampled])
        return found


class Evidence(NamedTuple):
    """The values of some runs that count as independent, end to end."""

    values: Floats
    counts: Ints
    offsets: Ints
    process_variances: Floats
    """For each run, the variance of its logarithm that its values cannot show."""

    def with_logarithms(self, chosen: Mask) -> "Evidence":
        """The same, with logarithms in place of the chosen runs' values."""
        values = self.values.copy()
        return self._replace(values=np.log(values, out=values, where=np.repeat(chosen, self.counts)))

    def matrix(self, rows: Ints) -> Floats:
        """The values of some runs that have equally many, a row each.

        It lies in memory column by column, since numpy is slow to sum many short rows.
        """
        return self.values[self.offsets[rows] + np.arange(self.counts[rows[0]])[:, None]].T


def _medians_by_execution(values: Floats, executions: Ints) -> Floats:
    own_process = executions == 0
    order = np.argsort(executions[~own_process], kind="stable")
    counts = np.unique(executions[~own_process], return_counts=True)[1]
    medians = Segments(values[~own_process][order], counts).centre("median")
    return np.concatenate([values[own_process], medians])


def run_spreads(a: Samples, b: Samples) -> Floats:
    """For each pair, the spread that was known when its later run was measured, or else the default."""
    a_is_later = a.runs.started[a.rows] > b.runs.started[b.rows]
    later = np.where(a_is_later, a.run_spreads, b.run_spreads)
    return np.asarray(np.nan_to_num(later, nan=DEFAULT_RUN_SPREAD))
