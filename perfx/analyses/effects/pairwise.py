"""Factors two at a time: their interactions, their dependence, and their effects with others held alike."""

from collections.abc import Sequence

import numpy as np

from perfx.analyses.effects.factors import Factor
from perfx.analyses.effects.margins import Totals, by_pair
from perfx.analyses.effects.shares import SIGNIFICANCE, SumOfSquares, between_groups
from perfx.core.columns import Floats, offsets_of
from perfx.stats.significance import chi_squared_test

_WEAKEST_DEPENDENCE = 0.1
"""Cramér's V. Below it, one factor can lend another no more than 1% of its share."""


class PairwiseAnalysis:
    """The normal equations of the model that adds up one effect per factor. `y` has mean 0."""

    def __init__(
        self, factors: Sequence[Factor], y: Floats, levels: Sequence[Totals], *, complete: bool
    ) -> None:
        self._complete = complete
        edges = offsets_of(np.array([factor.size for factor in factors]))
        self._blocks = [np.arange(edges[place], edges[place + 1]) for place in range(len(factors))]
        self._counts = np.concatenate([totals.counts for totals in levels])
        self._sums = np.concatenate([totals.sums for totals in levels])
        self._gram = np.diag(self._counts).astype(float)
        self.interactions: dict[tuple[int, int], SumOfSquares] = {}
        for i, j, (counts, sums) in by_pair(factors, y):
            self._gram[np.ix_(self._blocks[i], self._blocks[j])] = counts
            self._gram[np.ix_(self._blocks[j], self._blocks[i])] = counts.T
            if complete:
                joint, alone = between_groups(Totals(counts, sums)), self.additive_squares([i, j])
                freedom = max(0, joint.freedom - alone.freedom)
                self.interactions[i, j] = SumOfSquares(joint.amount - alone.amount, freedom)

    def additive_squares(self, places: Sequence[int]) -> SumOfSquares:
        """Return the sum of squares that these factors explain without interacting."""
        columns = np.concatenate([self._blocks[place] for place in places])
        return SumOfSquares(float(self._solve(places) @ self._sums[columns]), len(columns) - len(places))

    def adjusted(self) -> list[Floats]:
        """Return each level's mean, by factor, as it would be if the other factors were balanced."""
        effects = self._solve(range(len(self._blocks)))
        return [effects[b] - np.average(effects[b], weights=self._counts[b]) for b in self._blocks]

    def dependent(self, i: int, j: int) -> bool:
        """Tell whether some combinations of the two factors are rarer than chance would make them."""
        table = self._gram[np.ix_(self._blocks[i], self._blocks[j])]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        # The likelihood ratio, since Pearson's statistic raises false alarms where values are rare.
        ratio = 2 * float((table * np.log(np.where(table > 0, table / expected, 1))).sum())
        if ratio / table.sum() / (min(table.shape) - 1) <= _WEAKEST_DEPENDENCE**2:
            return False
        freedom = (len(table) - 1) * (len(table.T) - 1)
        return self._complete or chi_squared_test(ratio, freedom, SIGNIFICANCE / len(self._blocks) ** 2)

    def _solve(self, places: Sequence[int]) -> Floats:
        columns = np.concatenate([self._blocks[place] for place in places])
        gram = self._gram[np.ix_(columns, columns)] + np.diag(self._counts[columns] * 1e-9)
        return np.asarray(np.linalg.solve(gram, self._sums[columns]))
