import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.histories import KINDS, made_up, mistakes, planted, real
from perfx.stats.steps import find_steps
from perfx.stats.steps_noise import Series


def found_in(values, errors=None):
    [findings] = find_steps([Series(values, errors)])
    return findings


def places(values, errors=None):
    return [step.place for step in found_in(np.log(values), errors).steps]


def noisy(levels, seed=0, deviation=0.01):
    return np.array(levels, float) * np.exp(np.random.default_rng(seed).normal(0, deviation, len(levels)))


def test_a_step_has_its_place_and_an_interval_around_its_size():
    [step] = found_in(np.log(noisy([1] * 30 + [1.1] * 20))).steps
    assert step.place == 30
    assert abs(step.shift - np.log(1.1)) < step.reach < 0.015


@pytest.mark.parametrize(
    "kind", ["normal", "heavy tails", "outliers", "wandering", "slow drift", "ties", "exact", "12 versions"]
)
def test_noise_of_many_kinds_costs_few_mistakes(kind):
    random = np.random.default_rng(7)
    histories = [made_up(kind, random) for _ in range(60)]
    assert sum(sum(mistakes(history.places, places(history.values))) for history in histories) <= 6


@pytest.mark.parametrize("costs_at_once", [2**14, 2**21])
def test_histories_of_any_length_and_noise_have_the_same_steps_together_as_alone(monkeypatch, costs_at_once):
    monkeypatch.setattr("perfx.stats.steps_levels._COSTS_AT_ONCE", costs_at_once)
    random = np.random.default_rng(2)
    histories = [np.log(made_up(kind, random).values[: random.integers(201)]) for kind in KINDS * 6]
    alone = [found_in(values) for values in histories]
    assert sum(len(findings.steps) for findings in alone) > 30
    assert find_steps([Series(values) for values in histories]) == alone


def test_a_streak_is_a_step_only_where_slow_results_are_rare():
    levels = np.where(np.random.default_rng(1).random(200) < 0.35, 1.3, 1.0)
    levels[100:107] = 1.3
    assert places(noisy(levels)) == []
    assert places(noisy([1] * 100 + [1.3] * 7 + [1] * 93)) == [100, 107]


def test_a_steady_slope_is_no_step():
    assert places(noisy(np.linspace(1, 1.3, 200))) == []


def test_an_exact_metric_shows_every_change_and_a_flickering_clock_none():
    assert places([5000.0] * 9 + [5001.0] + [5016.0] * 5) == [9, 10]
    assert places([12.0] * 20 + [13.0] + [12.0] * 9 + [13.0] + [12.0] * 20) == []


def test_the_newest_version_is_a_step_only_if_nothing_strayed_as_far_before():
    assert places(noisy([1] * 60 + [1.3])) == [60]
    spiky = found_in(np.log(noisy([1] * 20 + [1.3] + [1] * 39 + [1.3])))
    assert (spiky.steps, spiky.suspect) == ([], 0)
    doubtful = found_in(np.log(noisy([1] * 20 + [1.2] + [1] * 39 + [1.3])))
    assert doubtful.steps == []
    assert doubtful.suspect == pytest.approx(np.log(1.3), abs=0.03)


def test_two_versions_are_enough_with_samples_and_too_few_without():
    values = np.log([1.0, 1.1])
    assert [step.place for step in found_in(values, np.full(2, 0.005)).steps] == [1]
    assert found_in(values, np.full(2, 0.05)).steps == []
    assert found_in(values).deviation is None


@given(st.lists(st.sampled_from([0.0, 1e-12, 0.5, 1.0]) | st.floats(-700, 700), max_size=60), st.booleans())
def test_any_values_give_ordered_steps_that_are_clear_of_zero(values, sampled):
    steps = found_in(np.array(values), np.full(len(values), 0.01) if sampled else None).steps
    assert [step.place for step in steps] == sorted({step.place for step in steps})
    assert all(0 < step.place < len(values) and abs(step.shift) > step.reach for step in steps)


def test_the_planted_file_costs_at_most_ten_errors(corpus):
    histories = planted(corpus / "more" / "histories")
    assert sum(sum(mistakes(history.places, places(history.values))) for history in histories) <= 10


def test_real_series_have_the_steps_that_their_projects_report(corpus):
    for history in real(corpus / "more" / "histories").values():
        assert mistakes(history.places, places(history.values))[0] == 0


@pytest.mark.parametrize("deviation", [0.0005, 0.002])
def test_a_far_value_does_not_make_another_far_level_pass_for_outliers(deviation):
    values = noisy([16] * 6 + [20.5] * 12 + [14.3] * 3, deviation=deviation)
    steps = found_in(np.log(values), np.full(len(values), deviation)).steps
    assert [step.place for step in steps] == [6, 18]
    assert np.exp([step.shift for step in steps]) == pytest.approx([20.5 / 16, 14.3 / 20.5], rel=0.01)
