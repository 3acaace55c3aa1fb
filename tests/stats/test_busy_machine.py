"""Stopping, diagnosis and the verdict together, on simulated 50 ms commands beside busy neighbours."""

import numpy as np
import pytest
from msgspec.structs import replace

from perfx.core.records import Details, Run, Sample
from perfx.stats.comparison import compare_runs
from perfx.stats.diagnosis import with_findings
from perfx.stats.run_spread import learnt_spread
from perfx.stats.stopping import Rule, Series, next_rounds

pytestmark = pytest.mark.usefixtures("sees_disturbance")


def working(seconds):
    """Each program turns noise and a wait per second of work into its wall time and its whole wait."""
    return lambda noise, waiting: (seconds * noise * (1 + waiting), seconds * noise * waiting)


def sleeping(noise, waiting):
    return 0.03 + 0.025 * noise * (1 + waiting), 0.025 * noise * waiting


def spinning(noise, waiting):
    return 0.055 * noise, 0.055 * waiting / (1 + waiting)


def overlapping_a_disk(noise, waiting):
    return max(0.055 * noise, 0.03 * (1 + waiting)), 0.03 * waiting


def threaded(noise, waiting):
    return 0.055 * noise * (1 + waiting / 2), None


def measured(random, programs, loaded=lambda _: True, pairs=(), batch="batch"):
    rule = Rule.of(len(programs), None, None, None, None)
    times, waits, number = [{} for _ in programs], [{} for _ in programs], 0

    def series():
        return [Series(t, len(t), sum(t.values()), w) for t, w in zip(times, waits, strict=True)]

    while any(more := next_rounds(rule, series(), pairs)):
        for step in range(max(more)):
            for point in np.flatnonzero(np.array(more) > step):
                busy = loaded(number)
                noise, waiting = random.lognormal(0, 0.013 if busy else 0.005), busy * random.gamma(3, 0.2)
                times[point][number], wait = programs[point](noise, waiting)
                if wait is not None:
                    waits[point][number] = wait
            number += 1
    samples = [
        [Sample({"time": t[r]} | ({"cpu_wait": w[r]} if w else {}), round=r) for r in t]
        for t, w in zip(times, waits, strict=True)
    ]
    return [with_findings(Run(samples=each, version="v", details=Details(batch))) for each in samples]


def verdicts(candidate, trials):
    random = np.random.default_rng(5)
    return np.array(
        [compare_runs(*measured(random, [working(0.05), candidate])).verdict for _ in range(trials)]
    )


def test_a_change_of_three_percent_is_found_with_few_false_alarms():
    assert (verdicts(working(0.0515), 150) == "slower").mean() >= 0.9
    assert np.isin(verdicts(working(0.05), 400), ["faster", "slower"]).mean() <= 0.05


@pytest.mark.parametrize("program", [sleeping, spinning, overlapping_a_disk, threaded])
def test_a_slower_program_is_not_flattered_by_the_load(program):
    assert (verdicts(program, 100) == "faster").mean() <= 0.02


@pytest.mark.parametrize("loaded_share", [0, 0.5])
def test_an_unchanged_program_is_seldom_called_changed_by_its_rerun(loaded_share):
    random, alarms = np.random.default_rng(6), []
    for _ in range(20):
        history = []
        for number in range(11):
            busy = random.random() < loaded_share
            # Runs differ by 1%, and neighbours also cost up to 10% through the caches.
            seconds = 0.05 * random.lognormal(0, 0.01) * (1 + busy * random.uniform(0, 0.1))
            [run] = measured(random, [working(seconds)], lambda _, busy=busy: busy, batch=str(number))
            assert run.disturbed == busy
            details = replace(run.details, run_spread=learnt_spread(history))
            history.append(replace(run, started=float(number), details=details))
            if number:
                alarms.append(compare_runs(*history[-2:]).verdict in ("faster", "slower"))
    assert np.mean(alarms) <= 0.05


def test_samples_that_a_passing_load_held_up_are_outnumbered():
    def steadily_held_up(noise, waiting):
        return working(0.05)(noise, float(waiting > 0))

    [run] = measured(np.random.default_rng(7), [steadily_held_up], loaded=lambda number: number < 12)
    assert not run.disturbed and np.median(run.values("time")) == pytest.approx(0.05, rel=0.02)


def test_only_the_pairs_in_doubt_go_on():
    def erratic(noise, waiting):
        return 0.02 * noise**20, 0

    programs = [working(0.02), working(0.02), erratic, erratic, working(0.04), working(0.02)]
    runs = measured(np.random.default_rng(8), programs, lambda _: False, [(0, 1), (2, 3), (4, 5)])
    counts = [len(run.samples) for run in runs]
    assert counts[:2] == counts[4:] == [10, 10] and counts[2] == counts[3] > 40


@pytest.mark.parametrize(
    ("shape", "extra"),
    [("warm-up", [0.03] + [0] * 29), ("modes", [0, 0, 0.03] * 10)],
    ids=["first", "bursts"],
)
def test_waits_for_a_core_are_not_put_down_to_the_program(shape, extra):
    def findings(*, waited):
        times = 0.01 * np.random.default_rng(0).normal(1, 0.002, 30) + extra
        pairs = zip(times.tolist(), extra, strict=True)
        samples = [Sample({"time": time, "cpu_wait": more if waited else 0}) for time, more in pairs]
        return [finding.kind for finding in with_findings(Run(samples=samples)).details.findings]

    assert findings(waited=False) == [shape]
    assert findings(waited=True) == ["outliers"]
