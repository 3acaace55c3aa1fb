"""Real commands that share one core with a busy neighbour."""

import os
import statistics
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(
    not os.path.exists("/proc/self/schedstat"), reason="it needs Linux's schedstat"
)

WORK = """
import sys, threading, time, hashlib
def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        hashlib.sha256(bytes(100_000))
if sys.argv[1] == "threads":
    for _ in range(4):
        threading.Thread(target=work, args=[0.02]).start()
else:
    work(0.06)
    time.sleep(float(sys.argv[1]))
"""


@pytest.fixture
def beside_a_neighbour(perfx, runs, tmp_path, sees_disturbance):
    core = min(os.sched_getaffinity(0))
    (tmp_path / "work.py").write_text(WORK)
    spin = f"import os\nos.sched_setaffinity(0, [{core}])\nwhile os.getppid() == {os.getpid()}: pass"
    neighbour = subprocess.Popen([sys.executable, "-S", "-c", spin], start_new_session=True)

    def measure(way):
        perfx("bench", f"{sys.executable} -S work.py {way}", "--cpus", core, "-r", 5, "-e", "demo")
        return runs()[0]

    yield measure
    neighbour.kill()
    neighbour.wait()


@pytest.mark.parametrize("sleep", [0, 0.05])
def test_the_wait_is_what_the_neighbour_took_and_no_sleep(beside_a_neighbour, sleep):
    run = beside_a_neighbour(sleep)
    samples = [sample.metrics for sample in run.samples]
    rest = [each["time"] - each["cpu_wait"] - each["user_time"] - each["system_time"] for each in samples]
    assert statistics.median(run.values("cpu_wait")) > 0.01
    assert sleep - 0.005 < statistics.median(rest) < sleep + 0.03
    assert run.disturbed and "disturbed" in [finding.kind for finding in run.details.findings]


def test_threads_that_wait_for_each_other_have_nothing_taken_off(beside_a_neighbour):
    run = beside_a_neighbour("threads")
    assert run.status == "ok" and run.values("cpu_wait") == []
