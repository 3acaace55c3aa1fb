"""Shares of variance with their 95% intervals, from group means."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfx.analyses.effects.factors import RARE, Factor
from perfx.analyses.effects.margins import Totals, by_all_others
from perfx.core.columns import Floats
from perfx.stats.significance import f_test

SIGNIFICANCE = 0.05
_Z = 1.96
_COMPLETE = 0.9
"""The share of some factor's neighbouring points that a space must hold to count as fully measured."""
_FEWEST_WITH_NEIGHBOURS = 0.25
_SPARSEST = 10_000
"""With more combinations than this for each measured point, a space is taken to be sampled."""


class Share(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, margin: float) -> "Share":
        return cls(*(min(1.0, max(0.0, float(end))) for end in (value, value - margin, value + margin)))


class SumOfSquares(NamedTuple):
    """A sum of squares, and its degrees of freedom."""

    amount: float
    freedom: int


def between_groups(totals: Totals) -> SumOfSquares:
    """Return the sum of squares of the groups' means. The values have mean 0."""
    counts, sums = totals
    used = counts > 0
    return SumOfSquares(float((sums[used] ** 2 / counts[used]).sum()), int(used.sum()) - 1)


def counted_share(squares: SumOfSquares, whole: float, noise: float) -> Share:
    """Return a share in a fully measured space, where only `noise`, a point's variance, leaves doubt."""
    signal = squares.amount - squares.freedom * noise
    error = math.sqrt(4 * noise * max(0, signal) + 2 * squares.freedom * noise**2)
    return Share.around(signal / whole, _Z * error / whole)


def sampled_share(part: Floats, y: Floats, freedom: int = 0, extra: float = 0.0) -> Share:
    """Return the share of `part` in `y` for a sample of points, less what `freedom` gains by chance."""
    count, variance = len(y), float(y.var())
    raw = float(np.mean(part**2)) / variance
    chance = (1 - raw) / max(1, count - 1 - freedom)
    influence = (2 * part * y - part**2 - raw * y**2) / variance
    error = math.sqrt(influence.var() / count + 2 * freedom * chance**2)
    share = Share.around(raw - freedom * chance, _Z * error)
    return share._replace(high=min(1.0, share.high + extra))


def is_significant(squares: SumOfSquares, against: SumOfSquares, tests: int) -> bool:
    """Apply the F test, at 5% for all the `tests` together (Bonferroni's correction)."""
    if min(squares.freedom, against.freedom) < 1 or squares.amount <= 0:
        return False
    if against.amount <= 1e-9 * squares.amount:
        return True
    f_statistic = (squares.amount / squares.freedom) / (against.amount / against.freedom)
    return f_test(f_statistic, squares.freedom, against.freedom, SIGNIFICANCE / tests)


def among_neighbours(factors: Sequence[Factor], y: Floats) -> dict[int, SumOfSquares]:
    """Return, by factor, the variation among points that differ in it alone, if the space is complete."""
    count, size = len(y), math.prod(factor.size for factor in factors)
    if size > count * _SPARSEST:
        return {}
    explained, groups, alone, neighbours = np.zeros((4, len(factors)))
    for place, (counts, sums) in by_all_others(factors, y):
        sizes = np.maximum(counts, 1.0)
        used = np.count_nonzero(counts)
        explained[place] += (sums / sizes) @ sums
        groups[place] += used
        alone[place] += np.count_nonzero(counts == 1)
        neighbours[place] += sizes @ sizes - (len(counts) - used)
    fullest = max((neighbours[place] / count - 1) / (factor.size - 1) for place, factor in enumerate(factors))
    if fullest < _COMPLETE:
        return {}
    whole = float(y @ y)
    joined = _among_joined_values(factors, y)
    variations = {}
    for place, factor in enumerate(factors):
        if count - alone[place] >= count * _FEWEST_WITH_NEIGHBOURS:
            foreign = SumOfSquares(0.0, 0) if RARE in factor.levels else joined
            amount = max(0.0, whole - float(explained[place]) - foreign.amount)
            variations[place] = SumOfSquares(amount, count - int(groups[place]) - foreign.freedom)
    return variations


def _among_joined_values(factors: Sequence[Factor], y: Floats) -> SumOfSquares:
    """Return the variation among points that look alike only because their rare values were joined."""
    if not any(RARE in factor.levels for factor in factors):
        return SumOfSquares(0.0, 0)
    codes = np.column_stack([factor.codes for factor in factors])
    cells = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
    counts = np.bincount(cells)
    deviations = y - (np.bincount(cells, y) / counts)[cells]
    return SumOfSquares(float(deviations @ deviations), len(y) - len(counts))
