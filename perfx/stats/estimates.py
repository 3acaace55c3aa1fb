"""The ratio between two runs and its interval, for many pairs of runs at once."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Coded, Floats, Ints, Mask
from perfx.core.dimension import Dimension
from perfx.stats.exactness import is_counted, is_timed, rounding_steps
from perfx.stats.intervals import FEWEST_SAMPLES, normal_quantile, paired_shift, unpaired_shift, welch_shift
from perfx.stats.log_samples import Samples, Side, batches_of, run_spreads
from perfx.stats.run_spread import DISTURBED_SPREAD
from perfx.stats.student import ALPHA

_ROWS_AT_ONCE = 4096
_PAIRED_ROWS_AT_ONCE = 256


class Ratios(NamedTuple):
    """Each is 1 + (candidate - baseline) / |baseline|, which for a positive baseline is their quotient.

    A change from zero is infinite. The ends are NaN where there is no interval.
    """

    estimate: Floats
    low: Floats
    high: Floats


class Estimator:
    """Sets each run of one side against the run at its place in the other. Arrays have an entry per pair.

    It works on shifts: differences of logarithms, or of the values themselves where some are not positive.
    """

    def __init__(self, baseline: Side, candidate: Side, metric: Dimension) -> None:
        with np.errstate(all="ignore"):
            self.a, self.b = a, b = Samples(baseline, metric.name), Samples(candidate, metric.name)
        self.count = count = len(baseline.rows)
        batches = Coded.concat([batches_of(*baseline), batches_of(*candidate)])
        self.interleaved = batches[:count].where(bool) & (batches.codes[:count] == batches.codes[count:])
        self.positive = a.positive & b.positive
        known = ~np.isnan(a.medians) & ~np.isnan(b.medians)
        self.exact = known & _exact(a, b, metric)
        self.summarised = known & ~self.exact & ((a.counts == 0) | (b.counts == 0))
        self._sampled = known & ~self.exact & ~self.summarised

        walls = (a.medians.copy(), b.medians.copy())
        held_up = np.flatnonzero(self._sampled & (a.held_up() | b.held_up()))
        corrected = [side.take_off_waits(held_up) for side in (a, b)]
        inflated = (a.disturbed & ~corrected[0]) | (b.disturbed & ~corrected[1])
        self.spoilt = inflated & ~self.interleaved & is_timed(metric)
        """Whether other work inflated one run by an unknown amount, so that nothing bounds the change."""
        # Beside such a run, a time less its waits would show the load as a change.
        for wall, side in zip(walls, (a, b), strict=True):
            side.medians[self.spoilt] = wall[self.spoilt]
        self.corrected = (walls[0] != a.medians) | (walls[1] != b.medians)
        """Whether the waits for a core were taken off a side's times."""
        # If only one side's waits came off, the other side may have lost as large a share to its own.
        lopsided = corrected[0] != corrected[1]
        with np.errstate(all="ignore"):
            self._unseen_waits = [
                np.log(wall / side.medians, out=np.zeros(count), where=lopsided)
                for wall, side in zip(walls, (a, b), strict=True)
            ]

        self._differences = self._differences_by_round()
        """For each pair whose rounds were interleaved, the shift in each round."""
        self.paired = np.zeros(count, bool)
        self.paired[list(self._differences)] = True
        self._paired_by_alpha: dict[float, Floats] = {}
        first, second = (side.evidence().with_logarithms(self.positive) for side in (a, b))
        self._evidence = first, second
        self.fewest = np.where(
            self.summarised, np.minimum(a.sizes, b.sizes), np.minimum(first.counts, second.counts)
        )
        """How many independent values the smaller side has."""
        variance = 2 * run_spreads(a, b) ** 2 + first.process_variances + second.process_variances
        if is_timed(metric):
            variance += DISTURBED_SPREAD**2 * (a.disturbed | b.disturbed)
        self.between_runs = np.where(self.interleaved | self.exact, 0, np.sqrt(variance))
        """The standard error, as a share, that more samples of the same runs would not reduce."""

    def _differences_by_round(self) -> dict[int, Floats]:
        differences = {}
        for row in np.flatnonzero(self._sampled & self.interleaved).tolist():
            first, second = self.a.by_round(row), self.b.by_round(row)
            common = [(value, second[number]) for number, value in first.items() if number in second]
            if len(common) >= min(len(first), len(second)) / 2:
                differences[row] = np.diff(np.log(common) if self.positive[row] else common)[:, 0]
        return differences

    def ratios(self, alpha: float, *, between_runs: bool = True) -> Ratios:
        """Without `between_runs`, the intervals hold only what the samples themselves show."""
        a, b = self.a, self.b
        with np.errstate(all="ignore"):
            of_medians = np.where(self.positive, np.log(b.medians / a.medians), b.medians - a.medians)
            estimate, low, high = self._shifts(alpha)
            estimate[self.exact] = low[self.exact] = high[self.exact] = of_medians[self.exact]
            # An interval that is widened for other comparisons must not move the ratio.
            _, usual_low, usual_high = self._paired_shifts(ALPHA)
            # The change is that of the medians beside it, unless pairing the rounds shows a different one.
            differs = np.abs(estimate - of_medians) > (usual_high - usual_low) / 4 + 1e-12
            drifted = self.paired & (a.medians != 0) & differs
            estimate = np.where(drifted, estimate, of_medians)
            tied = ~self.exact & (high - low <= 1e-12 * np.abs(estimate))
            low, high = np.minimum(low, estimate), np.maximum(high, estimate)
            if tied.any():
                low[tied], high[tied] = self._widened_for_rounding(tied, low[tied], high[tied])
            if between_runs:
                unit = np.where(self.positive, 1, np.maximum(np.abs(a.medians), np.abs(b.medians)))
                reach = normal_quantile(alpha) * self.between_runs * unit
                low, high = (
                    estimate - np.hypot(estimate - low, reach),
                    estimate + np.hypot(high - estimate, reach),
                )
            low, high = low - self._unseen_waits[0], high + self._unseen_waits[1]
            low[self.spoilt] = high[self.spoilt] = np.nan
            quotient = np.where(self.positive & ~drifted, b.medians / a.medians, self._as_ratios(estimate))
            low, high = (np.where(end == estimate, quotient, self._as_ratios(end)) for end in (low, high))
            low[(low < 0) & a.never_negative & b.never_negative] = 0  # It cannot lose more than it had.
            return Ratios(quotient, low, high)

    def _paired_shifts(self, alpha: float) -> Floats:
        """A column per pair: the estimate, low and high. They are NaN unless its rounds were interleaved."""
        if not self._differences:
            return np.broadcast_to(np.nan, (3, self.count))
        if alpha not in self._paired_by_alpha:
            shifts = self._paired_by_alpha[alpha] = np.full((3, self.count), np.nan)
            equally_long: dict[int, list[int]] = defaultdict(list)
            for row, differences in self._differences.items():
                equally_long[len(differences)].append(row)
            for alike in equally_long.values():
                for rows in _in_pieces(np.array(alike), _PAIRED_ROWS_AT_ONCE):
                    shifts[:, rows] = paired_shift(np.array([self._differences[row] for row in rows]), alpha)
        return self._paired_by_alpha[alpha]

    def _as_ratios(self, shifts: Floats) -> Floats:
        if self.positive.all():
            return np.exp(shifts)
        shares = np.where(shifts == 0, 0, shifts / np.abs(self.a.medians))
        return np.where(self.positive, np.exp(shifts), 1 + shares)

    def _widened_for_rounding(self, rows: Mask, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Ties leave an interval no width, though each value may be off by half of its last digit."""
        a, b = self.a.medians[rows], self.b.medians[rows]
        half, positive = rounding_steps(a, b) / 2, self.positive[rows]
        below = np.where(positive, np.log((a + half) / a * b / (b - half)), 2 * half)
        above = np.where(positive, np.log(a / (a - half) * (b + half) / b), 2 * half)
        # Rounding errors never fall on the very limit, but floating point may fall just inside it.
        return low - below * (1 + 1e-9), high + above * (1 + 1e-9)

    def _shifts(self, alpha: float) -> Floats:
        """A column per pair: the estimate, low and high, from the samples alone."""
        shifts = self._paired_shifts(alpha).copy()
        unpaired = self._sampled & ~self.paired
        a, b = self._evidence
        # Pairs are worked out together if they agree in both counts.
        shapes = a.counts * (b.counts.max(initial=0) + 1) + b.counts
        for shape in np.unique_counts(shapes[unpaired]).values:
            for rows in _in_pieces(np.flatnonzero(unpaired & (shapes == shape)), _ROWS_AT_ONCE):
                shifts[:, rows] = unpaired_shift(a.matrix(rows), b.matrix(rows), alpha)
        if (summarised := self.summarised).any():
            old, new = (
                tuple(moment[summarised] for moment in side.moments(logarithmic=self.positive))
                for side in (self.a, self.b)
            )
            shifts[:, summarised] = welch_shift(old, new, alpha)
        return shifts


def _exact(a: Samples, b: Samples, metric: Dimension) -> Mask:
    """Whether both values are known without error. A clock's never are, however equal its samples."""
    if is_timed(metric):
        return np.zeros(len(a.rows), bool)
    repeated = np.minimum(a.sizes, b.sizes) >= FEWEST_SAMPLES
    whole = (a.medians == np.round(a.medians)) & (b.medians == np.round(b.medians))
    return np.asarray(a.constant() & b.constant() & (repeated | (whole & is_counted(metric))))


def _in_pieces(rows: Ints, most: int) -> list[Ints]:
    return np.array_split(rows, len(rows) // (most + 1) + 1)
