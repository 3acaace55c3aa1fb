"""Cutting a history into stretches of one level, by the likelihood of the history's own noise.

The noise is whatever the values leave around their running median, with its outliers, ties and modes. A value
costs what is surprising about its distance from a level, a change of level costs a fixed price, and Viterbi's
algorithm finds the cheapest path. So seven slow results in a row are a step in a history that never had
one, and are none in a history where every third is slow.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from perfx.core.columns import Floats, Ints

_WINDOW = 13
_CELLS_PER_DEVIATION = 4
_REACH = 400
"""Distances of more cells than this are all alike."""
_MOST_LEVELS = 150
_KERNEL = np.exp(-0.5 * (np.arange(-9, 10) / 2.5) ** 2)
_BELL = (1 + (np.arange(-_REACH, _REACH + 1) / _CELLS_PER_DEVIATION) ** 2 / 8) ** -4.5
"""Student's t with 8 degrees of freedom: what is assumed of the noise before any value is seen."""
_BELL_WEIGHT = 20
_UNSEEN = 0.01
"""How many values are expected at a distance at which none was seen."""
_PRICE = 5.0
"""What a change of level costs, beyond the logarithm of the number of places where it could be."""
_MOST_LIKENESS = 0.6


def fitted_levels(values: Floats, deviation: float) -> Floats:
    """The level of each value. `deviation` is the usual size of the noise."""
    cell = max(deviation / _CELLS_PER_DEVIATION, float(np.ptp(values)) * 1e-12)
    cells = np.rint((values - values[0]) / cell).astype(np.int64)
    levels = np.unique(_running_median(cells, 3))
    if len(levels) > _MOST_LEVELS:
        levels = levels[np.linspace(0, len(levels) - 1, _MOST_LEVELS).astype(int)]
    distances = cells[:, None] - levels + _REACH
    price = _PRICE + math.log(len(values))
    surprise = _surprise(cells - _running_median(cells, _WINDOW))
    residuals = cells - levels[_cheapest_path(surprise.take(distances, mode="clip"), price * 1.5)]
    # A running median follows the noise a little. What a first, sparing path leaves shows the noise better.
    path = _cheapest_path(_surprise(residuals).take(distances, mode="clip"), price * _persistence(residuals))
    return np.asarray(values[0] + levels[path] * cell)


def _running_median(values: Ints, window: int) -> Ints:
    """The window is mirrored at the ends, and shrinks to half of a short history."""
    half = min(window // 2, max(1, len(values) // 4))
    padded = np.concatenate([values[half:0:-1], values, values[-2 : -half - 2 : -1]])
    return np.sort(sliding_window_view(padded, 2 * half + 1), axis=1)[:, half]


def _surprise(residuals: Ints) -> Floats:
    """Minus the logarithm of how common each distance from a level is, from `-_REACH` to `_REACH` cells."""
    seen = np.bincount(np.clip(residuals, -_REACH, _REACH) + _REACH, minlength=2 * _REACH + 1)
    smooth = np.convolve(seen, _KERNEL / _KERNEL.sum(), "same")
    return np.asarray(-np.log(smooth + _BELL_WEIGHT * _BELL / _BELL.sum() + _UNSEEN))


def _persistence(residuals: Ints) -> float:
    """How many values tell as much as one independent value, where each resembles the one before."""
    ordered = np.sort(residuals)
    ranks = (np.searchsorted(ordered, residuals) + np.searchsorted(ordered, residuals, "right")) / 2
    ranks -= ranks.mean()
    if not ranks.any():
        return 1.0
    likeness = float(ranks[1:] @ ranks[:-1] / (ranks @ ranks))
    by_chance = 0.5 / math.sqrt(len(ranks))
    likeness = min(max(likeness - by_chance, 0.0), _MOST_LIKENESS)
    return (1 + likeness) / (1 - likeness)


def _cheapest_path(costs: Floats, price: float) -> Ints:
    """The level of each value. `costs` has a row per value and a column per level, and is overwritten."""
    previous = costs[0]
    for row in costs[1:]:
        row += np.minimum(previous, previous[previous.argmin()] + price)
        previous = row
    worth_leaving = costs > costs.min(axis=1, keepdims=True) + price
    path, last = np.empty(len(costs), np.int64), len(costs) - 1
    while last >= 0:
        level = costs[last].argmin()
        path[: last + 1] = level
        last = int(np.flatnonzero(worth_leaving[:last, level]).max(initial=-1))
    return path
