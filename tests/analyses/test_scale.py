from itertools import product
from math import log2

import numpy as np
import pytest

from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.operations.scale import scale
from perfx.render.terminal import terminal_text
from tests.analyses.making import selection
from tests.builders import run

POWERS = [2**i for i in range(7)]


def series(runs, axes="p", *, dimensions=(), **options):
    return scale(None, selection(runs, dimensions=dimensions), list(axes), **options).data["series"]


def test_amdahls_law_is_recovered_with_its_serial_fraction():
    (found,) = series([run([10 * (0.1 + 0.9 / p)], p=p) for p in POWERS], predict=["256"])
    assert found["laws"][0]["name"] == "Amdahl's law"
    assert found["laws"][0]["serial_fraction"] == pytest.approx(0.1)
    assert [row["serial_fraction"] for row in found["rows"]] == [None, *[pytest.approx(0.1)] * 6]
    assert found["prediction"] == pytest.approx(1 + 9 / 256)
    assert found["stops_paying"] == {"x": 16, "measured": True}


def test_a_recovery_from_a_dip_does_not_pay():
    for counts in ((1, 2, 3, 4), (1, 2, 4, 8)):
        runs = [run([1 / gain], p=p) for p, gain in zip(counts, (1, 1.08, 0.8, 0.96), strict=True)]
        assert series(runs)[0]["stops_paying"] == {"x": 1, "measured": True}


def test_a_law_s_serial_fraction_is_shown_against_the_first_row():
    answer = scale(
        None, selection([run([0.2 + 0.8 * 512 / p], p=p) for p in (512, 1024, 2048, 4096, 8192)]), ["p"]
    )
    assert "serial fraction 20%, speedup limit 5, against p=512" in terminal_text(answer)


def test_the_universal_law_finds_the_peak_through_noise():
    random = np.random.default_rng(1)
    cost = {p: (1 + 0.03 * (p - 1) + 0.001 * p * (p - 1)) / p for p in (*POWERS, 128)}
    (found,) = series([run((time * random.normal(1, 0.02, 5)).tolist(), p=p) for p, time in cost.items()])
    assert found["laws"][0]["name"] == "universal scalability law"
    assert found["laws"][0]["fastest_at"] == pytest.approx(31, rel=0.1)


@pytest.mark.parametrize(
    ("axes", "function", "formula"),
    [
        ("p", lambda p: 3 + 2 * p * log2(p), "3 + 2 * p * log2(p)"),
        ("p", lambda p: 7, "7"),
        ("p", lambda p: 5 + 3 * p + p**2 / 4, "5 + 3 * p + 0.25 * p^2"),
        ("pn", lambda p, n: 1 + 4 * n**2 / p + 2 * log2(p), "1 + 2 * log2(p) + 4 / p * n^2"),
        ("pnk", lambda p, n, k: 2 + p**0.5 * n + 3 * k**2, "2 + 1 * p^(1/2) * n + 3 * k^2"),
    ],
)
def test_normal_forms_are_recovered(axes, function, formula):
    levels = POWERS if len(axes) == 1 else POWERS[1:6]
    points = [dict(zip(axes, point, strict=True)) for point in product(levels, repeat=len(axes))]
    assert series([run([function(**point)], **point) for point in points], axes)[0]["model"] == formula


def test_intervals_hold_new_measurements():
    random, held = np.random.default_rng(2), 0
    for power in random.choice([0.5, 1, 1.5, 2], 40):
        *seen, unseen = ((5 + p**power) * random.normal(1, 0.03) for p in POWERS[1:])
        runs = [run([time], p=p) for p, time in zip(POWERS[1:], seen, strict=False)]
        (prediction,) = series(runs, predict=["64"])[0]["predictions"]
        held += prediction["low"] <= unseen <= prediction["high"] < prediction["low"] * 4
    assert held >= 35


def test_weak_scaling_and_throughput():
    (weak,) = series([run([10 + log2(p)], p=p, size=100 * p) for p in POWERS], weak=True)
    assert (weak["rows"][2]["efficiency"], weak["rows"][2]["speedup"]) == pytest.approx((10 / 12, 40 / 12))
    runs = [run([1], metrics={"rate": 100 / (0.2 + 0.8 / p)}, p=p) for p in POWERS]
    higher = [Dimension("rate", "metric", better="higher")]
    (found,) = series(runs, dimensions=higher, metric="rate", predict=["128"])
    assert found["rows"][1]["speedup"] == pytest.approx(1 / 0.6)
    assert found["prediction"] == pytest.approx(100 / (0.2 + 0.8 / 128))


def test_series_split_by_environment_and_free_parameters_only():
    runs = [
        run([64 / p], host, p=p, threads=threads, ranks=p // threads)
        for host, threads, p in product("ab", [1, 2], POWERS[1:])
    ]
    found = series([*runs, run([1e-9], status="failed", p=512, threads=1, ranks=512)])
    assert [(s["host"], s["parameters"], len(s["rows"])) for s in found] == [
        (host, {"threads": threads}, 6) for host in "ab" for threads in (1, 2)
    ]


def test_energy_is_power_times_time():
    (found,) = series([run([8 / p], metrics={"power": 10.0 + 5 * p}, p=p) for p in (1, 2)])
    assert [(row["energy"], row["relative_energy"]) for row in found["rows"]] == [(120, 1), (80, 80 / 120)]


def test_too_few_or_lawless_points_get_no_model():
    for times, reason in ([4, 2, 1], "at least 4 values"), ([1, 90, 2, 70, 1, 80], "No law fits"):
        (found,) = series([run([time], p=2**i) for i, time in enumerate(times)], predict=["64"])
        assert (found["model"], found["prediction"]) == (None, None)
        assert reason in found["reason"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"axes": ["name"]}, "numeric"),
        ({"axes": ["fixed"]}, "nothing scales"),
        *(({"predict": [text]}, "Cannot") for text in ("0", "-4", "q=3", "many", "1e300", "")),
    ],
)
def test_bad_requests_are_explained(options, reason):
    with pytest.raises(PerfxError, match=reason):
        series([run([1 / p], p=p, name="x", fixed=1) for p in POWERS], **options)


def test_ftla_on_mira(perfx):
    perfx("samples")
    (whole,) = perfx("scale", "ftla-mira", "--x", "processors", "--json").json["series"]
    assert (round(whole["rows"][-1]["speedup"], 2), round(whole["rows"][-1]["efficiency"], 2)) == (6.19, 0.19)
    five = ("scale", "ftla-mira", "--where", "processors < 16384", "--predict", 16384)
    assert perfx(*five, "--json").json["series"][0]["prediction"] == pytest.approx(331.7, rel=0.05)
    assert "Amdahl's law" in perfx(*five).out


@pytest.mark.parametrize(
    ("file", "axes", "formula"),
    [
        ("new_input1.json", "x", "1.5 + 0.5 * x"),
        ("one_parameter_1.txt", "x", "0.2014 * x^2"),
        ("test1.jsonl", "x,y", "1 * x^2 + 1 * y"),
    ],
)
def test_extra_p_files(perfx, corpus, file, axes, formula):
    perfx("import", corpus / "extrap" / file, "-e", "given")
    assert perfx("scale", "given", "--x", axes, "--json").json["series"][0]["model"] == formula
