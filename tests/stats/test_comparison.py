"""Verdicts on exact metrics, on values that are not positive, between runs, and on runs that were held up."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

from perfx.core.dimension import STANDARD_METRICS, Dimension
from perfx.core.records import BusyCores, Details, Run, Sample, Summary
from perfx.core.run_table import RunTable
from perfx.stats.comparison import SPOILT, WAITS_TAKEN_OFF, Pairs, compare_runs
from perfx.stats.diagnosis import with_findings
from perfx.stats.log_samples import Side
from perfx.stats.run_spread import DEFAULT_RUN_SPREAD, learnt_spread

pytestmark = pytest.mark.usefixtures("sees_disturbance")

TIME, SIZE = STANDARD_METRICS["time"], STANDARD_METRICS["binary_size"]
ALLOCATIONS, SCORE = Dimension("allocs_per_op", "metric"), Dimension("score", "metric")
NOISE = np.array([1, 1.002, 0.998, 1.001, 0.999, 1.003, 1.0005, 0.9985])


def run_of(values, metric=TIME, batch="", executions=None, **others):
    samples = [
        Sample(
            {metric.name: float(value)} | {name: float(each[i]) for name, each in others.items()},
            round=i,
            execution=int(executions[i]) if executions is not None else 0,
        )
        for i, value in enumerate(values)
    ]
    return Run(samples=samples, environment={"host": "a", "cores": 2}, details=Details(batch))


def compared(old, new, metric=TIME, better="lower", batch=""):
    return compare_runs(run_of(old, metric, batch), run_of(new, metric, batch), metric, better)


def test_a_size_needs_one_sample():
    grown = compared([1000], [1020], SIZE)
    assert (grown.verdict, grown.exact, grown.caveats) == ("slower", True, ())
    assert grown.low == grown.ratio == grown.high == 1.02
    assert compared([1000], [1001], SIZE).verdict == "same"


def test_anything_untimed_that_never_varies_is_exact():
    assert compared([0.91] * 3, [0.89] * 3, SCORE, "higher").verdict == "slower"
    assert compared([0.91], [0.89], SCORE, "higher").verdict == "unclear"


@pytest.mark.parametrize(
    "metric",
    [TIME, STANDARD_METRICS["max_rss"], Dimension("latency_ms", "metric"), Dimension("fps", "metric")],
)
def test_one_timing_or_peak_is_not_exact(metric):
    result = compared([10], [100], metric)
    assert (result.verdict, result.exact, result.low, result.ratio) == ("unclear", False, None, 10)


@pytest.mark.parametrize("batch", ["", "one"])
def test_a_coarse_clock_is_not_exact(batch):
    assert compared([0.01] * 10, [0.02] * 10, batch=batch).verdict == "unclear"
    assert compared([0.03] * 10, [0.03] * 10, batch=batch).verdict == "unclear"
    assert compared([0.01] * 10, [0.09] * 10, batch=batch).verdict == "slower"


def test_a_change_from_or_to_zero_has_a_verdict():
    risen = compared([0] * 5, [12] * 5, ALLOCATIONS)
    assert (risen.verdict, risen.ratio, risen.low, risen.worsening("lower")) == (
        "slower",
        None,
        None,
        math.inf,
    )
    fallen = compared([12] * 5, [0] * 5, ALLOCATIONS)
    assert (fallen.verdict, fallen.ratio, fallen.worsening("higher")) == ("faster", 0, math.inf)
    assert compared([0], [0], ALLOCATIONS).verdict == "same"
    assert compared([0] * 8, NOISE).verdict == "slower"


@pytest.mark.parametrize("batch", ["", "one"])
def test_negative_values_keep_their_direction(batch):
    risen = compared(-10 * NOISE, -5 * NOISE[::-1], SCORE, "higher", batch)
    assert risen.verdict == "faster" and risen.low < 1.5 < risen.high
    assert risen.worsening("higher") == pytest.approx(-0.5, abs=0.01)
    assert compared(NOISE, -NOISE, SCORE, "higher", batch).verdict == "slower"
    assert compared(NOISE - 1, NOISE[::-1] - 1, SCORE, "higher", batch).verdict == "unclear"


@pytest.mark.parametrize("batch", ["", "one"])
def test_values_that_are_never_negative_fall_by_no_more_than_all(batch):
    fallen = compared(0.05 * NOISE**20, [0, 0.001, 0, 0.002, 0.001, 0, 0.001, 0.003], batch=batch)
    assert fallen.verdict == "faster" and fallen.low == 0 and fallen.ratio < fallen.high


def test_a_summary_of_negative_values_is_compared():
    old, new = (Run(summaries={"score": Summary(n=10, mean=mean, stdev=0.1)}) for mean in (-10, -20))
    assert compare_runs(old, new, SCORE, "higher").verdict == "slower"


@pytest.mark.parametrize("batch", ["", "one"])
def test_the_ratio_is_that_of_the_values_beside_it(batch):
    random = np.random.default_rng(0)
    for _ in range(100):
        drift = random.lognormal(0, 0.2, random.integers(1, 20))
        old, new = drift * random.lognormal(0, 0.03, (2, len(drift)))
        result = compared(old, new, batch=batch)
        assert result.candidate_value / result.baseline_value == pytest.approx(result.ratio)
        assert result.baseline_value == pytest.approx(np.median(old))
        assert result.low is None or result.low <= result.ratio <= result.high


def forked(random, forks, spread, level=1.0):
    values = np.repeat(random.lognormal(0, spread, forks), 20) * random.lognormal(0, 0.003, 20 * forks)
    return run_of(level * values, executions=np.repeat(np.arange(forks) + 1, 20))


@pytest.mark.parametrize(("forks", "spread"), [(3, 0.05), (5, 0.05), (2, 0.03), (1, 0.02)])
def test_the_samples_of_one_process_count_once(forks, spread):
    random = np.random.default_rng(1)

    def verdicts(level):
        sides = ((forked(random, forks, spread), forked(random, forks, spread, level)) for _ in range(300))
        return np.array([compare_runs(*pair).verdict for pair in sides])

    assert np.isin(verdicts(1), ["faster", "slower"]).mean() <= 0.05
    assert (verdicts(1.5) == "slower").mean() >= 0.95


def test_runs_that_were_not_interleaved_may_differ_as_runs_do():
    apart = compared(NOISE, NOISE * 1.03)
    assert (apart.verdict, apart.needs) == ("unclear", None)
    assert compared(NOISE, NOISE * 1.03, batch="one").verdict == "slower"
    assert compared(NOISE, NOISE * 1.06).verdict == "slower"


def test_many_points_do_not_average_out_the_state_of_the_machine():
    runs = RunTable.of([run_of(NOISE), run_of(NOISE * 1.02)])
    pairs = Pairs(Side(runs, np.zeros(100, int)), Side(runs, np.ones(100, int)), TIME)
    mean = pairs.geometric_mean("lower", 0.01)
    assert (mean.verdict, mean.ratio) == ("unclear", pytest.approx(1.02))


@pytest.mark.parametrize("spread", [0.003, 0.015, 0.06])
def test_the_spread_between_runs_is_learnt(spread):
    random, alarms = np.random.default_rng(3), []
    for _ in range(15):
        history = []
        for number in range(25):
            new = run_of(NOISE * random.lognormal(0, spread), batch=str(number))
            details = replace(new.details, run_spread=learnt_spread(history))
            history.append(replace(new, version="v", started=float(number), details=details))
            if number >= 5:
                alarms.append(compare_runs(*history[-2:]).verdict in ("faster", "slower"))
    assert np.mean(alarms) <= (0.05 if spread <= DEFAULT_RUN_SPREAD else 0.1)
    assert learnt_spread(history) == pytest.approx(max(spread, 0.006), rel=0.4)


def test_an_edit_teaches_nothing_about_noise():
    assert (
        learnt_spread([replace(run_of(NOISE), version="a"), replace(run_of(NOISE * 2), version="b")]) is None
    )


WAITS = np.array([0.2, 0.9, 0.5, 1.1, 0.3, 0.7, 1.0, 0.4])
NO_WAITS = np.zeros(8)


def test_waits_for_a_core_are_taken_off():
    quiet, loaded = run_of(NOISE, cpu_wait=NO_WAITS), with_findings(run_of(NOISE + WAITS, cpu_wait=WAITS))
    result = compare_runs(quiet, loaded)
    assert loaded.disturbed and not with_findings(quiet).disturbed
    assert (result.verdict, result.ratio) == (
        "unclear",
        pytest.approx(1),
    ) and WAITS_TAKEN_OFF in result.caveats
    assert compare_runs(quiet, with_findings(run_of(2 * NOISE + WAITS, cpu_wait=WAITS))).verdict == "slower"


def test_a_program_that_absorbs_its_waits_is_not_flattered():
    """It runs until a deadline, so it would be no faster on a quiet machine."""
    working = run_of(1.5 * NOISE + WAITS[::-1], batch="one", cpu_wait=WAITS[::-1])
    result = compare_runs(working, run_of(1.6 * NOISE, batch="one", cpu_wait=WAITS))
    assert result.verdict != "faster" and result.low < 1.6 / 1.5 < result.high


def test_a_program_whose_waits_are_unknown_is_not_called_slower_for_them():
    single = run_of(NOISE + WAITS, batch="one", cpu_wait=WAITS)
    assert compare_runs(single, run_of(NOISE + WAITS, batch="one")).verdict == "unclear"
    assert compare_runs(single, run_of(3 * NOISE + WAITS, batch="one")).verdict == "slower"


def test_a_run_held_up_by_an_unknown_amount_has_no_interval():
    def threaded(times, others):
        run = run_of(times, user_time=1.9 * NOISE, system_time=NO_WAITS)
        return with_findings(replace(run, details=Details(busy_cores=BusyCores(others))))

    quiet, loaded = threaded(NOISE, 0.02), threaded(2 * NOISE, 1.0)
    result = compare_runs(quiet, loaded)
    assert (quiet.disturbed, loaded.disturbed) == (False, True)
    assert (result.verdict, result.low, result.needs) == ("unclear", None, None) and SPOILT in result.caveats


def test_a_ratio_does_not_depend_on_how_many_others_are_compared():
    random = np.random.default_rng(0)
    drifts = np.exp(random.normal(0, 0.05, (40, 20)))
    runs = [
        run_of(drift * np.exp(random.normal(0, 0.02, 20)), batch="one") for drift in drifts for _ in range(2)
    ]
    table, rows = RunTable.of(runs), np.arange(0, len(runs), 2)
    pairs = Pairs(Side(table, rows), Side(table, rows + 1), TIME)
    together = [comparison.ratio for comparison in pairs.comparisons("lower", 0.01)]
    assert together == pairs.each_alone().estimate.tolist()
