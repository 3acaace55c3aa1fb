"""What counts as one execution of a command, and what is kept of it."""

import os
import sys
import threading
from pathlib import Path

import pytest

from perfx.runners.agent.core_waits import core_wait
from perfx.runners.agent.job_launchers import uses_launcher

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's orphans and /proc")


@pytest.mark.parametrize("command", ["sleep 0.15 &", "(sleep 0.15 &); true", "timeout 9 sleep 0.15 &"])
def test_work_in_the_background_is_timed_until_it_ends(perfx, command):
    assert perfx("bench", command, "-r", 2, "--json").json["points"][0]["time"] >= 0.15


@linux_only
def test_a_command_whose_work_goes_on_fails_and_leaves_nothing(perfx, sleepers, runs):
    perfx("bench", f"{sleepers.command} &", "-r", 5, "-e", "demo", status=1)
    [run] = runs()
    assert (run.status, len(run.samples)) == ("failed", 1) and "background" in run.details.message
    assert sleepers.all_end()


@linux_only
def test_a_daemon_may_be_started_once_but_not_by_every_execution(perfx):
    once = "test -e up || { touch up; setsid sleep 100 & }"
    rows = perfx("bench", once, "setsid sleep 100 &", "-r", 3, "--json", status=1).json["points"]
    assert [row["status"] for row in rows] == ["ok", "failed"]


def test_a_server_from_setup_is_no_background_work(perfx):
    [row] = perfx("bench", "-s", "sleep 100 &", "true", "-r", 3, "--json").json["points"]
    assert row["status"] == "ok" and row["time"] < 1


@pytest.mark.parametrize("option", ["--input", "--output"])
def test_the_timeout_covers_opening_a_named_pipe(perfx, runs, option):
    os.mkfifo("pipe")
    perfx("bench", "cat", option, "./pipe", "--timeout", 0.3, "-r", 2, "-e", "demo", status=1)
    [run] = runs()
    assert run.status == "timeout" and "named pipe" in run.details.message


def test_a_named_pipe_with_a_writer_is_read(perfx):
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=["data"], daemon=True).start()
    perfx("bench", "cat", "--input", "pipe", "--output", "./copy", "-r", 1)
    assert Path("copy").read_text() == "data"


def test_executions_are_numbered_as_by_hyperfine(perfx):
    perfx("bench", "echo ${HYPERFINE_ITERATION} >> log", "-w", 2, "-r", 3)
    assert Path("log").read_text().split() == ["warmup-0", "warmup-1", "0", "1", "2"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("A=1 mpirun ./a", True),
        ("env -u B A=1 /opt/bin/mpiexec.hydra ./a", True),
        ("cd run && timeout 60 srun ./a > out", True),
        ("$LAUNCH ./a", True),
        ("${OTHER:-mpirun} ./a", True),
        ("bash -lc 'mpirun ./a'", True),
        ("./job.sh", True),
        ("sh job.sh", True),
        ("grep mpirun job.sh", False),
        ("cat job.sh # ; mpirun", False),
        ("echo 'a; mpirun'", False),
        ("./again.sh", False),
    ],
)
def test_a_launcher_is_found_however_it_is_called(line, expected):
    Path("job.sh").write_text('#!/bin/bash\nRUN="mpirun -n 2"\nif true; then $RUN \\\n ./a; fi\n')
    Path("again.sh").write_text("#!/bin/sh\n./again.sh\n")
    assert uses_launcher(["/bin/sh", "-c", line], {"LAUNCH": "srun -n 4"}) == expected


def test_a_wait_is_known_only_of_one_thread():
    assert core_wait(seconds=0.08, cpu_seconds=0.05, ran=0.05, waited=0.029) == 0.029
    assert core_wait(seconds=0.06, cpu_seconds=0.05, ran=0.05, waited=0.029) == pytest.approx(0.01)
    assert core_wait(seconds=0.05, cpu_seconds=0.05, ran=0.0499, waited=0.0001) == 0
    assert core_wait(seconds=0.08, cpu_seconds=0.16, ran=0.04, waited=0.04) is None
