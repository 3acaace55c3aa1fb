"""A program that is edited, rebuilt and committed between its runs."""

import subprocess
import threading
from pathlib import Path

import pytest

import perfx as api
from perfx.measuring.plan import Options
from perfx.operations.run import run_recipe
from tests.servers import program, wait_until

PRINTED = "[parameters]\nn = [1, 2]\n[metrics.time]\npattern = 'took ([0-9.]+)'"


def takes(seconds, name="prog.sh"):
    Path(name).write_text(f"echo took {seconds}\n")


@pytest.fixture
def measured(perfx, recipe):
    """The UID of a point whose program took 1 s."""
    takes(1)
    path = recipe(PRINTED, files=["prog.sh"], run="sh prog.sh {n}", runs=6)
    return perfx("run", path, "--json").json["points"][0]["uid"]


def times(perfx, *options):
    return [row["time"] for row in perfx("table", "demo", "--sort", "n", "--json", *options).json]


def git(*words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    return subprocess.check_output([program("git"), *identity, *words], text=True).strip()


def test_a_rerun_after_an_edit_measures_both_versions_in_one_batch(perfx, measured, runs, store):
    takes(1.06)
    answer = perfx("rerun", measured, "--json").json
    [comparison], [point] = answer["comparisons"], answer["points"]
    assert (comparison["verdict"], comparison["paired"]) == ("slower", True)
    assert comparison["ratio"] == pytest.approx(1.06) and comparison["parameters"] == {"n": 1}
    assert answer["changed"] == ["prog.sh"] and point["time"] == 1.06
    old, new = runs()[-2:]
    assert old.details.batch == new.details.batch
    assert {old.version, new.version} == {version.id for version in store.experiment("demo").versions}
    assert times(perfx) == [1.06, 1]


def test_an_edit_is_compared_over_ssh_too(perfx, measured, fleet):
    takes(2.05)
    answer = perfx("rerun", measured, "--on", fleet.add("box"), "--json").json
    [comparison], [point] = answer["comparisons"], answer["points"]
    assert (comparison["verdict"], comparison["paired"], point["host"]) == ("slower", True, "box")
    assert answer["changed"] == ["prog.sh"]


def test_the_verdict_and_the_changed_files_are_printed(perfx, measured):
    takes(2.05)
    out = perfx("rerun", measured).out
    assert "slower" in out and "+105.0%" in out and "Changed: prog.sh" in out


def test_an_unchanged_program_is_measured_once_in_its_version(perfx, measured, runs, store):
    assert perfx("rerun", measured, "--json").json["changed"] == []
    assert len(runs()) == 3 and len(store.experiment("demo").versions) == 1


def test_any_old_version_can_be_measured_as_recorded(perfx, measured, store):
    takes(2)
    assert perfx("rerun", measured, "--as-recorded", "--json").json["points"][0]["time"] == 1
    perfx("rerun", measured)
    first = store.experiment("demo").versions[0].id
    assert perfx("rerun", f"{measured}@{first}", "--json").json["points"][0]["time"] == 1
    assert times(perfx) == [2, 1]


def test_an_edit_that_is_taken_back_gives_the_row_back(perfx, measured, store):
    takes(2.05)
    perfx("rerun", measured)
    takes(1)
    assert perfx("rerun", measured, "--json").json["comparisons"][0]["verdict"] == "faster"
    first, _, third = store.experiment("demo").versions
    assert times(perfx) == [1, 1] and first.program == third.program


def test_a_broken_edit_is_never_the_baseline(perfx, measured):
    Path("prog.sh").write_text("exit 1")
    perfx("rerun", measured, status=1)
    takes(3)
    assert perfx("rerun", measured, "--json").json["comparisons"][0]["ratio"] == pytest.approx(3)


def test_a_one_off_setting_does_not_stick(perfx, recipe, store):
    path = recipe(f"{PRINTED}\n[settings]\nt = 1", run="echo took {t} {n}", runs=3)
    uid = perfx("run", path, "--set", "t=2", "--set", "n=1", "--json").json["points"][0]["uid"]
    own = store.recipe("demo").recipe
    assert (own.settings, own.parameters) == ({"t": 1}, {"n": [1, 2]})
    answer = perfx("rerun", uid, "--json").json
    assert answer["points"][0]["time"] == 1 and answer["changed"] == ["t (2 → 1)"]


def test_a_point_reruns_with_the_recipe_that_measured_it(perfx, recipe):
    uids = {}
    for n in (1, 9):
        path = recipe(PRINTED.replace("1, 2", str(n)), name=f"m{n}", run=f"echo took {n} {{n}}", runs=1)
        uids[n] = perfx("run", path, "-e", "m", "--merge", "--json").json["points"][0]["uid"]
    assert [perfx("rerun", uid, "--json").json["points"][0]["time"] for uid in uids.values()] == [1, 9]


def test_a_recipe_that_is_gone_reruns_from_the_store_and_says_so(perfx, measured):
    Path("demo.toml").unlink()
    assert "demo.toml is gone" in perfx("rerun", measured).err


def test_an_edit_does_not_vouch_for_imported_values(perfx, measured, recipe, store):
    theirs = recipe(PRINTED.replace("1, 2", "7"), name="theirs", run="echo took {n}", runs=1)
    with api.open_store("other.sqlite") as other:
        uid = other.run(theirs, experiment="demo")["points"][0]["uid"]
        other["demo"].export("theirs.json")
    perfx("import", "theirs.json", "--merge")
    perfx("attach", "demo", "demo.toml")
    assert "--trust" in perfx("rerun", uid, status=2).err


def test_a_file_outside_the_recipe_is_part_of_the_version(perfx, recipe, store, tmp_path):
    takes(1)
    path = recipe(PRINTED, run=f"sh {tmp_path}/prog.sh {{n}}", runs=4)
    uid = perfx("run", path, "--json").json["points"][0]["uid"]
    takes(2)
    assert "prog.sh has changed" in perfx("rerun", uid, "--as-recorded", status=2).err
    answer = perfx("rerun", uid, "--json").json
    assert answer["changed"] == [f"{tmp_path}/prog.sh"] and answer["comparisons"][0]["ratio"] == 2
    assert len(store.experiment("demo").versions) == 2


def test_what_the_commands_write_makes_no_new_version(perfx, store):
    Path("out").write_text("left over")
    uid = perfx("bench", "-r", 2, "-e", "b", "date +%N > out", "--json").json["points"][0]["uid"]
    perfx("rerun", uid, "-r", 2)
    assert len(store.experiment("b").versions) == 1


def held_at_third_execution(store, path):
    """Starts a job whose third execution waits for the file `go`."""
    job, results = run_recipe(store, path, Options(runs=6)), []
    worker = threading.Thread(target=lambda: results.append(job.run()))
    worker.start()
    wait_until(lambda: job.progress().done >= 2)
    return job, lambda: (worker.join(), results[0])[1]


def waiting_program(tmp_path, body):
    log, go = tmp_path / "log", tmp_path / "go"
    wait = f"echo >> {log}; until [ $(wc -l < {log}) -lt 3 -o -e {go} ]; do sleep 0.02; done"
    Path("work").mkdir()
    Path("work/main.sh").write_text(f"{wait}\n{body}\n")


def test_a_sweep_in_a_directory_is_not_resumed_after_any_file_there_changed(
    perfx, recipe, store, runs, tmp_path
):
    waiting_program(tmp_path, ". ./lib.sh")
    takes(100, "work/lib.sh")
    path = recipe("[metrics.time]\npattern = 'took (.+)'", directory="work", run="sh main.sh")
    job, finished = held_at_third_execution(store, path)
    job.cancel()
    finished()
    Path("go").touch()
    takes(1, "work/lib.sh")
    assert "began anew" in perfx("run", path, "-r", 6).err
    assert [set(run.values("time")) for run in runs()] == [{100}, {1}]


def test_a_run_whose_program_is_replaced_under_it_fails(recipe, store, runs, tmp_path):
    waiting_program(tmp_path, "true")
    _, finished = held_at_third_execution(store, recipe(directory="work", run="sh main.sh"))
    Path("new.sh").write_text("true")
    Path("new.sh").replace("work/main.sh")
    Path("go").touch()
    assert finished().answer.outcome == "failed"
    assert "main.sh changed during the job" in runs()[0].details.message


def test_an_experiment_can_be_renamed_under_a_job(perfx, recipe, store, runs, tmp_path):
    waiting_program(tmp_path, "true")
    _, finished = held_at_third_execution(store, recipe(directory="work", run="sh main.sh"))
    perfx("rename", "demo", "better")
    Path("go").touch()
    assert finished().focus.experiment == "better" and store.names() == ["better"]
    assert [(run.status, len(run.samples)) for run in runs("better")] == [("ok", 6)]


def test_versions_know_their_commits_and_follow_ancestry(perfx, recipe, store):
    path = recipe(PRINTED, files=["prog.sh"], run="sh prog.sh {n}", runs=1)
    git("init", "-q", "-b", "main")
    for seconds in (1, 2):
        takes(seconds)
        git("add", "prog.sh", path)
        git("commit", "-qm", f"Take {seconds} s")
    perfx("run", path)
    git("checkout", "-q", "HEAD~")
    perfx("run", path)
    assert times(perfx) == [2, 2]
    takes(3)
    perfx("run", path)
    commits = [(v.commit.subject, v.commit.dirty) for v in store.experiment("demo").versions]
    assert commits == [("Take 1 s", False), ("Take 2 s", False), ("Take 1 s", True)]


def test_two_machines_of_one_name_are_two_environments(perfx, measured, monkeypatch):
    monkeypatch.setenv("PERFX_MACHINE", "another")
    perfx("rerun", measured)
    assert len(times(perfx)) == 3


def test_flags_that_give_one_binary_are_twins(perfx, recipe, runs):
    program("cc")
    Path("a.c").write_text("int main(void) { return N - N / 1; }\nint n = N;")
    tables = "[parameters]\nflags = ['-DN=1', '-DN=1 -DUNUSED', '-DN=2']"
    perfx(
        "run", recipe(tables, files=["a.c"], build="cc {*flags} a.c", binary="a.out", run="./a.out"), "-r", 1
    )
    prints = {run.parameters["flags"]: run.fingerprint for run in runs()}
    assert prints["-DN=1"] == prints["-DN=1 -DUNUSED"] != prints["-DN=2"]


def test_workloads_are_listed_or_name_input_files(perfx, recipe, store):
    for name in ("a.txt", "b.txt", "a.sh", "b.sh"):
        Path(name).write_text("true")
    tables = "[parameters]\ntext = ['a.txt', 'b.txt']\nscript = ['a.sh', 'b.sh']"
    keys = {"files": ["*.txt", "*.sh"], "run": "sh {script} {text}", "runs": 1}

    def workloads():
        return [dimension.name for dimension in store.experiment("demo").dimensions if dimension.is_workload]

    perfx("run", recipe(tables, **keys))
    assert workloads() == ["text"]
    perfx("run", recipe(tables, workloads=["script"], **keys))
    assert workloads() == ["script"]


def test_no_kind_of_source_file_passes_for_a_workload(perfx, recipe, store):
    for name in ("A.java", "B.java"):
        Path(name).touch()
    tables = "[parameters]\nmain = ['A.java', 'B.java']"
    perfx("run", recipe(tables, files=["*.java"], run="cat {main}", runs=1))
    assert not any(dimension.is_workload for dimension in store.experiment("demo").dimensions)


def test_python_measures_and_reruns_as_the_commands_do(perfx, measured):
    takes(2.05)
    with api.open_store() as store:
        assert store.rerun(measured, dry_run=True)["commands"].count("  run       sh prog.sh 1") == 2
        answer = store.rerun(measured)
        assert answer["ok"] and answer["comparisons"][0]["verdict"] == "slower"
        assert [row["n"] for row in store.run("demo.toml", set={"n": [2, 3]}, runs=1)["points"]] == [2, 3]
        with pytest.warns(UserWarning, match="2 stored points"):
            assert store.tune("demo", budget=2, confirm=0, seed=1)["best"]["time"] == 2.05
        with pytest.warns(UserWarning, match="exit"):
            assert not store.bench("true", "false", runs=2)["ok"]
        with pytest.raises(api.PerfxError, match="fixes the count"):
            store.bench("true", runs=2, min_runs=3)
    assert times(perfx) == [2.05] * 3
