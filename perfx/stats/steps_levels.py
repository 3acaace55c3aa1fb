"""Cutting a history into stretches of one level, by the likelihood of the history's own noise.

The noise is whatever the values leave around their running median, with its outliers, ties and modes. A value
costs what is surprising about its distance from a level, a change of level costs a fixed price, and Viterbi's
algorithm finds the cheapest path. So seven slow results in a row are a step in a history that never had
one, and are none in a history where every third is slow.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from perfx.core.columns import Floats, Ints, Mask, offsets_of
from perfx.core.uid import distinct

_WINDOW = 13
"""The values in the running median that first shows the noise. One of 7 made more errors on real noise."""
_CANDIDATE_WINDOW = 3
"""The levels that are tried are the medians of so many neighbours, so that no lone outlier is one."""
_CELLS_PER_DEVIATION = 4
_FINEST_CELL = 1e-12
"""A cell is at least this share of the values' range, so that their numbers fit integers."""
_REACH = 40_000
"""Distances of more cells than this are all alike, so one outlier that far would excuse any level that far.
With a noise of 0.03% they are a factor of 20."""
_MOST_LEVELS = 150
_KERNEL = np.exp(-0.5 * (np.arange(-9, 10) / 2.5) ** 2)
"""A normal curve, somewhat narrower than the noise, that smooths the counts of the distances."""
_BELL = (1 + (np.arange(-_REACH, _REACH + 1) / _CELLS_PER_DEVIATION) ** 2 / 8) ** -4.5
"""Student's t with 8 degrees of freedom: what is assumed of the noise before any value is seen."""
_BELL_WEIGHT = 20
"""That assumption counts as much as this many values."""
_SMOOTHING, _ASSUMED = _KERNEL / _KERNEL.sum(), _BELL_WEIGHT * _BELL / _BELL.sum()
_UNSEEN = 0.01
"""How many values are expected at a distance at which none was seen."""
_PRICE = 5.0
"""What a change of level costs, beyond the logarithm of the number of places where it could be."""
_SPARING = 1.5
"""The first path pays this many times the price, so that it leaves the noise whole for the second."""
_LIKENESS_BY_CHANCE = 0.5
"""So many standard errors of the correlation between neighbours are put down to chance."""
_MOST_LIKENESS = 0.6
"""More correlation than this would raise the price over fourfold, and hide plain steps."""
_COSTS_AT_ONCE = 2**21
"""The costs of the histories that are fitted together take about 16 MB."""


class Grid:
    """A history in whole cells, which are a fraction of its noise, and the levels that are tried for it."""

    def __init__(self, values: Floats, deviation: float) -> None:
        """`deviation` is the usual size of the noise."""
        self.origin = float(values[0])
        self.cell = max(deviation / _CELLS_PER_DEVIATION, float(np.ptp(values)) * _FINEST_CELL)
        self.cells: Ints = np.rint((values - self.origin) / self.cell).astype(np.int64)
        self.levels = distinct(_running_median(self.cells, _CANDIDATE_WINDOW))
        if len(self.levels) > _MOST_LEVELS:
            self.levels = self.levels[np.linspace(0, len(self.levels) - 1, _MOST_LEVELS).astype(int)]
        self.price = _PRICE + math.log(len(values))

    def costs(self, path: Ints) -> Floats:
        """What each value (a row) costs at each level (a column), if the noise is what the path leaves."""
        reach = min(_REACH, int(np.ptp(self.cells)) + len(_KERNEL))
        distances = np.subtract.outer(self.cells + reach, self.levels)
        return _surprise(self.cells - path, reach).take(distances, mode="clip")


def fitted_levels(grids: Sequence[Grid]) -> list[Floats]:
    """For each history, the level of each of its values."""
    paths: dict[Grid, Ints] = {}
    for group in _groups(grids):
        medians = [_running_median(grid.cells, _WINDOW) for grid in group]
        # A running median follows the noise a little. What a first, sparing path leaves shows it better.
        sparing = _cheapest_paths(group, medians, [grid.price * _SPARING for grid in group])
        prices = [g.price * _persistence(g.cells - path) for g, path in zip(group, sparing, strict=True)]
        paths.update(zip(group, _cheapest_paths(group, sparing, prices), strict=True))
    return [grid.origin + paths[grid] * grid.cell for grid in grids]


def _groups(grids: Sequence[Grid]) -> Iterator[list[Grid]]:
    """Histories of like length, the longest first, in groups whose costs fit in memory together."""
    group, width = list[Grid](), 0
    for grid in sorted(grids, key=lambda grid: len(grid.cells), reverse=True):
        group.append(grid)
        width += len(grid.levels)
        if width * len(group[0].cells) >= _COSTS_AT_ONCE:
            yield group
            group, width = [], 0
    if group:
        yield group


def _running_median(values: Ints, window: int) -> Ints:
    """The window is mirrored at the ends, and shrinks to half of a short history."""
    half = min(window // 2, max(1, len(values) // 4))
    padded = np.concatenate([values[half:0:-1], values, values[-2 : -half - 2 : -1]])
    return np.sort(sliding_window_view(padded, 2 * half + 1), axis=1)[:, half]


def _surprise(residuals: Ints, reach: int) -> Floats:
    """Minus the logarithm of how common each distance from a level is, from `-reach` to `reach` cells."""
    seen = np.bincount(np.clip(residuals, -reach, reach) + reach, minlength=2 * reach + 1)
    assumed = _ASSUMED[_REACH - reach : _REACH + reach + 1]
    return np.asarray(-np.log(np.convolve(seen, _SMOOTHING, "same") + assumed + _UNSEEN))


def _persistence(residuals: Ints) -> float:
    """How many values tell as much as one independent value, where each resembles the one before."""
    _, which, ties = np.unique(residuals, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - ties / 2)[which]
    ranks -= ranks.mean()
    if not ranks.any():
        return 1.0
    likeness = float(ranks[1:] @ ranks[:-1] / (ranks @ ranks))
    by_chance = _LIKENESS_BY_CHANCE / math.sqrt(len(ranks))
    likeness = min(max(likeness - by_chance, 0.0), _MOST_LIKENESS)
    return (1 + likeness) / (1 - likeness)


def _cheapest_paths(grids: list[Grid], earlier: list[Ints], prices: list[float]) -> list[Ints]:
    """For each history, each value's level in cells. The noise is what its `earlier` path leaves.

    Viterbi's algorithm takes a turn of a Python loop for each version, so the histories go through it side by
    side: a row is a version, and each history has a column for each of its levels.
    """
    widths = np.array([len(grid.levels) for grid in grids])
    edges, price = offsets_of(widths), np.array(prices)
    costs = np.zeros((max(len(grid.cells) for grid in grids), edges[-1]))
    blocks = [np.s_[: len(grid.cells), edges[i] : edges[i + 1]] for i, grid in enumerate(grids)]
    for grid, path, block in zip(grids, earlier, blocks, strict=True):
        costs[block] = grid.costs(path)

    # Each cost becomes that of the cheapest path that ends there.
    worth_leaving, starts = np.zeros(costs.shape, bool), edges[:-1]
    for previous, row, leaves in zip(costs, costs[1:], worth_leaving, strict=False):
        by_changing = (np.minimum.reduceat(previous, starts) + price).repeat(widths)
        np.greater(previous, by_changing, out=leaves)
        row += np.minimum(previous, by_changing)
    return [
        grid.levels[_traced_back(costs[block], worth_leaving[block])]
        for grid, block in zip(grids, blocks, strict=True)
    ]


def _traced_back(costs: Floats, worth_leaving: Mask) -> Ints:
    """The column of each row on the cheapest path of one history."""
    path, last = np.empty(len(costs), np.int64), len(costs) - 1
    while last >= 0:
        level = costs[last].argmin()
        path[: last + 1] = level
        last = int(np.flatnonzero(worth_leaving[:last, level]).max(initial=-1))
    return path
