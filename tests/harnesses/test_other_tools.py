import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.harnesses.conftest import PROGRAMS, logged, verdicts
from tests.servers import need, program

CRATES = Path("/usr/share/cargo/registry")
MANIFEST = """\
package = { name = "suite", version = "0.1.0", edition = "2021" }
dev-dependencies.criterion = { version = "*", default-features = false }
bench = [{ name = "suite", path = "suite.rs", harness = false }]
profile.bench.opt-level = 0
"""
PYTEST_SUITE = """\
import os, time, pytest

def takes(benchmark, name, seconds):
    with open(os.environ["LOG"], "a") as log:
        print(name, file=log)
    benchmark.pedantic(time.sleep, [seconds], rounds=2)

@pytest.mark.parametrize("text", ["a b", "a b c"])
def test_sum(benchmark, text):
    takes(benchmark, len(text), 0.001)

def test_sum_all(benchmark):
    takes(benchmark, "all", 0.02)
    assert not os.environ.get("CRASH")

def test_never_run():
    assert False
"""


def test_go_binaries_are_compared_down_to_their_sub_benchmarks(perfx, go_module):
    binary = go_module / "suite.test"
    answer = perfx(
        "bench",
        "--results",
        "auto",
        f"{binary} -test.cpu 2",
        f"SLOW=2 {binary} -test.cpu 2",
        "--max-runs",
        10,
        "--json",
    ).json
    found = verdicts(answer)
    assert found.pop("BenchmarkSum/a[i]_+_(b-2") == ("slower", 2)
    assert [ratio for _, ratio in found.values()] == [1] * 4
    assert [row["time_n"] for row in answer["points"]] == [10] * 10


def test_a_go_panic_fails_the_gate(perfx, go_module):
    binary = go_module / "suite.test"
    words = ["--results", "go", binary, f"CRASH=1 {binary}", "-r", 3, "--fail-if-slower", "5%", "--json"]
    answer = perfx("bench", *words, status=1).json
    assert "BenchmarkFragile (failed) did not succeed." in answer["gate_failures"]
    assert len(answer["comparisons"]) == 4


@pytest.mark.usefixtures("log")
def test_an_imported_go_row_reruns_through_go_test(perfx, go_module):
    for name in ("go.mod", "suite_test.go"):
        shutil.copy(go_module / name, name)
    words = [go_module / "suite.test", "-test.run=^$", "-test.bench=.", "-test.benchtime=1x", "-test.cpu=3"]
    Path("old.txt").write_bytes(subprocess.check_output(words))
    logged()
    perfx("import", "old.txt")
    [uid] = [row["uid"] for row in perfx("table", "old", "--json").json if row["size"] == 1]
    assert "go test suite" in perfx("rerun", uid, "--dry-run").out
    [row] = perfx("rerun", uid, "--trust", "-r", 1, "--json").json["points"]
    assert (row["gomaxprocs"], row["time"], logged()) == (3, pytest.approx(1e-6), {"1"})


@pytest.mark.usefixtures("log")
def test_pytest_runs_exactly_the_chosen_test_and_a_failed_assertion_fails_it(perfx, monkeypatch):
    need(find_spec("pytest_benchmark"), "pytest-benchmark")
    Path("test_suite.py").write_text(PYTEST_SUITE)
    words = ["bench", "--results", "auto", f"{sys.executable} -m pytest", "--json"]
    rows = perfx(*words, "-r", 1).json["points"]
    assert [(row["text"], row["time_n"]) for row in rows] == [("a b", 2), ("a b c", 2), (None, 2)]
    assert rows[2]["time"] >= 0.02
    logged()
    perfx("rerun", rows[0]["uid"], "-r", 1)
    assert logged() == {"3"}
    monkeypatch.setenv("CRASH", "1")
    assert [row["status"] for row in perfx(*words, "-r", 2, status=1).json["points"]] == [
        "ok",
        "ok",
        "failed",
    ]


def test_criterion_through_cargo_and_as_a_binary(perfx):
    need(list(CRATES.glob("criterion-[0-9]*")), "Debian's criterion")
    shutil.copy(PROGRAMS / "suite.rs", ".")
    Path("Cargo.toml").write_text(MANIFEST)
    Path(".cargo").mkdir()
    sources = f'source.crates-io.replace-with = "debian"\nsource.debian.directory = "{CRATES}"\n'
    Path(".cargo/config.toml").write_text(sources)
    subprocess.run([program("cargo"), "bench", "--offline", "--no-run", "--quiet"], check=True)
    rows = perfx("bench", "--results", "auto", "cargo bench --offline", "-r", 1, "--json").json["points"]
    assert [(row["benchmark"], row["arg1"], row["time_n"]) for row in rows] == [
        ("sum (a+b)", None, 10),
        ("sum (a+b)", 2, 10),
    ]
    assert [row["time"] for row in rows] == pytest.approx([0.1, 0.2])
    [binary] = [path for path in Path("target/release/deps").glob("suite-*") if not path.suffix]
    [row] = perfx("bench", "--results", "auto", f"{binary} /2", "-r", 1, "--json").json["points"]
    assert row["time"] == pytest.approx(0.2) and not Path("target/criterion").exists()

    Path("old.txt").write_text("sum (a+b)               time:   [49.0 ms 50.0 ms 51.0 ms]\n")
    perfx("import", "old.txt")
    [old] = perfx("table", "old", "--json").json
    assert "--command" in perfx("rerun", old["uid"], status=2).err
    [row] = perfx("rerun", old["uid"], "--command", binary, "-r", 1, "--json").json["points"]
    assert (row["time"], row["change"]) == pytest.approx((0.1, 1.0))
