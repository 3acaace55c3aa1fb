import numpy as np
import pytest

from perfx.core.records import BusyCores, Details, Precision, Run, Sample
from perfx.stats.diagnosis import diagnose, peaks


def kinds(times, hertz=(), **details):
    samples = [Sample({"time": t} | ({"cpu_freq": hertz[i]} if hertz else {})) for i, t in enumerate(times)]
    return [finding.kind for finding in diagnose(Run(samples=samples, details=Details(**details)))]


def steady(count=40, seed=0, noise=0.01):
    return np.random.default_rng(seed).lognormal(0, noise, count)


@pytest.mark.parametrize("count", [1, 5, 10, 40, 1000])
def test_plain_noise_is_seldom_diagnosed(count):
    assert sum(bool(kinds(steady(count, seed, 0.03))) for seed in range(50)) <= 3
    assert kinds([1.0] * count) == kinds([0.0] * count) == []


def test_each_fault_is_told_from_the_others():
    place = np.arange(40)
    assert kinds(steady() * np.where(place == 0, 3, 1)) == ["warm-up"]
    assert kinds(steady() * (1 + 0.5 * np.exp(-place / 6))) == ["warm-up"]
    assert kinds(steady() * np.where(place % 17 == 16, 2, 1)) == ["outliers"]
    assert kinds(steady() * np.where(place % 3 == 1, 1.4, 1)) == ["modes"]
    assert kinds(steady(), hertz=[3e9, 2e9] * 20) == ["frequency"]
    assert kinds(steady(), busy_cores=BusyCores(others=0.9)) == ["busy"]
    assert kinds(steady(), precision=Precision(0.015, 0.04)) == ["precision"]


def test_the_expected_value_is_the_highest_peak():
    (first, share), (second, _) = peaks(steady(90) * np.where(np.arange(90) % 3, 2, 1))
    assert (first, share, second) == pytest.approx((2, 2 / 3, 1), rel=0.02)
