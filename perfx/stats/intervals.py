"""Confidence intervals for a shift between two sets of log values, for many comparisons (rows) at once.

Ranks are used wherever there are enough values for them to reach the level: they assume nothing of the
noise's shape, and no outlier can sway them. Fewer values, or a stricter level, fall back on Student's t.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Floats
from perfx.stats.measurements import centres_of_columns
from perfx.stats.student import student_quantile

FEWEST_SAMPLES = 3
_MOST_PAIRS = 200
"""Beyond this, neighbouring pairs are joined, since the work grows with the square of their number."""
_MOST_STRETCHES = 10
"""Samples that were not interleaved share their neighbours' drift, so each stretch of them counts once."""


class Shift(NamedTuple):
    estimate: Floats
    low: Floats
    high: Floats
    """The ends are NaN where there are too few values."""


def paired_shift(differences: Floats, alpha: float) -> Shift:
    """Hodges and Lehmann's estimate, with the interval of Wilcoxon's signed-rank test."""
    differences = _joined(differences, _MOST_PAIRS)
    count = differences.shape[1]
    if excluded := _tail(count, 0, alpha):
        first, second = np.triu_indices(count)
        return _ordered((differences[:, first] + differences[:, second]) / 2, excluded)
    if count < FEWEST_SAMPLES:
        return _no_interval(differences.mean(axis=1))
    error = differences.std(axis=1, ddof=1) / math.sqrt(count)
    shift = _student(differences.mean(axis=1), error, np.full(len(error), count - 1.0), alpha)
    return _centred(shift, _medians(differences))


def unpaired_shift(baseline: Floats, candidate: Floats, alpha: float) -> Shift:
    """Hodges and Lehmann's estimate, with the interval of Mann and Whitney's test."""
    a, b = _joined(baseline, _MOST_STRETCHES), _joined(candidate, _MOST_STRETCHES)
    if min(a.shape[1], b.shape[1]) < FEWEST_SAMPLES:
        return _no_interval(_medians(b) - _medians(a))
    if excluded := _tail(a.shape[1], b.shape[1], alpha):
        return _ordered((b[:, :, None] - a[:, None, :]).reshape(len(a), -1), excluded)
    moments = [
        (side.mean(axis=1), side.std(axis=1, ddof=1), np.full(len(a), side.shape[1])) for side in (a, b)
    ]
    return _centred(welch_shift(moments[0], moments[1], alpha), _medians(b) - _medians(a))


def welch_shift(baseline: tuple[Floats, ...], candidate: tuple[Floats, ...], alpha: float) -> Shift:
    """Welch's interval, from each side's mean, standard deviation and count."""
    means, deviations, counts = (np.array(both, float) for both in zip(baseline, candidate, strict=True))
    with np.errstate(all="ignore"):
        variances = deviations**2 / counts
        freedom = variances.sum(axis=0) ** 2 / (variances**2 / (counts - 1)).sum(axis=0)
    error = np.where(counts.min(axis=0) >= FEWEST_SAMPLES, np.sqrt(variances.sum(axis=0)), np.nan)
    fewest = FEWEST_SAMPLES - 1  # Any other freedom comes with an error that is zero or unknown.
    return _student(means[1] - means[0], error, np.fmax(freedom, fewest), alpha)


@cache
def widening(count: int, alpha: float) -> float:
    """How much of an interval's width is owed to so few values saying little of their own spread."""
    if _tail(min(count, _MOST_PAIRS), 0, alpha):
        return 1.0
    return float(student_quantile(count - 1, alpha) / normal_quantile(alpha))


def normal_quantile(alpha: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(1 - alpha / 2)


def median_doubt(values: Floats) -> float:
    """Half the width of the median's 95% interval, from order statistics, as a share of the median."""
    reach = min(0.5, 0.98 / math.sqrt(len(values)))
    ordered = np.sort(values)
    places = (0.5 + np.array([-reach, 0, reach])) * len(values) - 0.5
    low, middle, high = np.interp(places, np.arange(len(values)), ordered)
    return float((high - low) / 2 / abs(middle)) if middle else 0.0


def _joined(values: Floats, most: int) -> Floats:
    """Each row as at most this many values: the medians of stretches of it."""
    if values.shape[1] <= most:
        return values
    stretches = [np.sort(stretch, axis=1) for stretch in np.array_split(values, most, axis=1)]
    return np.column_stack([_middle(stretch) for stretch in stretches])


def _medians(values: Floats) -> Floats:
    return centres_of_columns(values.T, "median")


def _middle(ordered: Floats) -> Floats:
    count = ordered.shape[1]
    return (ordered[:, (count - 1) // 2] + ordered[:, count // 2]) / 2


def _ordered(values: Floats, excluded: int) -> Shift:
    values = np.sort(values, axis=1)
    return Shift(_middle(values), values[:, excluded - 1], values[:, -excluded])


def _centred(shift: Shift, estimate: Floats) -> Shift:
    """Student's interval is about the mean, which one outlier moves far from the medians shown beside it."""
    return Shift(estimate, np.minimum(shift.low, estimate), np.maximum(shift.high, estimate))


def _no_interval(estimate: Floats) -> Shift:
    return Shift(estimate, estimate * np.nan, estimate * np.nan)


def _student(estimate: Floats, error: Floats, freedom: Floats, alpha: float) -> Shift:
    reach = student_quantile(freedom, alpha) * error
    return Shift(estimate, estimate - reach, estimate + reach)


@cache
def _tail(n: int, m: int, alpha: float) -> int:
    """How many of the statistic's lowest values are together no likelier than alpha / 2.

    The statistic is the signed-rank sum of n pairs if m is 0, and else the U of n against m values.
    """
    if not m and n > 60:
        deviation = math.sqrt(n * (n + 1) * (2 * n + 1) / 24)
        return max(0, math.floor(n * (n + 1) / 4 - normal_quantile(alpha) * deviation + 0.5))
    # The coefficients of the product of (1 + x^i), or of (1 - x^(m + i)) / (1 - x^i), count the ways.
    ways = np.zeros((n * m or n * (n + 1) // 2) + 1)
    ways[0] = 1
    for i in range(1, n + 1):
        ways[m + i :] += (-1 if m else 1) * ways[: max(0, len(ways) - m - i)].copy()
        if m:
            for start in range(i):
                ways[start::i] = ways[start::i].cumsum()
    return int(np.searchsorted(ways.cumsum() / ways.sum(), alpha / 2, side="right"))
