from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.operations.explain import explain
from perfx.operations.selection import Selection
from perfx.render.terminal import terminal_text
from perfx.tables.loading import open_sheet
from tests.analyses.making import keep, selection
from tests.builders import run

# Ishigami's function with a = 7 and b = 0.1: main and total indices.
ISHIGAMI = {"x1": (0.3139, 0.5576), "x2": (0.4424, 0.4424), "x3": (0, 0.2437)}


def explained(runs, **options):
    return explain(None, selection(runs), **options).data


def by_name(data):
    return {effect["name"]: effect for effect in data["effects"]}


def ishigami(points):
    return [
        run([20 + np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)], x1=a, x2=b, x3=c)
        for a, b, c in points.tolist()
    ]


@pytest.mark.parametrize("design", ["grid", "part of a grid", "random"])
def test_ishigami_has_its_analytic_indices(design):
    random = np.random.default_rng(1)
    grid = np.array(list(product((np.arange(20) + 0.5) * np.pi / 10 - np.pi, repeat=3)))
    points = {
        "grid": grid,
        "part of a grid": random.permutation(grid)[:2500],
        "random": random.uniform(-np.pi, np.pi, (2500, 3)),
    }[design]
    data = explained(ishigami(points), log=False)
    assert data["method"] == ("counted" if design == "grid" else "modelled")
    for name, effect in by_name(data).items():
        assert (effect["main"], effect["total"]) == pytest.approx(ISHIGAMI[name], abs=0.035)
        assert effect["clear"]
    assert data["pairs"][0]["names"] == ["x1", "x3"]
    assert data["pairs"][0]["share"] == pytest.approx(0.2437, abs=0.035)


def test_the_plot_names_the_best_point_s_value_and_not_the_one_that_is_best_on_average():
    times = {(32, pad): 5 for pad in range(4)} | {(128, pad): 50 for pad in range(3)} | {(128, 3): 1}
    runs = [run([time, time * 1.01], tile=tile, pad=pad) for (tile, pad), time in times.items()]
    text = terminal_text(explain(None, selection(runs)))
    assert "best 128" in text and "best 32" not in text and "best on average" in text


def test_a_parameter_that_only_borrows_has_no_total():
    space = [(a, b, c) for a, b, c in product([1, 2, 4, 8], [1, 2, 4, 8], [0, 1]) if b <= a]
    effects = by_name(explained([run([a * (1 + c / 10)], tile=a, width=b, pad=c) for a, b, c in space]))
    assert effects["width"]["main"] > 0.1
    assert effects["width"]["total"] == pytest.approx(0, abs=1e-9)
    assert effects["width"]["tied_to"] == ["tile"]
    assert np.ptp([level["typical"] for level in effects["width"]["levels"]]) < 1e-5
    assert (effects["tile"]["best"], effects["pad"]["tied_to"]) == (1, [])


def test_flags_are_split_into_families():
    random, runs = np.random.default_rng(2), []
    for _ in range(150):
        level, inline = random.choice(["-O1", "-O2", "-O3"]), random.choice(["", "-finline", "-fno-inline"])
        others = [flag for flag in ("-flto", "-g", "-pipe", "--param n=4", "-fweb") if random.random() < 0.5]
        time = 0.5 ** ("-flto" in others) * 1.5 ** (level == "-O1") * random.normal(1, 0.01)
        runs.append(run([time], flags=" ".join([level, inline, *others])))
    data = explained(runs)
    assert by_name(data).keys() == {"-O", "-finline", "-flto", "-g", "-pipe", "--param n=4", "-fweb"}
    assert [effect["name"] for effect in data["effects"][:2]] == ["-flto", "-O"]
    assert data["effects"][0]["best"] == "-flto"


def test_noise_is_seldom_taken_for_an_effect():
    random, alarms = np.random.default_rng(3), 0
    for _ in range(20):
        points = random.integers(4, size=(60, 8)).tolist()
        runs = [run([random.lognormal()], **dict(zip("abcdefgh", point, strict=True))) for point in points]
        alarms += any(effect["clear"] for effect in explained(runs)["effects"])
    assert alarms <= 4


def test_repeats_expose_differences_that_are_only_noise():
    random = np.random.default_rng(4)
    runs = [run(random.normal(1, 0.1, 5).tolist(), a=a, b=b) for a, b in product(range(4), repeat=2)]
    answer = explain(None, selection(runs))
    assert answer.blocks[0].text.startswith("No parameter stands out")
    assert answer.data["noise"] > 0.4


def test_failures_and_other_environments_are_left_out():
    runs = [run([a + 1], a=a, b=b) for a, b in product(range(3), repeat=2)]
    runs += [run([1e-6], status="failed", a=9, b=0), *(run([b + 1], host="z", a=0, b=b) for b in range(3))]
    data = explained(runs)
    assert data["points"] == 9
    assert (data["effects"][0]["name"], data["effects"][0]["main"]) == ("a", pytest.approx(1))
    assert len([note for note in data["notes"] if "1 point" in note or "Only a" in note]) == 2


def test_higher_is_better_turns_the_best_round_and_followers_are_joined():
    runs = [
        run([1], metrics={"rate": a + b / 9}, a=a, twice=2 * a, b=b) for a, b in product([1, 2, 3], [0, 1])
    ]
    rate = Dimension("rate", "metric", better="higher")
    first = explain(None, selection(runs, dimensions=[rate]), "rate").data["effects"][0]
    assert (first["name"], first["best"], first["at_best_point"], first["includes"]) == ("a", 3, 3, ["twice"])


@pytest.mark.parametrize(
    ("times", "options", "reason"),
    [
        ([1, 2], {}, "at least 4 points"),
        ([1] * 6, {}, "the same at every point"),
        ([0, 1, 2, 3], {"log": True}, "no logarithm"),
        ([1, 2, 3, 4], {"metric": "a"}, "not measured"),
    ],
)
def test_it_declines_with_a_reason(times, options, reason):
    with pytest.raises(PerfxError, match=reason):
        explained([run([time], a=a) for a, time in enumerate(times)], **options)


def test_the_command_shows_text_as_text(perfx, store):
    keep(store, [run([a + 1], a=f"[/x]\x1b[2J{a}", b=b) for a, b in product(range(3), repeat=2)])
    shown = perfx("explain", "demo").out
    assert "[/x]\\x1b[2J0" in shown
    assert "\x1b" not in shown
    assert perfx("explain", "demo", "--json").json["effects"][0]["name"] == "a"
    assert "best" in perfx("plot", "demo", "effects", "--x", "a").out


def test_sgemm_whole_and_from_a_sample(perfx, store, corpus):
    perfx("import", corpus / "sgemm/sgemm_product.csv.xz", "-e", "sgemm")
    whole = open_sheet(store, "sgemm")
    mains = {
        effect["name"]: round(effect["main"], 3)
        for effect in explain(None, Selection.of(whole)).data["effects"][:6]
    }
    assert mains == {"MWG": 0.218, "NWG": 0.131, "MDIMC": 0.069, "NDIMC": 0.067, "VWM": 0.046, "VWN": 0.023}
    some = replace(whole, points=np.random.default_rng(5).permutation(whole.points)[:2000])
    assert [effect["name"] for effect in explain(None, Selection.of(some)).data["effects"][:2]] == [
        "MWG",
        "NWG",
    ]
