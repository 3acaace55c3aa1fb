import numpy as np
import pytest

from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.operations.model import TrainingOptions, model
from tests.analyses.making import keep, selection
from tests.builders import run

COUNTERS = ["instructions", "misses", "misses_again", "zero", *(f"idle{i}" for i in range(12))]
DIMENSIONS = [
    *(Dimension(name, "counter") for name in COUNTERS),
    Dimension("frequency", "parameter", "Hz"),
    Dimension("voltage", "metric", "V"),
]


def voltage(frequency):
    return 0.8 + frequency / 5e9


def true_power(frequency, per_cycle):
    return 1 + voltage(frequency) ** 2 * frequency * (2e-9 * per_cycle[0] + 3e-9 * per_cycle[1])


def workloads(count=12):
    return np.random.default_rng(1).uniform(0.1, 1, (count, 14))


def board(count=12, power=lambda workload, honest: honest, frequencies=(1e9, 1.5e9, 2e9)):
    random, runs = np.random.default_rng(2), []
    for number, per_cycle in enumerate(workloads(count)):
        for f in frequencies:
            first, second, *idle = (per_cycle * f).tolist()
            metrics = dict(zip(COUNTERS, [first, second, second * 64, 0, *idle], strict=True))
            watts = power(number, true_power(f, per_cycle) * random.normal(1, 0.005))
            runs.append(
                run(
                    [1],
                    metrics=metrics | {"voltage": voltage(f), "power": watts},
                    app=f"w{number}",
                    frequency=f,
                )
            )
    return runs


def modelled(runs, questions=(), **options):
    return model(
        None, selection(runs, dimensions=DIMENSIONS), TrainingOptions("power", **options), what_if=questions
    ).data


def test_the_true_counters_are_found_and_the_useless_dropped():
    data = modelled(board())
    assert set(data["terms"]) == {"instructions * voltage^2", "misses * voltage^2"}
    assert (data["hold_out"], data["confident"]) == ("app", True)
    assert data["error"] < 0.01 < 0.2 < data["baseline_error"]
    assert data["error"] == pytest.approx(
        np.mean([abs(r["predicted"] / r["actual"] - 1) for r in data["held_out"]])
    )
    assert data["dropped"] == {"zero": "constant", "time": "constant", "misses_again": "repeats misses"}


def test_a_formula_of_parameters_alone_does_not_call_its_mean_the_base():
    runs = [run([1 + a + 2 * b], a=a, b=b) for a in (2, 5, 9, 14) for b in (1, 3, 6, 10)]
    data = model(None, selection(runs), TrainingOptions("time", inputs=("a", "b"))).data
    assert data["error"] < 0.01 and data["parts"] == []


def test_the_parts_add_up_and_follow_the_true_costs():
    data = modelled(board())
    parts = {part["name"]: part["amount"] for part in data["parts"]}
    rates = np.array([voltage(f) ** 2 * f * w[:2] for w in workloads() for f in (1e9, 1.5e9, 2e9)])
    instructions, misses = (rates.mean(axis=0) - rates.min(axis=0)) * [2e-9, 3e-9]
    assert (parts["instructions"], parts["misses"]) == pytest.approx((instructions, misses), rel=0.03)
    assert sum(parts.values()) == pytest.approx(
        np.mean([row["actual"] for row in data["held_out"]]), rel=0.01
    )


def test_a_workload_far_outside_the_training_range_is_not_predicted_wildly():
    """Power saturates with every one of many counters, and one workload has a thousand times the counts."""
    activity = np.random.default_rng(4).uniform(0, 1, (30, 16))
    counts = activity * np.where(np.arange(30) == 0, 1000, 1)[:, None]
    runs = [
        run(
            [1],
            metrics={**dict(zip(COUNTERS, row, strict=True)), "power": f / 1e8 * (2 + np.sqrt(own).sum())},
            app=f"w{number}",
            frequency=f,
        )
        for number, (row, own) in enumerate(zip(counts.tolist(), activity, strict=True))
        for f in (1e9, 2e9)
    ]
    data = modelled(runs)
    assert max(row["predicted"] / row["actual"] for row in data["held_out"]) < 2
    assert len(data["parts"]) == 10 and sum(part["share"] for part in data["parts"]) == pytest.approx(1)


def test_a_held_out_workload_has_no_say_in_its_own_prediction():
    honest, spoiled = (modelled(board(power=lambda w, p, by=by: p * by if w == 0 else p)) for by in (1, 5))
    before, after = ([row["predicted"] for row in data["held_out"]] for data in (honest, spoiled))
    assert before[:3] == after[:3]
    assert before[3:] != after[3:]


def test_what_if_moves_voltage_and_rates_with_the_frequency_and_flags_extrapolation():
    slower, fewer, faster, idle = modelled(
        board(), ["frequency=1.2GHz", "misses=-20%", "frequency=4GHz", "idle0=-50%"]
    )["what_if"]
    assert slower["after"] == pytest.approx(np.mean([true_power(1.2e9, w) for w in workloads()]), rel=0.01)
    expected = np.mean([true_power(f, [w[0], w[1] * 0.8]) for w in workloads() for f in (1e9, 1.5e9, 2e9)])
    assert fewer["after"] == pytest.approx(expected, rel=0.01)
    assert (slower["extrapolates"], faster["extrapolates"]) == (False, True)
    assert (idle["change"], idle["unused"]) == (0, ["idle0"])


def test_runtime_is_modelled_over_frequency():
    runs = [
        run(
            [(w[0] * 2e9 / f) + w[1] * 3],
            metrics={"instructions": w[0] * 1e9, "misses": w[1] * 1e6},
            app=str(n),
            frequency=f,
        )
        for n, w in enumerate(workloads().tolist())
        for f in (1e9, 2e9, 3e9)
    ]
    data = model(None, selection(runs, dimensions=DIMENSIONS)).data
    assert dict(zip(data["terms"], data["coefficients"], strict=True)) == pytest.approx(
        {"instructions / frequency": 2, "misses": 3e-6}
    )


def test_counters_that_say_nothing_give_no_confident_model(perfx, store):
    random = np.random.default_rng(3)
    keep(store, board(20, lambda *_: random.uniform(40, 60), [1e9]), dimensions=DIMENSIONS)
    assert not perfx("model", "demo", "--target", "power", "--json").json["confident"]
    for options in (("--save", "bad"), ("--what-if", "misses=-20%")):
        assert "not clearly" in perfx("model", "demo", "--target", "power", *options, status=2).err
    assert not store.experiment("demo").models


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"inputs": ["cache_*"]}, "matches cache_"),
        ({"inputs": ["power"]}, "other than the target"),
        ({"hold_out": "frequency"}, "at least 5"),
        ({"tag": "none"}, "has the tag"),
        ({"questions": ["misses"]}, "Cannot read"),
        ({"questions": ["mises=-5%"]}, "Did you mean misses"),
        ({"questions": ["frequency=0"]}, "above zero"),
    ],
)
def test_bad_requests_are_explained(options, reason):
    with pytest.raises(PerfxError, match=reason):
        modelled(board(6), **options)


def test_a_model_of_a_training_set_is_saved_travels_and_applies_elsewhere(perfx, store, tmp_path):
    keep(store, board(), dimensions=DIMENSIONS)
    keep(store, board(frequencies=[3e9]), "faster", dimensions=DIMENSIONS)
    rows = perfx("table", "demo", "--where", "app != 'w0'", "--format", "json").json
    perfx("annotate", *(f"demo:{row['uid']}" for row in rows), "--tag", "mine")
    data = perfx("model", "demo", "--target", "power", "--train", "mine", "--save", "p", "--json").json
    assert (len(data["held_out"]), len(data["other_rows"]["predictions"])) == (33, 3)

    perfx("export", "demo", "-o", tmp_path / "demo.json")
    perfx("model", "demo", "--delete", "p")
    assert perfx("model", "demo", "--list", "--json").json == []
    perfx("import", tmp_path / "demo.json", "-e", "copy")
    applied = perfx("model", "faster", "--use", "copy:p", "--json").json
    assert applied["error"] < 0.02
    assert all(row["extrapolates"] for row in applied["predictions"])
    assert "Extrapolation: in 12 of 12 rows" in perfx("model", "faster", "--use", "copy:p").out


@pytest.mark.parametrize(
    ("file", "options", "limit"),
    [
        (
            "odroid_a15_powmon.csv.xz",
            [
                "Power A15",
                "--inputs",
                "Average A15 *,Frequency A15,Voltage A15",
                "--hold-out",
                "Workload Name",
            ],
            0.024,
        ),
        ("gtx1080ti_dvfs.csv", ["power", "--hold-out", "appName"], 0.130),
        ("p100_dvfs.csv", ["power", "--hold-out", "appName"], 0.134),
        ("v100_dvfs.csv", ["power", "--hold-out", "appName"], 0.125),
    ],
)
def test_real_boards_beat_forward_selection(perfx, corpus, file, options, limit):
    perfx("import", corpus / "counters-power" / file, "-e", "given")
    data = perfx("model", "given", "--target", *options, "--json").json
    assert data["confident"]
    assert data["error"] < limit


def test_the_kernels_sample_gives_a_model_that_beats_counting_instructions(perfx):
    perfx("samples")
    found = perfx("model", "kernels", "--json").json
    plain = perfx("model", "kernels", "--inputs", "instructions", "--json").json
    assert (found["confident"], found["hold_out"], len(found["held_out"])) == (True, "kernel", 60)
    assert found["error_high"] < plain["error"] < found["baseline_error"]
