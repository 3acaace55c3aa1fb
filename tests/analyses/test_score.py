import json

import pytest

from tests.analyses.making import keep
from tests.builders import run

RECIPE = """
name = "suite"
run = "sh -c 'test $0 != broken && echo took $1' {benchmark} {flags}"
runs = 3

[suite]
base = "4"
%s

[metrics.time]
pattern = 'took ([0-9.]+)'
"""


def suite(host="a", **times):
    return [run(each, host, benchmark=name) for name, each in times.items()]


def measure(perfx, tmp_path, table, *options, status=0):
    (tmp_path / "recipe.toml").write_text(RECIPE % table)
    return perfx("run", tmp_path / "recipe.toml", *options, status=status)


def test_the_k20m_sample(perfx):
    perfx("samples")
    data = perfx("score", "spec-k20m", "--json").json
    assert data["scores"] == pytest.approx({"base": 1.6989, "peak": 1.8929}, abs=1e-4)
    shown = perfx("score", "spec-k20m").out
    for expected in (
        "not an official",
        "basepeak",
        "adds -DSPEC_ACCEL_WG_SIZE_0_0=64",
        "Tesla K20m",
        "54.40 s*",
    ):
        assert expected in shown
    filtered = perfx("score", "spec-k20m", "--where", "benchmark != '126.ge'", "--json").json
    assert filtered["scores"] == {"base": None, "peak": None}


def test_every_report_of_the_corpus(perfx, corpus):
    reports = {
        k: v for k, v in json.loads((corpus / "expected.json").read_text()).items() if k[:5] == "spec/"
    }
    assert len(reports) > 10
    for path, facts in reports.items():
        perfx("import", corpus / path, "-e", path[5:])
        scores = {k: v for k, v in perfx("score", path[5:], "--json").json["scores"].items() if v}
        assert scores == pytest.approx(
            {} if facts["points_without_time"] else facts["geomean_selected"], rel=1e-4
        )


def test_the_median_run_counts_and_of_two_the_slower(perfx, store):
    keep(store, suite(a=[8], b=[8]), "old")
    keep(store, suite(a=[1, 4, 2], b=[4, 1]), "new")
    data = perfx("score", "new", "--reference", "old", "--json").json
    assert [(b["base"]["selected"], b["base"]["ratio"]) for b in data["benchmarks"]] == [(2, 4), (0, 2)]
    assert data["scores"] == {"base": pytest.approx(8**0.5), "peak": None}
    assert data["ranges"]["base"] == pytest.approx([2, 8])


def test_an_incomplete_suite_gets_no_score(perfx, store):
    keep(store, suite(A=[100], B=[10000]), "old")
    keep(store, suite(A=[100]), "new")
    data = perfx("score", "new", "--reference", "old", "--json").json
    assert (data["scores"]["base"], data["missing"]["base"]) == (None, {"B": "not run"})
    compared = perfx("score", "old", "new", "--reference", "old", "--json").json["comparison"]["base"]
    assert (compared["speedup"], compared["missing"], compared["benchmarks"]["A"]["value"]) == (
        None,
        ["B"],
        1,
    )


def test_two_hosts_are_scored_apart_and_compared(perfx, store):
    keep(store, suite("slow", a=[8], b=[2]) + suite("fast", a=[2], b=[2]))
    words = ("score", "demo@slow", "demo@fast", "--reference", "demo@slow")
    data = perfx(*words, "--json").json
    assert (data["scores"]["base"], data["candidate"]["scores"]["base"]) == pytest.approx((1, 2))
    assert "fast is ×2.00 as fast as slow" in perfx(*words).out
    assert "called mars" in perfx("score", "demo@mars", "--reference", "demo", status=2).err
    assert "no reference times" in perfx("score", "demo", status=2).err


def test_ambiguous_results_are_refused(perfx, store):
    keep(store, [run([n], benchmark="a", threads=n) for n in (1, 2)])
    assert "differ in threads" in perfx("score", "demo", "--reference", "demo", status=2).err


def test_a_recipe_declares_a_suite_with_basepeak(perfx, store, tmp_path):
    measure(perfx, tmp_path, 'reference = { a = 8, b = 32, c = 4 }\npeak = { a = "0.5", b = "basepeak" }')
    assert len(store.runs("suite")) == 4
    data = perfx("score", "suite", "--json").json
    assert data["scores"] == pytest.approx({"base": 16 ** (1 / 3), "peak": 128 ** (1 / 3)})
    assert [b["peak"]["basepeak"] for b in data["benchmarks"]] == [False, True, True]
    assert "adds 0.5; drops 4" in perfx("score", "suite").out


def test_a_recipe_names_its_reference_experiment(perfx, tmp_path):
    table = 'reference = "old"\nbenchmarks = ["a", "b"]\npeak = "2"'
    measure(perfx, tmp_path, table)
    assert "old is not in this store" in perfx("score", "suite", status=2).err
    measure(perfx, tmp_path, table, "-e", "old")
    assert perfx("score", "suite", "--json").json["scores"] == pytest.approx({"base": 1, "peak": 2})


def test_a_failed_benchmark_leaves_no_score(perfx, tmp_path):
    measure(perfx, tmp_path, "reference = { a = 8, broken = 1 }", status=1)
    assert "No base score: the suite is incomplete (failed: broken)" in perfx("score", "suite").out


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ('reference = "old"', "list the benchmarks"),
        ("reference = { a = 0 }", "suite.reference"),
        ('reference = { a = 1 }\nbenchmarks = ["a", "b"]', "b has no reference time"),
        ('reference = { a = 1 }\npeak = { z = "1" }', "z has peak flags"),
    ],
)
def test_mistakes_in_a_suite_are_named(perfx, tmp_path, table, reason):
    assert reason in measure(perfx, tmp_path, table, status=2).err
