"""A job's files stay until its results are stored, whatever Slurm, the site or the user does meanwhile."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from perfx.measuring.detached import detached_jobs
from perfx.runners.agent.slurm import Cluster
from perfx.runners.agent.workspace import Workspace
from tests.runners.test_slurm import SHARED, ask, stalled, stalling, stand_in_for
from tests.servers import program, wait_until

pytestmark = pytest.mark.usefixtures("slurm")
POLICY = "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
HELD = f"{SHARED}options = ['--hold']\n"


@pytest.fixture(autouse=True)
def _empty_queue(slurm):
    yield
    subprocess.run([program("env"), "-i", f"SLURM_CONF={slurm}", "scancel", "--user=root"], check=True)


def job_folders(tmp_path):
    return list(tmp_path.glob("cache/*/jobs/*"))


def outcomes(runs):
    return [(run.status, len(run.samples)) for run in runs()]


def finished(perfx, path):
    perfx("run", path, "-r", 2, "--on", "slurm", "--detach")
    wait_until(lambda: not ask("squeue", "-h"))


def refusing(limit, when="*"):
    return f"""
        case "$*" in {when})
            echo "sbatch: error: {limit}" >&2
            echo "sbatch: error: Batch job submission failed: {POLICY}" >&2; exit 1;;
        esac
        exec $real "$@"
    """


def test_a_users_filters_hide_no_job_from_squeue_or_scancel(
    perfx, recipe, tmp_path, runs, store, monkeypatch
):
    monkeypatch.setenv("SBATCH_WAIT", "1")
    perfx("run", stalling(recipe, tmp_path), "--on", "slurm", "--detach")
    wait_until(stalled)
    monkeypatch.setenv("SQUEUE_NAMES", "other")
    for name in ("SQUEUE_PARTITION", "SCANCEL_PARTITION"):
        monkeypatch.setenv(name, "urgent")
    assert "1 running" in perfx("jobs").out
    perfx("jobs", "--cancel", detached_jobs(store)[0].id)
    assert outcomes(runs) == [("cancelled", 2)]


def test_a_task_that_still_writes_is_not_lost_whatever_squeue_says(
    perfx, recipe, tmp_path, runs, monkeypatch
):
    perfx("run", stalling(recipe, tmp_path), "--on", "slurm", "--detach")
    wait_until(stalled)
    stand_in_for("squeue", "", monkeypatch)
    monkeypatch.setattr("perfx.runners.slurm._FILE_LAG_SECONDS", 0.5)
    [events] = tmp_path.glob("cache/*/jobs/*/0.events")
    for _ in range(2):
        assert not perfx("jobs", "--json").json[0]["finished"]
        size = events.stat().st_size
        wait_until(lambda size=size: events.stat().st_size > size + 15)
    assert not runs()


@pytest.mark.parametrize("fault", ["squeue", "unmounted", "unreadable", "late", "other cluster"])
def test_a_passing_fault_loses_nothing(perfx, recipe, tmp_path, runs, fault):
    finished(perfx, recipe(SHARED, run="true"))
    [folder] = job_folders(tmp_path)
    hidden = {"unmounted": folder, "other cluster": folder / "cluster"}.get(fault, folder / "0.events")
    hidden.rename("aside")
    with pytest.MonkeyPatch.context() as patch:
        if fault == "squeue":
            stand_in_for("squeue", "echo 'Socket timed out on send/recv operation' >&2; exit 1", patch)
        elif fault == "unreadable":
            hidden.mkdir()
        elif fault == "other cluster":
            hidden.write_text("0123456789ab")
        [job] = perfx("jobs", "--json", status=0 if fault == "late" else 1).json
    assert not job["finished"] and not runs()
    if fault == "unreadable":
        hidden.rmdir()
    Path("aside").replace(hidden)
    perfx("jobs")
    assert outcomes(runs) == [("ok", 2)] and not job_folders(tmp_path)


def test_results_come_back_with_a_deleted_experiment(perfx, recipe, runs, store):
    finished(perfx, recipe(SHARED, run="true"))
    perfx("delete", store.names()[0], "--yes")
    assert "perfx undo" in perfx("jobs", "--wait").err
    perfx("undo")
    assert outcomes(runs) == [("ok", 2)]


def test_giving_up_a_running_job_leaves_its_files_to_it(perfx, recipe, tmp_path, store, client):
    waiting = client("run", stalling(recipe, tmp_path), "--on", "slurm")
    wait_until(stalled)
    perfx("jobs", "--forget", detached_jobs(store)[0].id)
    waiting.communicate()
    assert job_folders(tmp_path)


def test_a_limit_that_the_request_itself_breaks_stores_nothing(perfx, recipe, store, monkeypatch):
    stand_in_for("sbatch", refusing("QOSMaxWallDurationPerJobLimit"), monkeypatch)
    assert "QOSMaxWallDuration" in perfx("run", recipe(run="true"), "--on", "slurm", status=2).err
    assert store.is_new


@pytest.mark.parametrize("limit", ["QOSMaxCpuPerJobLimit", "AssocMaxSubmitJobLimit"])
def test_a_final_refusal_is_shown_and_ends_the_job(perfx, recipe, runs, store, tmp_path, monkeypatch, limit):
    """A limit on the user's own queued jobs that an empty queue breaks is 0."""
    stand_in_for("sbatch", refusing(limit, "*--ntasks=1*--array*"), monkeypatch)
    path = recipe(f"{SHARED}tasks = '{{n}}'\n[parameters]\nn = [1, 2]", run="true")
    wait_until(lambda: not ask("squeue", "-h"))
    answer = perfx("run", path, "-r", 1, "--on", "slurm", status=1)
    assert limit in answer.out + answer.err
    assert sorted(outcomes(runs)) == [("lost", 0), ("ok", 1)]
    assert not detached_jobs(store) and not job_folders(tmp_path)


def test_a_task_that_waits_for_others_jobs_says_so(perfx, recipe, monkeypatch):
    stand_in_for("sbatch", refusing("AssocGrpSubmitJobsLimit"), monkeypatch)
    assert "GrpSubmitJobsLimit" in perfx("run", recipe(run="true"), "--on", "slurm", "--detach").err


def test_a_job_that_slurm_took_although_sbatch_timed_out_runs_once(perfx, recipe, runs, monkeypatch):
    script = """
        case "$*" in *--array*) $real "$@"; echo 'Socket timed out on send/recv operation' >&2; exit 1;; esac
    """
    stand_in_for("sbatch", script, monkeypatch)
    perfx("run", recipe(f"{SHARED}[parameters]\nn = [1, 2]", run="true"), "-r", 2, "--on", "slurm")
    assert outcomes(runs) == [("ok", 2)] * 2


def test_arrays_keep_to_max_array_tasks(slurm):
    usual = slurm.read_text()
    try:
        slurm.write_text(usual.replace("SchedulerParameters=", "SchedulerParameters=max_array_tasks=2,"))
        ask("scontrol", "reconfigure")
        assert Cluster("").limits() == {"array": 2}
    finally:
        slurm.write_text(usual)
        ask("scontrol", "reconfigure")


def test_a_job_on_another_cluster_is_looked_for_there(perfx, recipe, tmp_path, monkeypatch):
    """Several clusters need an accounting database, so wrappers answer as Slurm would."""
    stand_in_for("sbatch", 'case "$*" in *--array*) echo "77;far";; esac', monkeypatch)
    listing = "echo 'CLUSTER: far'; echo '77_0|RUNNING|None|n1'"
    stand_in_for("squeue", f'case "$*" in *--clusters=far*) {listing};; esac', monkeypatch)
    perfx("run", recipe(run="true"), "--on", "slurm", "--detach")
    assert "1 running" in perfx("jobs").out


def test_sacct_may_give_many_tasks_in_one_line(monkeypatch):
    stand_in_for("squeue", "echo '7_0|RUNNING|None|n1'", monkeypatch)
    lines = (
        "7_0|PENDING|None|None assigned\n7_1|TIMEOUT|None|n1\n7_[2,4-5%2]|CANCELLED by 9|None|None assigned"
    )
    stand_in_for("sacct", f"echo '{lines}'", monkeypatch)
    tasks = Cluster("").states([f"7_{index}" for index in range(6)], "")["tasks"]
    assert {name: (task["state"], task["started"]) for name, task in tasks.items()} == {
        "7_0": ("RUNNING", True),
        "7_1": ("TIMEOUT", True),
        **dict.fromkeys(("7_2", "7_4", "7_5"), ("CANCELLED", False)),
    }


def test_pending_tasks_are_cancelled_at_once(perfx, recipe, store, runs, monkeypatch):
    monkeypatch.setattr("perfx.runners.slurm._FILE_LAG_SECONDS", 1e9)
    perfx("run", recipe(f"{HELD}[parameters]\nn = [1, 2, 3, 4]", run="true"), "--on", "slurm", "--detach")
    [job] = perfx("jobs", "--cancel", detached_jobs(store)[0].id, "--json").json
    assert job["finished"] and not runs()


def test_a_forgotten_task_that_never_started_was_cancelled(perfx, recipe, runs, monkeypatch):
    perfx("run", recipe(HELD, run="true"), "--on", "slurm", "--detach")
    ask("scancel", "--name=perfx")
    stand_in_for("squeue", "", monkeypatch)
    monkeypatch.setattr("perfx.runners.slurm._FILE_LAG_SECONDS", 0.1)
    perfx("jobs", "--wait")
    assert outcomes(runs) == [("cancelled", 0)]


def test_a_forgotten_time_limit_that_killed_the_command_first_is_no_failure(
    perfx, recipe, tmp_path, runs, monkeypatch
):
    """Slurm signals all of a task's processes, and the agent may finish before its own signal comes."""
    log = tmp_path / "log"
    finished(perfx, recipe(SHARED, run=f"echo >> {log}; test $(wc -l < {log}) != 2 || kill $$", shell=True))
    [log] = tmp_path.glob("cache/*/jobs/*/*.log")
    log.write_text("slurmstepd: error: *** JOB 7 ON n CANCELLED AT 2025-01-01T00:00:00 DUE TO TIME LIMIT ***")
    stand_in_for("squeue", "", monkeypatch)
    perfx("jobs", status=1)
    assert outcomes(runs) == [("timeout", 1)]


def test_srun_gets_the_cpus_that_the_job_asked_for(perfx, recipe):
    step = "srun sh -c 'scontrol show step $SLURM_JOB_ID.$SLURM_STEP_ID'"
    path = recipe(f"{SHARED}tasks = 1\ncpus_per_task = 3", run=step, expect="CPUs=3")
    perfx("run", path, "-r", 1, "--on", "slurm")


def test_neither_age_nor_cleaning_takes_the_files_of_a_pending_job(tmp_path):
    workspace = Workspace(str(tmp_path))
    needed, other = "a" * 64, "b" * 64
    for digest in (needed, other):
        workspace.put(digest, b"text", first=True, last=True)
        os.utime(f"{workspace.root}/files/{digest}", (0, 0))
    Path(workspace.root, "jobs/1").mkdir(parents=True)
    Path(workspace.root, "jobs/1/0.requests").write_text(json.dumps([{"files": {"a.c": [needed, False]}}]))
    workspace.clean()
    assert workspace.missing([needed, other]) == [other]
