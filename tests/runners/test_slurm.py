import json
import os
import subprocess
import threading
from pathlib import Path

import pytest

import perfx as package
from perfx.measuring.detached import detached_jobs
from perfx.measuring.plan import Options
from perfx.operations.run import run_recipe
from tests.servers import program, wait_until

pytestmark = pytest.mark.usefixtures("slurm")
SHARED = "[slurm]\nexclusive = false\n"


def ask(*words):
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def stalling(recipe, tmp_path):
    """Two samples, and then it hangs."""
    log = tmp_path / "log"
    return recipe(run=f"echo >> {log}; test $(wc -l < {log}) != 3 || sleep 100", shell=True)


def stalled():
    return Path("log").exists() and len(Path("log").read_text()) == 3


def test_arrays_keep_to_the_sites_limit_and_ask_for_each_points_resources(perfx, recipe, runs):
    tables = f"{SHARED}tasks = '{{ranks}}'\n[parameters]\nranks = [1, 2]\nn = [1, 2, 3, 4]"
    run = (
        "test ! -e mine -o -e {n} && touch mine {n} && test $SLURM_NTASKS$SLURM_JOB_PARTITION = {ranks}urgent"
    )
    path = recipe(tables, run=run, shell=True, constraints=["ranks == 1 or n == 1"])
    rows = perfx("run", path, "-r", 2, "--on", "slurm:urgent", "--json").json["points"]
    assert [(row["host"], row["status"], row["time_n"]) for row in rows] == [("slurm:urgent", "ok", 2)] * 5
    assert len({run.details.slurm.job.partition("_")[0] for run in runs()}) == 3


def test_a_detached_job_is_collected_exactly_once(perfx, recipe, fleet, slurm, client, runs, store):
    login = fleet.add("login", SLURM_CONF=slurm)
    path = recipe(f"{SHARED}[parameters]\nn = [1, 2]", run="test {n} = 1")
    assert "perfx jobs" in perfx("run", path, "-r", 3, "--on", f"slurm@{login}", "--detach").err
    assert "still needs its files" in perfx("hosts", "clean", login, status=2).err
    rivals = [client("jobs", "--wait", "--json") for _ in range(2)]
    told = [run for rival in rivals for job in json.loads(rival.communicate()[0]) for run in job["collected"]]
    assert sorted(run["status"] for run in told) == ["failed", "ok"]
    assert [len(run.samples) for run in runs()] == [3, 3]
    assert not detached_jobs(store) and not list(fleet.work_folder(login).glob("jobs/*"))


def test_cancelling_reaches_slurm_and_keeps_samples(recipe, store, tmp_path, runs):
    job = run_recipe(store, stalling(recipe, tmp_path), Options(on=("slurm",)))
    worker = threading.Thread(target=job.run)
    worker.start()
    wait_until(lambda: stalled() and job.progress().phase == "Slurm: 1 running")
    job.cancel()
    worker.join()
    assert [(run.status, len(run.samples)) for run in runs()] == [("cancelled", 2)] and not ask(
        "squeue", "-h"
    )


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [("pre-emption", "lost", "pre-empted"), ("node", "lost", "node failed")],
)
def test_what_slurm_does_to_a_task_is_reported_as_such(perfx, recipe, tmp_path, runs, fault, status, message):
    perfx("run", stalling(recipe, tmp_path), "--on", "slurm", "--detach")
    wait_until(stalled)
    if fault == "node":
        ask("scontrol", "update", "nodename=localhost", "state=down", "reason=test")
        subprocess.run(["scontrol", "update", "nodename=localhost", "state=resume"])  # Unless it is back.
    else:
        ask("sbatch", "--partition=urgent", "--exclusive", "--output=/dev/null", "--wrap=true")
    assert message in perfx("jobs", "--wait", status=1).err
    assert [(run.status, len(run.samples)) for run in runs()] == [(status, 2)]


def stand_in_for(name, script, monkeypatch):
    Path("bin").mkdir(exist_ok=True)
    Path(f"bin/{name}").write_text(f"#!/bin/sh\nreal={program(name)}\n{script}\n")
    Path(f"bin/{name}").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")


def test_a_site_that_takes_one_job_at_a_time_gets_them_in_turn(perfx, recipe, monkeypatch):
    """Such limits need an accounting database, so a wrapper refuses as Slurm would."""
    script = """
        case "$*" in *--array=0-0*|*--test-only*) test -z "$(squeue -h)" && exec $real "$@";; esac
        echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1
    """
    stand_in_for("sbatch", script, monkeypatch)
    path = recipe(f"{SHARED}[parameters]\nn = [1, 2]", run="true")
    assert len(perfx("run", path, "-r", 1, "--on", "slurm", "--json").json["points"]) == 2


def test_a_time_out_that_slurm_has_forgotten_is_read_from_the_log(perfx, recipe, tmp_path, runs, monkeypatch):
    """Slurm's shortest limit is a minute, so a cancelled task's log is given the line that it would write."""
    perfx("run", stalling(recipe, tmp_path), "--on", "slurm", "--detach")
    wait_until(stalled)
    ask("scancel", "--name=perfx")
    wait_until(lambda: not ask("squeue", "-h"))
    [log] = tmp_path.glob("cache/*/jobs/*/*.log")
    log.write_text("slurmstepd: error: *** JOB 7 ON n CANCELLED AT 2025-01-01T00:00:00 DUE TO TIME LIMIT ***")
    stand_in_for("squeue", "", monkeypatch)
    assert "time limit" in perfx("jobs", status=1).err
    assert [(run.status, len(run.samples)) for run in runs()] == [("timeout", 2)]


def test_a_request_that_slurm_refuses_stores_nothing(perfx, recipe, store):
    assert "nvalid partition" in perfx("run", recipe(run="true"), "--on", "slurm:none", status=2).err
    assert store.is_new and not detached_jobs(store)


def test_the_mpi_sample_yields_a_scaling_plot(perfx):
    program("mpicc")
    path = Path(package.__file__).parent / "sample_data/recipes/jacobi-mpi"
    values = ["ranks=1,2", "threads=1", "size=64", "steps=10"]
    words = [word for value in values for word in ("--set", value)]
    rows = perfx("run", path, "-r", 1, "--on", "slurm", *words, "--json").json["points"]
    assert all(0 < row["time"] < row["wall_time"] and row.get("max_rss") is None for row in rows)
    assert "ranks" in perfx("plot", "jacobi-mpi", "scaling").out


def test_a_time_asked_of_slurm_replaces_the_default_timeout(perfx, recipe, monkeypatch):
    monkeypatch.setattr("perfx.runners.point.DEFAULT_TIMEOUT_SECONDS", 0.01)
    perfx("run", recipe(f"{SHARED}time = 5", run="sleep 0.2"), "--on", "slurm", "-r", 1)
