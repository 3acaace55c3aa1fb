"""How large the noise of a history is, from differences between near values, which steps hardly touch."""

import math
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Floats
from perfx.stats.comparison import TOLERANCE

FEWEST_VERSIONS = 5
"""Fewer values, with no samples behind them, say too little of their own noise."""
QUARTILE = 0.6745
"""Half of normal noise lies within this many deviations."""
_MEDIAN_JUMP = QUARTILE * math.sqrt(2)
_FIFTH_JUMP = 0.2533 * math.sqrt(2)
"""A fifth of the differences between two values of normal noise are below this many deviations."""
_FIFTH_MARGIN = 1.2
"""The smallest fifth of the differences tells the noise less surely than their median, so it is raised."""
_FEW_FOR_SECOND_NEIGHBOURS, _FEW_FOR_MODES = 20, 30
"""Up to so many versions, steps would touch too many wider differences, and a fifth of them is too few."""
_TIES = 1 / 8
"""If this share of the differences is zero, the values come from a coarse clock."""
_DEVIATIONS_PER_TICK = 3
"""The noise of a coarse clock is set so that a flicker of one tick is just within it."""
_EXACT_CHANGES, _EXACT_RETURNS = 1 / 2, 1 / 4
"""An exact metric changes in fewer of its versions than this, and so few changes return to an old value."""
_LEAST_DEVIATION = 1e-9
"""Distances are divided by the deviation, so it is never zero."""


class Series(NamedTuple):
    """One history, with a value for each version."""

    values: Floats
    """Logarithms, oldest first."""
    errors: Floats | None = None
    """Their standard errors, or NaN where unknown."""

    @property
    def known_errors(self) -> Floats:
        return np.empty(0) if self.errors is None else self.errors[~np.isnan(self.errors)]

    @property
    def sampled(self) -> bool:
        """Whether most values have samples behind them, which tell their error."""
        return 2 * len(self.known_errors) > len(self.values)


def noise_of(series: Series) -> float | None:
    """The noise's standard deviation: 0 for an exact metric, and None where there are too few values."""
    values, known, sampled = series.values, series.known_errors, series.sampled
    if len(values) < (2 if sampled else FEWEST_VERSIONS):
        return None
    if not np.ptp(values) or _is_exact(values, repeats_agree=sampled and not known.any()):
        return 0.0
    return _deviation(values, median(known) if sampled else 0.0)


def _is_exact(values: Floats, *, repeats_agree: bool) -> bool:
    """Whether the metric has no noise, as a binary's size has none. A coarse clock flickers to and fro."""
    changes = np.count_nonzero(np.diff(values))
    if not repeats_agree and changes >= _EXACT_CHANGES * len(values):
        return False
    returns = changes + 1 - len(np.unique(values))
    return bool(returns <= _EXACT_RETURNS * changes)


def _deviation(values: Floats, own_error: float) -> float:
    """The noise's standard deviation, which is no less than the error that the values' own samples show."""
    if len(values) < FEWEST_VERSIONS:
        return max(own_error, _LEAST_DEVIATION)
    jumps = np.abs(np.diff(values))
    if len(values) > _FEW_FOR_SECOND_NEIGHBOURS:
        jumps = np.concatenate([jumps, np.abs(values[2:] - values[:-2])])
    usual = median(jumps) / _MEDIAN_JUMP
    if len(values) > _FEW_FOR_MODES and (fifth := float(np.sort(jumps)[len(jumps) // 5])):
        # With several modes, most differences span two of them. The smallest fifth lies within one.
        usual = min(usual, _FIFTH_MARGIN * fifth / _FIFTH_JUMP)
    if np.count_nonzero(jumps == 0) >= _TIES * len(jumps):
        # Where values tie, the noise is of the order of the smallest difference that can be told.
        usual = max(usual, min(float(jumps[jumps > 0].min()) / _DEVIATIONS_PER_TICK, TOLERANCE))
    return max(usual, own_error, _LEAST_DEVIATION)


def median(values: Floats) -> float:
    """numpy's own takes ten times as long on so few values."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
