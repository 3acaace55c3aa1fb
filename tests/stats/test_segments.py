import numpy as np
import pytest

from perfx.stats import measurements
from perfx.stats.measurements import Segments


@pytest.mark.parametrize("seed", range(5))
def test_each_segment_has_its_own_figures_whatever_batch_it_falls_in(seed, monkeypatch):
    monkeypatch.setattr(measurements, "_SEGMENTS_AT_ONCE", 7)
    monkeypatch.setattr(measurements, "_VALUES_AT_ONCE", 12)
    random = np.random.default_rng(seed)
    counts = np.r_[np.full(30, 4), np.zeros(14, int), random.integers(0, 6, 17)]
    values = random.uniform(1, 2, counts.sum())
    values[random.integers(0, len(values), 4)] = np.nan
    known = [part[~np.isnan(part)] for part in np.split(values, np.cumsum(counts)[:-1])]
    segments = Segments(values, counts)
    assert segments.size().tolist() == list(map(len, known))
    medians = [np.median(part) if len(part) else np.nan for part in known]
    np.testing.assert_allclose(segments.centre("median"), medians)
    spreads = [part.std(ddof=1) / part.mean() if len(part) > 1 else np.nan for part in known]
    np.testing.assert_allclose(segments.spread("mean"), spreads)
