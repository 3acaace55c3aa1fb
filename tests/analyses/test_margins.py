from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest

from perfx.analyses.effects import margins
from perfx.analyses.effects.factors import Factor
from perfx.core.columns import Coded


def grouped(factors, y):
    """Each group's count and sum, found the slow way."""
    groups = defaultdict(list)
    for row, value in enumerate(y):
        groups[tuple(int(factor.codes[row]) for factor in factors)].append(value)
    return {key: (len(values), sum(values)) for key, values in groups.items()}


@pytest.mark.parametrize(("sizes", "points"), [((3, 2, 4, 5, 2), 900), ((9, 8, 7, 6), 60), ((300, 2), 2000)])
def test_totals_are_those_of_grouping_point_by_point(sizes, points, monkeypatch):
    monkeypatch.setattr(margins, "_CELLS_AT_ONCE", 64)
    random = np.random.default_rng(1)
    factors = [Factor.of("f", Coded.of(random.integers(size, size=points).tolist())) for size in sizes]
    y = random.integers(100, size=points).astype(float)

    def as_groups(totals):
        return {
            at: (totals.counts[at], totals.sums[at]) for at in zip(*np.nonzero(totals.counts), strict=True)
        }

    assert [as_groups(totals) for totals in margins.by_level(factors, y)] == [
        grouped([f], y) for f in factors
    ]
    assert {(i, j): as_groups(totals) for i, j, totals in margins.by_pair(factors, y)} == {
        (i, j): grouped([factors[i], factors[j]], y) for i, j in combinations(range(len(sizes)), 2)
    }
    found = defaultdict(list)
    for place, totals in margins.by_all_others(factors, y):
        found[place] += as_groups(totals).values()
    for place, factor in enumerate(factors):
        assert sorted(found[place]) == sorted(grouped([f for f in factors if f is not factor], y).values())
