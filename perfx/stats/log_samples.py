"""The samples of one side of a comparison, ready for the intervals."""

from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from perfx.core.columns import Coded, Floats, Ints, Mask, Value, offsets_of, spans
from perfx.core.run_table import RunTable, details_of
from perfx.stats.measurements import Measurements


class Side(NamedTuple):
    """Runs to compare, each with the run at its place in the other side."""

    runs: RunTable
    rows: Ints


class _InBatch(msgspec.Struct):
    """The one field of a run's details that pairing needs."""

    batch: str = ""


def batches_of(runs: RunTable, rows: Ints) -> Coded:
    return runs.details[rows].pruned().map(lambda key: msgspec.json.decode(key, type=_InBatch).batch)


class LogSamples:
    """One side's successful samples of a metric, as logarithms."""

    def __init__(self, side: Side, metric: str) -> None:
        self.runs, self.rows = runs, rows = side
        measured = Measurements(runs, metric, rows)
        self.medians, self.sizes = measured.centre("median"), np.nan_to_num(measured.size()).astype(int)
        self.moments = (np.log(measured.centre("mean")), measured.spread("mean"), self.sizes.astype(float))
        known = ~np.isnan(measured.samples.values)
        self.logs = np.log(measured.samples.values[known])
        self.rounds = runs.sample_round[spans(runs.offsets[rows], measured.samples.counts)][known]
        self.counts = measured.samples.size().astype(int)
        self.offsets = offsets_of(self.counts)
        self.positive = np.diff(offsets_of((~np.isfinite(self.logs)).view(np.uint8))[self.offsets]) == 0

    @cached_property
    def shell(self) -> Mask:
        return self.runs.details[self.rows].pruned().where(lambda key: details_of(key).shell)

    def parameters(self, row: int) -> dict[str, Value]:
        values = {name: column.at(self.rows[row]) for name, column in self.runs.parameters.items()}
        return {name: value for name, value in values.items() if value is not None}

    def matrix(self, rows: Ints) -> Floats:
        """The logarithms of some rows that have equally many samples, a row each."""
        return self.logs[self.offsets[rows][:, None] + np.arange(self.counts[rows[0]])]

    def by_round(self, row: int) -> dict[int, float]:
        span = slice(self.offsets[row], self.offsets[row + 1])
        return dict(zip(self.rounds[span].tolist(), self.logs[span].tolist(), strict=True))
