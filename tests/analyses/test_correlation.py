from itertools import permutations

import numpy as np
import pytest
from scipy.stats import spearmanr

from perfx.analyses.counters.correlation import correlate
from perfx.core.dimension import Dimension
from perfx.core.experiment import View
from perfx.tables.scope import scope_of
from perfx.tables.sheet import make_sheet
from tests.builders import run, table


def ranked(times, **counters):
    runs = [
        run([float(time)], metrics={name: float(values[i]) for name, values in counters.items()}, n=i)
        for i, time in enumerate(times)
    ]
    made = table(runs, dimensions=[Dimension(name, "counter") for name in counters])
    return correlate(scope_of(make_sheet(made, View())))


def test_coefficients_and_p_values_are_those_of_trying_every_order():
    times, counters = [1, 2, 2, 4, 5], {"weak": [3, 1, 4, 1, 5], "strong": [9, 7, 8, 2, 1]}
    found = ranked(times, **counters, constant=[1] * 5)
    largest = [max(abs(spearmanr(c, t)[0]) for c in counters.values()) for t in permutations(times)]
    assert list(found.by_counter) == ["strong", "weak"]
    assert (found.dropped, found.exact, found.shuffles) == ({"constant": "constant"}, True, 120)
    assert found.by_chance == pytest.approx(np.median(largest))
    for name, [one] in found.by_counter.items():
        assert one.rho == pytest.approx(spearmanr(counters[name], times)[0])
        assert one.p == pytest.approx(np.mean(np.array(largest) >= abs(one.rho) - 1e-9))


def test_a_true_counter_stands_out_of_ten_rows_and_random_ones_do_not():
    random = np.random.default_rng(1)
    noise = {f"noise{i}": random.random(10) for i in range(20)}
    found = ranked(range(1, 11), misses=np.arange(10) ** 2, **noise)
    assert not found.exact
    assert [name for name, [one] in found.by_counter.items() if one.p <= 0.05] == ["misses"]
    assert found.by_counter["misses"][0].p > 0
    assert found.follows == {"misses": "n"}


def test_six_rows_give_a_ranking_and_no_model(perfx):
    perfx("samples")
    found = perfx("model", "ftla-mira", "--target", "power_sys_per_node", "--json").json
    assert (found["formula"], found["confident"], found["exact"]) == (None, False, True)
    first = found["correlations"][0]
    assert (first["counter"], first["target"]) == ("papi_fml_ins", "power_sys_per_node")
    assert {"time", "power_mem_per_node"} < {one["target"] for one in found["correlations"]}
    text = perfx("model", "ftla-mira").out
    assert "None here is beyond chance" in text
    assert "† marks 15 counters in the same order as processors" in text
    for refused in (("--save", "x"), ("--what-if", "papi_l1_dcm=-20%"), ("--where", "processors < 2000")):
        assert "Too few rows" in perfx("model", "ftla-mira", *refused, status=2).err
