import subprocess
from pathlib import Path

import pytest

from tests.harnesses.conftest import logged, verdicts

ODD = "sum<a[i]+(b*c)|{d}>/manual_time"
NAMES = ["sum/1/manual_time", "sum/10/manual_time", ODD, "fragile/manual_time", "last/manual_time"]


def test_each_benchmark_is_a_point_with_a_verdict(perfx, google):
    words = ["bench", "--results", "auto", google, f"SLOW=1.51 {google}", "-e", "demo", "--json"]
    answer = perfx(*words, "--fail-if-slower", "10%", status=1).json
    found = verdicts(answer)
    assert found.pop(ODD) == ("slower", 1.51)
    assert {ratio for _, ratio in found.values()} == {1.0} and len(found) == 4
    assert answer["gate_failures"] == [f"{ODD} is more than 10% slower."]
    assert [row["time"] for row in answer["points"][:5]] == pytest.approx([1e-3, 1e-2, 2e-3, 3e-3, 4e-3])
    assert [row["arg1"] for row in answer["points"][:2]] == [1, 10]
    by_command = perfx("compare", "demo", "--by", "command", "--json").json["comparisons"]
    assert sorted(row["verdict"] for row in by_command).count("slower") == 1
    again = perfx(*words, "-r", 1).json
    assert [row["uid"] for row in again["points"]] == [row["uid"] for row in answer["points"]]


def test_repetitions_share_an_execution_and_the_users_filter_holds(perfx, google, runs):
    command = f"{google} --benchmark_repetitions=3 --benchmark_filter=^sum/"
    perfx("bench", "--results", "google-benchmark", command, "-r", 2, "-e", "demo")
    assert [run.details.benchmark for run in runs()] == NAMES[:2]
    for run in runs():
        executions = [sample.execution for sample in run.samples]
        assert len(executions) == 6 and len(set(executions[:3])) == len(set(executions[3:])) == 1
        assert len(set(executions)) == 2 and 0 not in executions


def test_a_crash_fails_its_benchmark_and_the_rest_are_still_compared(perfx, google):
    words = ["bench", "--results", "auto", google, f"CRASH=1 {google}", "-r", 3, "--fail-if-slower", "10%"]
    answer = perfx(*words, "--json", status=1).json
    assert set(verdicts(answer)) == set(NAMES) - {"fragile/manual_time"}
    assert answer["gate_failures"] == ["fragile/manual_time (failed) did not succeed."]
    assert [row["benchmark"] for row in answer["points"] if row["status"] != "ok"] == ["fragile/manual_time"]


def test_a_script_that_passes_no_options_on_runs_as_given(perfx, google):
    Path("wrapper.sh").write_text(f"{google} --benchmark_min_time=0.01\n")
    for results in ("auto", "google-benchmark"):
        answer = perfx("bench", "--results", results, "sh wrapper.sh", "-r", 2, "--json").json
        assert [row["time_n"] for row in answer["points"]] == [2] * 5


@pytest.mark.usefixtures("log")
def test_a_rerun_after_an_edit_measures_one_benchmark_in_both_versions(perfx, google, recipe):
    path = recipe("[env]\nSLOW = 1", run=str(google), results="auto")
    rows = perfx("run", path, "-r", 2, "--json").json["points"]
    logged()
    recipe("[env]\nSLOW = 2", run=str(google), results="auto")
    [comparison] = perfx("rerun", rows[2]["uid"], "--json").json["comparisons"]
    assert (comparison["verdict"], comparison["ratio"]) == ("slower", pytest.approx(2))
    assert logged() == {"odd"}
    assert "set by the harness" in perfx("rerun", rows[0]["uid"], "--set", "arg1=5", status=2).err


def imported(perfx, google):
    text = subprocess.check_output(
        [google, "--benchmark_format=json", "--benchmark_min_time=0.01"], text=True
    )
    Path("suite.json").write_text(text)
    perfx("import", "suite.json")
    rows = perfx("table", "suite", "--json").json
    return next(row["uid"] for row in rows if row["benchmark"] == ODD)


@pytest.mark.usefixtures("log")
def test_an_imported_row_reruns_alone_and_only_after_consent(perfx, google):
    uid = imported(perfx, google)
    logged()
    assert str(google) in perfx("rerun", uid, "--dry-run").out
    perfx("rerun", uid, status=2)
    assert not Path("log").exists()
    [row] = perfx("rerun", uid, "--trust", "-r", 3, "--json").json["points"]
    assert (row["uid"], row["time"], row["change"]) == (uid, pytest.approx(2e-3), pytest.approx(0, abs=1e-6))
    assert logged() == {"odd"}


def test_a_process_is_never_compared_with_an_iteration(perfx, google, recipe):
    uid = imported(perfx, google)
    assert "stand-in" in perfx("attach", "suite", recipe(run="true")).err
    [row] = perfx("rerun", uid, "-r", 3, "--trust", "--json").json["points"]
    assert row.get("change") is None and row["stand_in"]
    recipe(run=str(google), results="auto")
    [row] = perfx("rerun", uid, "-r", 3, "--trust", "--json").json["points"]
    assert row["change"] == pytest.approx(0, abs=1e-6)


def test_a_search_follows_one_benchmark(perfx, google, recipe):
    path = recipe("[parameters]\nk = [3, 1, 2]\n[env]\nSLOW = '{k}'", run=str(google), results="auto")
    best = perfx("tune", path, "--set", f"benchmark={ODD}", "--json").json["best"]
    assert (best["k"], best["benchmark"], best["time"]) == (1, ODD, pytest.approx(2e-3))
    assert "has no benchmark lost" in perfx("tune", path, "--set", "benchmark=lost", status=2).err


def test_over_ssh(perfx, google, fleet):
    words = ["--results", "auto", google, f"SLOW=2 {google}", "--on", fleet.add("box"), "--json"]
    answer = perfx("bench", *words).json
    assert verdicts(answer)[ODD] == ("slower", 2) and {row["host"] for row in answer["points"]} == {"box"}


@pytest.mark.usefixtures("slurm", "log")
def test_through_slurm_also_when_detached(perfx, google, recipe, runs):
    path = recipe("[slurm]\nexclusive = false", run=str(google), results="auto")
    rows = perfx("run", path, "-r", 2, "--on", "slurm", "--json").json["points"]
    assert [row["time_n"] for row in rows] == [2] * 5
    logged()
    perfx("rerun", rows[2]["uid"], "-r", 3, "--on", "slurm", "--detach")
    perfx("jobs", "--wait")
    assert (runs()[-1].uid, runs()[-1].values("time")) == (rows[2]["uid"], pytest.approx([2e-3] * 3))
    assert logged() == {"odd"} and len(runs()) == 6
