"""Whatever dies, finished samples stay and no process does."""

import shlex
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.servers import wait_until


def hanging_third(sleepers, tmp_path):
    log = tmp_path / "log"
    return f"echo >> {log}; if test $(wc -l < {log}) = 3; then {sleepers.command}; fi"


def agent_of(process):
    """The agent proper. Its parent is its guardian."""
    return next(parent for parent in process.parents() if "sys.stdin.buffer" in " ".join(parent.cmdline()))


def test_a_timeout_leaves_no_survivor(perfx, sleepers):
    began = time.monotonic()
    result = perfx("bench", sleepers.command, "--timeout", 1, "--json", status=1)
    assert result.json["points"][0]["status"] == "timeout" and time.monotonic() - began < 20
    assert sleepers.all_end()


@pytest.mark.parametrize(("sign", "status"), [(signal.SIGINT, "cancelled"), (signal.SIGKILL, "lost")])
@pytest.mark.parametrize("remote", [False, True])
def test_a_stopped_client_keeps_its_samples(request, client, sleepers, runs, tmp_path, sign, status, remote):
    host = request.getfixturevalue("fleet").add("a") if remote else "local"
    process = client("bench", hanging_third(sleepers, tmp_path), "-e", "demo", "--on", host)
    sleepers.started()
    wait_until(lambda: len(runs()[0].samples) == 2)
    process.send_signal(sign)
    process.wait()
    assert [(run.status, len(run.samples)) for run in runs()] == [(status, 2)]
    assert sleepers.all_end()


def test_a_frozen_client_is_given_up_and_carries_on_when_thawed(client, fleet, sleepers, runs, tmp_path):
    process = client(
        "bench", hanging_third(sleepers, tmp_path), "-e", "demo", "-r", 4, "--on", fleet.add("a")
    )
    sleepers.started()
    process.send_signal(signal.SIGSTOP)
    assert sleepers.all_end()
    process.send_signal(signal.SIGCONT)
    assert process.wait() == 0 and [len(run.samples) for run in runs()] == [4]


@pytest.mark.parametrize("victim", ["link", "agent", "guardian", "agent and guardian"])
def test_a_run_carries_on_after_a_kill(client, fleet, sleepers, runs, tmp_path, victim):
    process = client(
        "bench", hanging_third(sleepers, tmp_path), "-e", "demo", "-r", 4, "--on", fleet.add("a")
    )
    agent = agent_of(sleepers.started())
    wait_until(lambda: len(runs()[0].samples) == 2)
    named = {"link": psutil.Process(process.pid).children()[0], "agent": agent, "guardian": agent.parent()}
    victims = [named[name] for name in victim.split(" and ")]
    for sign in (signal.SIGSTOP, signal.SIGKILL):
        for each in victims:
            each.send_signal(sign)
    assert process.wait() == 0 and sleepers.all_end()
    assert [(run.status, [sample.round for sample in run.samples]) for run in runs()] == [
        ("ok", [0, 1, 2, 3])
    ]


def test_a_dead_hosts_work_moves_elsewhere(client, fleet, recipe, sleepers, runs):
    hosts = [fleet.add("a", DOOMED="yes"), fleet.add("b")]
    run = f'if test "$DOOMED"; then {sleepers.command}; fi; sleep 0.1'
    path = recipe("[parameters]\nn = [1, 2, 3, 4]", run=run, shell=True)
    process = client("run", path, "-r", 2, "--on", ",".join(hosts), "--split")
    agent = agent_of(sleepers.started())
    fleet.servers["a"].kill()
    agent.kill()
    assert process.wait() == 0 and sleepers.all_end()
    assert {(run.environment["host"], run.status) for run in runs()} == {("a", "lost"), ("b", "ok")}
    assert sorted(run.parameters["n"] for run in runs() if run.status == "ok") == [1, 2, 3, 4]


def test_a_split_sweep_resumes_each_point_on_the_host_that_began_it(client, perfx, fleet, recipe, runs):
    hosts = [fleet.add("a"), fleet.add("b")]
    here = Path.cwd()
    run = f"test -e {here}/go || test ! -e {here}/began-{{n}} || sleep 100; touch {here}/began-{{n}}"
    path = recipe("[parameters]\nn = [1, 2, 3, 4, 5, 6]", run=run, shell=True, warmup=0)
    process = client("run", path, "-r", 3, "--on", ",".join(hosts), "--split")
    wait_until(lambda: sum(len(run.samples) for run in runs()) == 4)
    process.send_signal(signal.SIGINT)
    process.wait()
    begun = {run.id for run in runs()}
    Path("go").touch()
    # In another order, the shares of the hosts are not the ones that they had.
    result = perfx("run", path, "-r", 3, "--on", ",".join(hosts), "--split", "--set", "n=6,4,2,5,3,1")
    assert "keeping 4 samples" in result.err
    assert [(run.status, len(run.samples)) for run in runs()] == [("ok", 3)] * 6
    assert len(begun) == 4 and begun < {run.id for run in runs()}


def test_a_full_disk_is_the_hosts_fault_and_not_the_points(perfx, fleet, recipe, runs):
    Path("big").write_bytes(bytes(200_000))
    # A limit on file size fails writes as a full disk does, and needs no mount.
    perfx("hosts", "add", "small", fleet.add("a"), "--setup", "ulimit -f 64")
    result = perfx("run", recipe(files=["big"], run="true"), "--on", "small", status=1)
    assert "On small: File too large" in result.err and [run.status for run in runs()] == ["lost"]
    assert not list(fleet.work_folder("a").glob("files/*"))


@pytest.mark.parametrize(("words", "overlap"), [([], False), (["--no-lock"], True)])
def test_two_processes_take_turns_unless_told(client, words, overlap):
    first = client("bench", "-r", 1, "touch busy; until test -e go; do sleep 0.01; done; rm busy")
    wait_until(Path("busy").exists)
    second = client("bench", "-r", 1, "test -e busy", *words)
    if not overlap:
        assert "waiting for another perfx" in second.stderr.readline()
        Path("go").touch()
    assert second.wait() == (0 if overlap else 1)
    Path("go").touch()
    assert first.wait() == 0


def test_perfx_can_measure_perfx(perfx):
    perfx("bench", "-r", 1, "--timeout", 60, f"{sys.executable} -m perfx bench -r 1 true")


@pytest.mark.parametrize("wrapper", ["timeout 100", "setsid"])
def test_a_command_that_leaves_its_group_is_stopped_all_the_same(perfx, sleepers, wrapper):
    began = time.monotonic()
    perfx("bench", f"{wrapper} sh -c {shlex.quote(sleepers.command)}", "--timeout", 1, status=1)
    assert time.monotonic() - began < 20 and sleepers.all_end()


def test_a_timeout_ends_its_strays_at_once_but_not_what_prepare_started(perfx, sleepers):
    server = "test -e server || { sleep 100 & echo $! > server; sleep 0.05; }"
    hang = "setsid sh -c 'echo $$ > stray; exec sleep 100' & sleep 100"
    watch = "kill -0 $(cat server) && ! { test -e stray && kill -0 $(cat stray); }"
    rows = perfx("bench", hang, watch, "-p", server, "-r", 3, "--timeout", 1, "--json", status=1).json[
        "points"
    ]
    assert [row["status"] for row in rows] == ["timeout", "ok"]
