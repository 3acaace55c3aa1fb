"""The stopping rule and the verdict together, on simulated 50 ms commands."""

import numpy as np
import pytest

from perfx.stats.comparison import ALPHA, TOLERANCE, verdict_of
from perfx.stats.intervals import paired_shift
from perfx.stats.stopping import Rule, Series, next_rounds, shortfall

SLOTS = 600
NOISES = {
    "quiet": lambda random: random.normal(0, 0.01, SLOTS),
    "skewed": lambda random: random.exponential(0.04, SLOTS),
    "drift": lambda random: (
        random.normal(0, 0.015, SLOTS) + 0.2 * np.sin(np.arange(SLOTS) / 15 + random.uniform(0, 7))
    ),
    "outliers": lambda random: random.normal(0, 0.02, SLOTS) + (random.random(SLOTS) < 0.1) * 0.8,
}


def sampled(random, noise, seconds, rule=None):
    rule = rule or Rule.of(len(seconds), None, None, None, None)
    factors = iter(np.exp(noise(random)).tolist())
    times, number = [{} for _ in seconds], 0
    while any(more := next_rounds(rule, batch := [Series(t, len(t), sum(t.values())) for t in times])):
        for step in range(max(more)):
            for point in random.permutation(len(seconds)):
                if more[point] > step:
                    times[point][number] = seconds[point] * next(factors)
            number += 1
    return batch


def verdicts(noise, change, trials):
    random = np.random.default_rng(2)
    for _ in range(trials):
        a, b = (np.log([*series.times.values()]) for series in sampled(random, noise, [0.05, 0.05 * change]))
        ratio, low, high = np.exp(paired_shift((b - a)[None], ALPHA))[:, 0]
        yield verdict_of(ratio, low, high, "lower", TOLERANCE)


@pytest.mark.parametrize("kind", NOISES)
def test_a_command_against_itself_raises_few_alarms(kind):
    assert np.mean([v in ("faster", "slower") for v in verdicts(NOISES[kind], 1, 600)]) <= 0.05


@pytest.mark.parametrize("kind", NOISES)
def test_a_change_of_three_percent_is_found(kind):
    assert np.mean([v == "slower" for v in verdicts(NOISES[kind], 1.03, 150)]) >= 0.9


def test_noise_is_sampled_up_to_the_cap_and_then_reported():
    batch = sampled(np.random.default_rng(0), lambda random: random.normal(0, 0.3, SLOTS), [0.05])
    assert 2.5 < batch[0].seconds < 3.5 and shortfall(Rule(), batch)[0] > 0.015


def test_a_slow_precise_point_does_not_wait_for_a_fast_one():
    slow, fast = sampled(np.random.default_rng(0), NOISES["quiet"], [1, 0.001])
    assert slow.samples == 10 and fast.samples >= 100
