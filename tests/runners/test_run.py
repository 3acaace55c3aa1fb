import sys
import threading
from pathlib import Path

import pytest

import perfx as package
from perfx.measuring.plan import Options
from perfx.measuring.session import Session
from perfx.measuring.source import Source
from perfx.measuring.sweep import plan_points
from perfx.operations.run import run_recipe
from tests.servers import program, wait_until

COMPRESS = Path(package.__file__).parent / "sample_data/recipes/compress"


def lines(path):
    return Path(path).read_text().split()


def test_the_compressor_builds_checks_and_reports(perfx, runs):
    program("cc")
    rows = perfx("run", COMPRESS, "-r", 2, "--set", "flags=-O2", "--set", "threads=1,2", "--json").json[
        "points"
    ]
    assert [(row["threads"], row["status"], row["time_n"]) for row in rows] == [(1, "ok", 2), (2, "ok", 2)]
    assert all(row["ratio"] > 2 and row["binary_size"] > 1000 and row["compiler"] for row in rows)
    assert [len(run.values("build_time")) for run in runs("compress")] == [1, 1]


def test_steps_run_in_order_and_builds_are_cached(perfx, recipe, tmp_path):
    steps = ("build", "setup", "prepare", "run", "check", "conclude", "cleanup")
    path = recipe(shell=True, warmup=1, **{step: f"echo {step} >> {tmp_path}/log" for step in steps})
    perfx("run", path, "--runs", 2)
    sample = ["prepare", "run", "conclude"]
    once = ["setup", "prepare", "run", "check", "conclude", *sample, *sample, "cleanup"]
    assert lines("log") == ["build", *once]
    perfx("run", path, "--runs", 2)
    assert lines("log") == ["build", *once, *once]


def test_a_build_is_shared_until_its_source_changes(perfx, recipe, tmp_path, runs):
    Path("source").write_text("1")
    build = f"cp source out; echo {{b}} >> {tmp_path}/log"
    path = recipe(
        "[parameters]\nb = [1, 2]\nn = [1, 2]", files=["source"], build=build, run="true", shell=True
    )
    perfx("run", path, "-r", 1)
    assert sorted(lines("log")) == ["1", "2"]
    Path("source").write_text("2")
    perfx("run", path, "-r", 1)
    assert len(lines("log")) == 4
    assert len({run.version for run in runs()}) == 2


def test_a_run_that_spoils_its_input_gets_a_fresh_copy_next_time(perfx, recipe):
    Path("input").write_text("x")
    path = recipe(files=["input"], run="rm input")
    for _ in range(2):
        perfx("run", path, "-r", 1)


def test_rounds_are_shuffled_by_a_stored_seed(perfx, recipe, tmp_path, runs):
    path = recipe("[parameters]\nn = [1, 2, 3, 4]", run=f"echo {{n}} >> {tmp_path}/log", shell=True)
    perfx("run", path, "-r", 6)
    first = lines("log")
    rounds = [tuple(first[start : start + 4]) for start in range(0, 24, 4)]
    assert all(sorted(order) == ["1", "2", "3", "4"] for order in rounds) and len(set(rounds)) > 1
    perfx("run", path, "-r", 6, "--seed", runs()[0].details.seed)
    assert lines("log") == first * 2


def test_each_kind_of_failure_costs_one_point(perfx, recipe):
    Path("go.sh").write_text(
        "case $1 in crash) kill -SEGV $$;; exit) echo no >&2; exit 3;; loud) yes;; esac; echo $1"
    )
    path = recipe(
        "[parameters]\nk = ['fine', 'build', 'crash', 'exit', 'loud', 'check', 'silent']",
        files=["go.sh"],
        build="test {k} != build",
        run="sh go.sh {k}",
        check="test {k} != check",
        expect="fine|check",
        timeout=1,
    )
    result = perfx("run", path, "-r", 2, "--json", status=1)
    assert [(row["status"], row["time"] is None) for row in result.json["points"]] == [
        ("ok", False),
        *((status, True) for status in ("build-failed", "failed", "failed", "timeout")),
        *[("wrong-output", True)] * 2,
    ]
    assert "signal 11" in result.err and "status 3.\nno" in result.err


def test_mixed_outcomes_are_counted(perfx, recipe, runs):
    perfx("run", recipe(run="echo >> n; test $(wc -l < n) -gt 3", shell=True), "-r", 10, status=1)
    assert (runs()[0].status, runs()[0].outcome) == ("failed", "7 ok, 3 failed")


def test_metrics_come_from_the_output(perfx, recipe, runs):
    Path("out").write_text('start\n{"a": [{"gflops": 7.5}]}\ntook 1 ms\ntook 250 ms\n')
    tables = """
        [metrics]
        time = {pattern = 'took (\\d+) ms', unit = 'ms'}
        gflops = {json = 'a[0].gflops', better = 'higher'}
        absent = {pattern = 'none (\\d+)'}
    """
    [row] = perfx("run", recipe(tables, files=["out"], run="cat", input="out"), "-r", 2, "--json").json[
        "points"
    ]
    assert (row["time"], row["gflops"], row["absent"]) == (0.25, 7.5, None) and row["wall_time"] > 0
    assert "nothing like" in runs()[0].details.unknown["absent"]


def test_calibration_raises_the_loops_and_reports_one(perfx, recipe, runs):
    tables = "[calibrate]\nseconds = 1\n[metrics.time]\npattern = '\\d+'\nunit = 'ms'"
    [row] = perfx("run", recipe(tables, run="expr {loops} * 2"), "-r", 2, "--json").json["points"]
    assert row["time"] == pytest.approx(0.002) and 500 <= row["loops"] <= 700
    assert runs()[0].details.commands["run"] == f"expr {row['loops']:.0f} '*' 2"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins")
def test_variables_and_pinning_reach_the_command(perfx, recipe, monkeypatch, runs):
    monkeypatch.setenv("SECRET", "hunter2")
    tables = "[parameters]\nn = [3]\n[env]\nN = 'n={n}'"
    path = recipe(tables, run="echo $N $(nproc) $SECRET", shell=True, cpus="0", expect="^n=3 1 hunter2$")
    perfx("run", path, "-r", 5)
    assert "hunter2" not in repr(runs()[0].details)


def test_a_bad_recipe_or_a_dry_run_touches_nothing(perfx, recipe, store, tmp_path):
    build = f"touch {tmp_path}/built"
    perfx("run", recipe("[metrics.x]\npattern = '('", build=build, run="true"), status=2)
    assert build in perfx("run", recipe(build=build, run="true"), "--dry-run").out
    assert store.is_new and not Path("built").exists()


def test_another_recipe_needs_another_name(perfx, recipe, store):
    perfx("run", recipe(run="true"), "-r", 1)
    other = recipe(name="other", run="echo")
    assert "--merge" in perfx("run", other, "-e", "demo", status=2).err
    perfx("run", other, "-e", "demo", "--merge", "-r", 1)
    assert store.recipe("demo").recipe.run == "true"


def test_init_writes_a_recipe_that_runs(perfx):
    perfx("init")
    assert len(perfx("run", "recipe.toml", "-r", 1, "--json").json["points"]) == 2
    assert "exists" in perfx("init", status=2).err


def interrupted(store, path):
    job = run_recipe(store, path, Options(runs=8))
    worker = threading.Thread(target=job.run)
    worker.start()
    wait_until(lambda: job.progress().done >= 4)
    job.cancel()
    worker.join()
    assert job.progress().phase == "cancelled"


def stalling(recipe, tmp_path, **keys):
    """Hangs at its sixth execution only."""
    run = f"echo x >> {tmp_path}/log; test $(wc -l < {tmp_path}/log) != 6 || sleep 100"
    return recipe("[parameters]\nn = [1, 2]", run=run, shell=True, **keys)


def test_an_interrupted_sweep_resumes_under_a_new_description(perfx, recipe, store, tmp_path, runs):
    path = stalling(recipe, tmp_path)
    interrupted(store, path)
    before = runs()
    assert [run.status for run in before] == ["cancelled"] * 2
    Path("log").write_text("x\n" * 6)
    assert "Resumed" in perfx("run", stalling(recipe, tmp_path, description="new"), "-r", 8).err
    after = {run.id: run for run in runs()}
    assert [(run.status, len(run.samples)) for run in after.values()] == [("ok", 8)] * 2
    assert all(after[run.id].samples[: len(run.samples)] == run.samples for run in before)
    assert len(lines("log")) - 6 == 16 - sum(len(run.samples) for run in before)
    assert "Resumed" not in perfx("run", path, "-r", 8).err


@pytest.mark.parametrize("copying", [("merge", "demo"), ("import", "demo.json")])
def test_an_interrupted_sweep_and_its_copy_can_both_be_finished_and_joined(
    perfx, recipe, store, tmp_path, runs, copying
):
    interrupted(store, path := stalling(recipe, tmp_path))
    Path("log").write_text("x\n" * 6)
    perfx("export", "demo", "-o", "demo.json")
    perfx(*copying, "-e", "copy")
    assert "Resumed" in perfx("run", path, "-r", 8).err
    assert "Resumed" not in perfx("run", path, "-r", 8, "-e", "copy").err
    assert not any(each["paired"] for each in perfx("compare", "demo", "copy", "--json").json["comparisons"])
    perfx("merge", "demo", "copy")
    perfx("merge", "copy", "demo")
    for name in ("demo", "copy"):
        assert [(run.status, len(run.samples)) for run in runs(name)] == [("ok", 8)] * 4
    assert {run.id: run.samples for run in runs("demo")} == {run.id: run.samples for run in runs("copy")}


@pytest.mark.parametrize(("parts", "paired"), [(["n=1,2"], True), (["n=1", "n=1,2"], False)])
def test_resumed_runs_are_paired_only_if_they_went_on_together(perfx, recipe, store, tmp_path, parts, paired):
    interrupted(store, path := stalling(recipe, tmp_path))
    Path("log").write_text("x\n" * 6)
    for values in parts:
        assert "Resumed" in perfx("run", path, "-r", 8, "--set", values).err
    [comparison] = perfx("compare", "demo", "--by", "n", "--json").json["comparisons"]
    assert (comparison["baseline_n"], comparison["candidate_n"], comparison["paired"]) == (8, 8, paired)


def test_an_excluded_run_is_not_resumed(perfx, recipe, store, tmp_path, runs):
    interrupted(store, path := stalling(recipe, tmp_path))
    excluded, kept = runs()
    Path("log").write_text("x\n" * 6)
    perfx("exclude", excluded.uid)
    points = perfx("run", path, "-r", 8, "--json").json["points"]
    assert [point["time_n"] for point in points] == [8, 8]
    after = {run.id: run for run in runs()}
    assert len(after) == 3 and len(after[kept.id].samples) == 8
    assert after[excluded.id].excluded and after[excluded.id].samples == excluded.samples


def test_an_exclusion_does_not_make_a_whole_sweep_an_interrupted_one(perfx, recipe, runs):
    perfx("run", path := recipe("[parameters]\nn = [1, 2]", run="true {n}"), "-r", 2)
    perfx("exclude", runs()[0].uid)
    assert "Resumed" not in perfx("run", path, "-r", 2).err
    assert len(runs()) == 4


def test_nothing_is_resumed_once_a_file_has_changed(perfx, recipe, store, tmp_path, runs):
    Path("input").write_text("1")
    interrupted(store, path := stalling(recipe, tmp_path, files=["input"]))
    Path("input").write_text("2")
    Path("log").write_text("x\n" * 6)
    assert "Resumed" not in perfx("run", path, "-r", 8).err
    assert [run.status for run in runs()] == ["cancelled"] * 2 + ["ok"] * 2


def test_one_job_builds_and_measures_many_plans(recipe, store):
    keys = {"build": "echo {size} > out", "binary": "out", "run": "sleep {nap}; echo {size}", "shell": True}
    source = Source.load(recipe("[parameters]\nsize = [1]\nnap = [0]", **keys))
    points = [{"size": 1, "nap": 0}, {"size": 1, "nap": 0.3}, {"size": 2, "nap": 0}]
    plan = plan_points(store, source, points, Options(runs=3, give_up_above=0.25, digest_output=True))
    with Session(store.path) as job:
        a, b, c = (built.binary_digest for built in job.build(plan))
        assert a == b != c and store.is_new
        assert job.call(plan, ["sh", "-c", "echo hi; exit 1"]) == (False, "hi\n")
        measured = job.measure(plan).runs
        strict = Options(runs=1, expect_output=measured[0].details.output_digest)
        checked = job.measure(plan_points(store, source, points[::2], strict)).runs
    assert [run.status for run in checked] == ["ok", "wrong-output"]
    assert [len(run.samples) for run in measured] == [3, 1, 3]
    a, b, c = (run.details.output_digest for run in measured)
    assert a == b != c


def test_a_negative_time_is_wrong_output_and_a_full_stop_is_no_digit(perfx, recipe):
    tables = "[parameters]\nt = [-1, 2.5]\n[metrics.time]\npattern = 'took ([-0-9.]+)'"
    rows = perfx("run", recipe(tables, run="echo took {t}."), "-r", 1, "--json", status=1).json["points"]
    assert [(row["status"], row["time"]) for row in rows] == [("wrong-output", None), ("ok", 2.5)]


def test_a_metric_that_is_never_found_is_named_once(perfx, recipe):
    path = recipe("[parameters]\nn = [1, 2]\n[metrics.rate]\npattern = 'rate (.+)'", run="echo {n}")
    assert perfx("run", path, "-r", 1).err.count("rate is unknown: the output has nothing like") == 1


def test_an_unknown_counter_is_refused_before_anything_runs(perfx, recipe, store):
    assert (
        "no counter is called cicles" in perfx("run", recipe(run="true", counters=["cicles"]), status=2).err
    )
    assert not store.names()
