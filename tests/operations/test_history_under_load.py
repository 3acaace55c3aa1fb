"""A history, the table and `compare` read disturbed runs alike."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.operations.test_history import gate, indices, keep, measured, series


def held_up(runs, *, waits_known=True, samples=10):
    """The same runs on a machine where each sample waited about twice as long as it worked."""
    random, changed = np.random.default_rng(0), []
    for run in runs:
        slowed = []
        for sample in run.samples[:samples]:
            wait = random.uniform(1.8, 2.2)
            known = {"cpu_wait": wait} if waits_known else {}
            slowed.append(replace(sample, metrics={"time": sample.metrics["time"] + wait, **known}))
        changed.append(replace(run, samples=slowed, disturbed=True))
    return changed


def test_waits_for_a_core_are_no_step(perfx, store):
    keep(store, measured([1] * 12, batch="a") + held_up(measured([1] * 8, first=12, batch="b", seed=1)))
    [one] = series(perfx)
    assert indices(one) == [] and one["less_waits"]
    assert [version["value"] for version in one["versions"]] == pytest.approx([1] * 20, rel=0.02)
    gate(perfx, status=0)
    assert "waits for a core taken off" in perfx("plot", "demo", "history", "--width", 200).out


def test_a_real_step_under_load_has_its_own_size(perfx, store):
    keep(store, measured([1] * 12, batch="a") + held_up(measured([1.2] * 8, first=12, batch="b", seed=1)))
    [step] = series(perfx)[0]["steps"]
    assert (step["index"], step["ratio"]) == (12, pytest.approx(1.2, rel=0.02))


def test_a_step_that_an_unknown_load_may_explain_says_so_until_it_is_measured_again(perfx, store):
    loaded = held_up(measured([1] * 8, first=12, batch="b", seed=1), waits_known=False)
    keep(store, measured([1] * 12, batch="a") + loaded)
    [step] = series(perfx)[0]["steps"]
    assert step["caveat"] == "other programs held it up"
    keep(store, measured([1] * 8, first=12, batch="c", seed=2))
    [one] = series(perfx)
    assert indices(one) == [] and not one["less_waits"]
    assert [version["value"] for version in one["versions"]] == pytest.approx([1] * 20, rel=0.02)


def test_waits_stay_in_beside_a_run_whose_own_cannot_be_taken_off(perfx, store):
    too_few_samples = held_up(measured([1], first=1, batch="b"), samples=3)
    keep(store, held_up(measured([1], batch="a")) + too_few_samples)
    [comparison] = perfx("compare", "demo", "--json").json["comparisons"]
    assert (comparison["verdict"], comparison["low"]) == ("unclear", None)
    assert comparison["ratio"] == pytest.approx(1, rel=0.1)
    [row] = perfx("table", "demo", "--json").json
    assert row["change"] == pytest.approx(comparison["ratio"] - 1)
