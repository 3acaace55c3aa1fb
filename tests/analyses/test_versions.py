"""An analysis is of one version, names it, and ranks nothing across workloads."""

import itertools

import numpy as np
import pytest
from msgspec.structs import replace

from perfx import open_store
from perfx.core.version import Version
from perfx.render.plots.registry import make_figure
from perfx.render.plots.request import Request
from tests.analyses.making import keep, sheet
from tests.analyses.test_model import DIMENSIONS, board
from tests.builders import run

VERSIONS = tuple(Version(id=digit * 16, program=digit * 16, label=f"v{digit}") for digit in "12")
GRID = list(itertools.product((1, 2, 3), repeat=2))


def of_version(number, runs):
    return [replace(one, version=VERSIONS[number - 1].id, started=number * 100.0) for one in runs]


def test_explain_takes_the_newest_version_or_the_one_named(perfx, store):
    runs = of_version(1, [run([a], a=a, b=b) for a, b in GRID])
    runs += of_version(2, [run([b], a=a, b=b) for a, b in GRID])
    keep(store, runs, versions=VERSIONS)
    for address, expected in [("demo", ("v2", "b")), ("demo@v1", ("v1", "a"))]:
        data = perfx("explain", address, "--json").json
        assert (data["version"], data["effects"][0]["name"]) == expected
    assert perfx("explain", "demo").out.startswith("demo · version v2 ·")
    with open_store() as opened:
        assert opened["demo"].explain(at="v1") == data


def test_a_rerun_of_one_point_leaves_a_curve_whole(perfx, store):
    runs = of_version(1, [run([16 / n], threads=n) for n in (1, 2, 4, 8, 16)])
    runs += of_version(2, [run([100], threads=4)])
    runs += of_version(2, [run([32 / n], "b", threads=n) for n in (1, 2)])
    keep(store, runs, versions=VERSIONS)
    series = perfx("scale", "demo", "--json").json["series"]
    found = {(one["host"], one["version"]): [row["value"] for row in one["rows"]] for one in series}
    assert found == {("a", "v1"): [16, 8, 4, 2, 1], ("b", "v2"): [32, 16]}
    assert "@a@v1" in perfx("scale", "demo").out


def test_a_score_never_joins_two_versions_benchmarks(perfx, store):
    keep(store, [run([8], benchmark=name) for name in "ab"], "reference")
    runs = of_version(1, [run([4], benchmark=name) for name in "ab"])
    runs += of_version(2, [run([1], benchmark="a")])
    keep(store, runs, versions=VERSIONS)
    data = perfx("score", "demo", "--reference", "reference", "--json").json
    assert (data["version"], data["scores"]["base"]) == ("v1", pytest.approx(2))
    data = perfx("score", "demo@v2", "--reference", "reference", "--json").json
    assert (data["version"], data["scores"]["base"], data["missing"]["base"]) == (
        "v2",
        None,
        {"b": "not run"},
    )
    assert perfx("score", "demo@v1", "demo@v2", "--reference", "reference").out.startswith(
        "a@v2 against a@v1"
    )


def test_an_excluded_run_does_not_score(perfx, store):
    keep(store, [run([8], benchmark="a"), replace(run([8], benchmark="b"), excluded=True)])
    data = perfx("score", "demo", "--reference", "demo", "--json").json
    assert (data["scores"]["base"], data["missing"]["base"]) == (None, {"b": "not run"})


def test_a_model_is_trained_on_tagged_points_of_one_version_and_applied_to_one(perfx, store):
    points = board(10)
    keep(store, of_version(1, points) + of_version(2, points[:1]), dimensions=DIMENSIONS, versions=VERSIONS)
    uids = [row["uid"] for row in perfx("table", "demo", "--sort", "app", "--json").json]
    with open_store() as opened:
        for uid in uids[:24]:
            opened["demo"].annotate(uid, tags="set")
    data = perfx("model", "demo", "--target", "power", "--train", "set", "--save", "m", "--json").json
    assert data["version"] == "v1"
    assert {row["uid"] for row in data["held_out"]} == set(uids[:24])
    assert {row["uid"] for row in data["other_rows"]["predictions"]} == set(uids[24:])
    data = perfx("model", "demo", "--use", "m", "--json").json
    assert (data["version"], len(data["predictions"])) == ("v1", len(points))


def test_the_report_names_its_versions(perfx, store, tmp_path):
    runs = of_version(1, [run([1], x=1), run([2], x=2)]) + of_version(2, [run([3], x=1)])
    keep(store, runs, versions=VERSIONS)
    for address, sentence in [("demo", "The newest come first: v2, v1."), ("demo@v1", "Version v1.")]:
        perfx("report", address, "-o", tmp_path / "page.html")
        assert sentence in (tmp_path / "page.html").read_text()


def test_history_is_in_the_order_of_versions_not_of_runs():
    runs = [
        replace(run([time], started=started, x=1), version=VERSIONS[number - 1].id)
        for time, started, number in [(1, 100.0, 1), (2, 200.0, 2), (3, 300.0, 1)]
    ]
    [panel] = make_figure("history", Request(sheet(runs, versions=VERSIONS))).panels
    assert [(strip.label[:2], strip.centre) for strip in panel.strips] == [("v1", 1), ("v1", 3), ("v2", 2)]


def test_no_workload_is_best(perfx, store):
    keep(store, [run([size * a], size=size, a=a) for size in (1, 10, 100) for a in (1, 2, 3)])
    effects = perfx("explain", "demo", "--json").json["effects"]
    assert [(e["name"], e["best"], e["at_best_point"]) for e in effects] == [
        ("size", None, None),
        ("a", 1, None),
    ]


def test_a_heat_map_and_a_frontier_stay_in_the_cursors_workload():
    points = [(size, a, b) for size in (1, 10) for a, b in GRID]
    rows = sheet([run([n * (a + b)], metrics={"binary_size": a}, size=n, a=a, b=b) for n, a, b in points])
    last = len(rows.rows) - 1
    heat = make_figure("heatmap", Request(rows, last, x="a", y="b"))
    assert heat.panels[0].values.tolist() == (10 * np.add.outer([1, 2, 3], [1, 2, 3])).tolist()
    assert "size=10" in heat.caption
    [chart] = make_figure("scatter", Request(rows, last, x="binary_size", y="time")).panels
    assert [series.y.tolist() for series in chart.series if series.label == "frontier"] == [[20]]
