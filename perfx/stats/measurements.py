"""A statistic and its spread, for many consecutive segments of values at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Coded, Floats, Ints, offsets_of, spans
from perfx.core.experiment import Statistic
from perfx.core.records import OK
from perfx.core.run_table import SUMMARY_FIELDS, RunTable

NOISY_SPREAD = 0.05
"""Above this relative standard deviation, a few samples cannot rank near neighbours."""

MEANING: dict[Statistic, str] = {
    "median": "median ± sd (n)",
    "mean": "mean ± sd (n)",
    "min": "min ± range (n)",
}
_FAR_DEVIATIONS, _FAR_SHARE = 10, 0.1
"""A value is an outlier if it is both this many median absolute deviations and this share from the median."""
_FALLBACKS = ("median", "mean", "min")
"""What stands in, best first, for a statistic that a summary lacks."""
_VALUES_AT_ONCE = 2**16  # Keeps the temporaries in the processor's cache.
_SEGMENTS_AT_ONCE = 2**14


class Segments(NamedTuple):
    """Values end to end, `counts[i]` of them in segment `i`. NaN is no value."""

    values: Floats
    counts: Ints

    def centre(self, statistic: Statistic) -> Floats:
        result = np.full(len(self.counts), np.nan)
        for segments, block in self._blocks():
            result[segments] = centres_of_columns(block, statistic)
        return result

    def spread(self, statistic: Statistic) -> Floats:
        """A fraction. Unknown for a single value, and around a centre of zero."""
        result = np.full(len(self.counts), np.nan)
        with np.errstate(all="ignore"):
            for segments, block in self._blocks():
                result[segments] = _spread(block, statistic)
        return np.where(np.isfinite(result), result, np.nan)

    def size(self) -> Floats:
        result = np.empty(len(self.counts))
        for first, batch in self._known_in_batches():
            result[first : first + len(batch.counts)] = batch.counts
        return result

    def _known_in_batches(self) -> Iterator[tuple[int, "Segments"]]:
        """Some segments at a time, without their NaNs, and the number of the first of them.

        One failed or excluded run thus slows only its own batch.
        """
        start = 0
        for first in range(0, len(self.counts), _SEGMENTS_AT_ONCE):
            counts = self.counts[first : first + _SEGMENTS_AT_ONCE]
            values = self.values[start : start + int(counts.sum())]
            start += len(values)
            if (unknown := np.isnan(values)).any():
                known = ~unknown
                values, counts = values[known], np.diff(offsets_of(known.view(np.uint8))[offsets_of(counts)])
            yield first, Segments(values, counts)

    def _blocks(self) -> Iterator[tuple[Ints | slice, Floats]]:
        """Segments of equal length as the columns of a matrix with no NaN."""
        for first, (values, counts) in self._known_in_batches():
            if counts.min() == counts.max() > 0:
                matrix = values.reshape(len(counts), -1)
                step = max(1, _VALUES_AT_ONCE // matrix.shape[1])
                for start in range(0, len(counts), step):
                    block = np.ascontiguousarray(matrix[start : start + step].T)
                    yield slice(first + start, first + start + block.shape[1]), block
                continue
            starts = offsets_of(counts)
            for length in (np.flatnonzero(np.bincount(counts)[1:]) + 1).tolist():
                segments = np.flatnonzero(counts == length)
                if len(segments) == 1:
                    yield first + segments, values[starts[segments[0]] :][:length, None]
                else:
                    yield first + segments, values[starts[segments] + np.arange(length)[:, None]]


def centres_of_columns(block: Floats, statistic: Statistic) -> Floats:
    result: Floats
    length = len(block)
    if statistic == "min":
        result = block.min(axis=0)
    elif statistic == "mean":
        result = block.mean(axis=0)
    elif length > 4096:  # Partitioning is then quicker than sorting.
        parted = np.partition(block, length // 2, axis=0)
        result = (parted[: (length + 1) // 2].max(axis=0) + parted[length // 2]) / 2
    else:
        ordered = _sorted_columns(block)
        result = ordered[(length - 1) // 2] / 2 + ordered[length // 2] / 2
    return result


def _sorted_columns(block: Floats) -> list[Floats] | Floats:
    if len(block) > 6:
        return np.sort(block, axis=0)
    # numpy pays a call per column, so short ones sort several times faster by whole-row exchanges.
    rows = list(block)
    for sweep in range(len(rows)):
        for i in range(sweep % 2, len(rows) - 1, 2):
            rows[i], rows[i + 1] = np.minimum(rows[i], rows[i + 1]), np.maximum(rows[i], rows[i + 1])
    return rows


def _spread(block: Floats, statistic: Statistic) -> Floats:
    if len(block) < 2:
        return np.full(block.shape[1], np.nan)
    if statistic == "min":
        return np.asarray(np.ptp(block, axis=0) / np.abs(block.min(axis=0)))
    deviations = block - block[0]  # So that equal values have no spread at all.
    deviations -= (shift := deviations.mean(axis=0))
    squares, mean = np.einsum("ij,ij->j", deviations, deviations), np.abs(block[0] + shift)
    spread = np.asarray(np.sqrt(squares / (len(block) - 1)) / mean)
    if statistic == "median" and len(block) > 2:
        # Few columns scatter enough to hold an outlier, so only those are sorted.
        wide = np.flatnonzero(squares > (mean * _FAR_SHARE / 2) ** 2)
        spread[wide] = _spread_without_outliers(block[:, wide])
    return spread


def _spread_without_outliers(block: Floats) -> Floats:
    median = centres_of_columns(block, "median")
    deviations = block - median
    distances = np.abs(deviations)
    kept = distances <= np.maximum(
        _FAR_DEVIATIONS * centres_of_columns(distances, "median"), _FAR_SHARE * np.abs(median)
    )
    mean = median + deviations.mean(axis=0, where=kept)
    return np.asarray(deviations.std(axis=0, ddof=1, where=kept) / np.abs(mean))


def _places(starts: Ints, counts: Ints) -> Ints | slice:
    """Samples that follow one another, as those of a whole experiment do, need not be copied."""
    if len(starts) and (starts[1:] == starts[:-1] + counts[:-1]).all():
        return slice(starts[0], starts[-1] + counts[-1])
    return spans(starts, counts)


class Measurements:
    """One metric of some runs: from their successful samples, or else from a source's summary.

    A run that did not succeed, or is excluded, has no value, so nothing downstream can rank it.
    """

    def __init__(self, runs: RunTable, metric: str, rows: Ints | None = None) -> None:
        picked = slice(None) if rows is None else rows
        counts, succeeded = runs.counts[picked], (runs.status[picked] == OK) & ~runs.excluded[picked]
        self.places = samples = slice(None) if rows is None else _places(runs.offsets[rows], counts)
        """Where the samples lie among those of all the runs."""
        states = runs.sample_status[samples]
        values = runs.metrics[metric][samples] if metric in runs.metrics else np.full(len(states), np.nan)
        if not succeeded.all() or states.any():
            values = np.where((states == OK) & np.repeat(succeeded, counts), values, np.nan)
        self.samples = Segments(values, counts)
        self._summary: dict[str, Floats] = {}
        if metric in runs.summaries:
            needed = succeeded & (self.samples.size() == 0)
            fields = np.where(needed[:, None], runs.summaries[metric][picked], np.nan)
            self._summary = dict(zip(SUMMARY_FIELDS, fields.T, strict=True))

    def summarised(self, statistic: Statistic) -> Coded:
        """Which statistic a summary gave for each run, since it may lack the one asked for."""
        order = list(dict.fromkeys((statistic, *_FALLBACKS)))
        codes = np.full(len(self.samples.counts), len(order), np.uint8)
        if self._summary:
            for code, name in reversed(list(enumerate(order))):
                codes[~np.isnan(self._summary[name])] = code
        return Coded(codes, [*order, None])

    def centre(self, statistic: Statistic) -> Floats:
        result = self.samples.centre(statistic)
        if not self._summary:
            return result
        for name in (statistic, *_FALLBACKS):
            result = np.where(np.isnan(result), self._summary[name], result)
        return result

    def spread(self, statistic: Statistic) -> Floats:
        result = self.samples.spread(statistic)
        if not (given := self._summary):
            return result
        with np.errstate(all="ignore"):
            deviation = given["stdev"] / np.abs(
                np.where(np.isnan(given["mean"]), given["median"], given["mean"])
            )
            extent = (given["max"] - given["min"]) / np.abs(given["min"])
        stated = np.where(self.summarised(statistic).where(lambda name: name == "min"), extent, deviation)
        return np.where(np.isfinite(stated) & (given["n"] != 1), stated, result)

    def size(self) -> Floats:
        counted = self.samples.size()
        if not self._summary:
            return counted
        return np.where(self.summarised("median").where(bool), self._summary["n"], counted)

    def stated_extents(self) -> list[tuple[float, float] | None]:
        """The least and greatest value, for the runs whose summary gives both."""
        if not self._summary:
            return [None] * len(self.samples.counts)
        ends = zip(self._summary["min"].tolist(), self._summary["max"].tolist(), strict=True)
        return [(low, high) if low <= high else None for low, high in ends]
