import numpy as np
import pytest


def test_what_differs_among_rare_values_is_not_laid_on_another_flag(perfx):
    perfx("samples")
    chosen = ["compress", "--where", "threads == 2", "--json"]
    times = {row["flags"]: np.log(row["time"]) for row in perfx("table", *chosen).json}
    unrolling = np.var([times["-O3"], times["-O3 -funroll-loops"]]) * 2 / (np.var(list(times.values())) * 6)
    totals = {effect["name"]: effect["total"] for effect in perfx("explain", *chosen).json["effects"]}
    assert totals["-funroll-loops"] == pytest.approx(unrolling, abs=0.001)
    assert totals["-O"] > 0.9
