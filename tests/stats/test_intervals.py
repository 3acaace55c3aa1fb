import numpy as np
import pytest
from scipy import stats

from perfx.stats.intervals import paired_shift, unpaired_shift


@pytest.mark.parametrize("count", [6, 9, 25, 50])
def test_the_paired_interval_is_the_signed_rank_tests(count):
    differences = np.random.default_rng(count).normal(0.4, 1, (60, count))
    shift = paired_shift(differences, 0.05)
    expected = stats.wilcoxon(differences, axis=1, method="exact").pvalue <= 0.05
    assert ((shift.low > 0) | (shift.high < 0)).tolist() == expected.tolist()


@pytest.mark.parametrize(("n", "m"), [(4, 4), (3, 9), (10, 7)])
def test_the_unpaired_interval_is_the_rank_sum_tests(n, m):
    random = np.random.default_rng(n)
    a, b = random.normal(0, 1, (60, n)), random.normal(1, 1, (60, m))
    shift = unpaired_shift(a, b, 0.05)
    expected = stats.mannwhitneyu(a, b, axis=1, method="exact").pvalue <= 0.05
    assert ((shift.low > 0) | (shift.high < 0)).tolist() == expected.tolist()


@pytest.mark.parametrize("count", [3, 5, 100, 450])
def test_intervals_cover_the_truth(count):
    noise = np.random.default_rng(1).normal(0, 1, (2, 400, count))
    for shift in (paired_shift(noise[0] + 3, 0.05), unpaired_shift(noise[0], noise[1] + 3, 0.05)):
        assert 0.92 <= np.mean((shift.low <= 3) & (shift.high >= 3)) <= 0.995
