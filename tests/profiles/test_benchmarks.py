"""One benchmark of a real harness. Each has a `short` and a `long` one, which does four times the work."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.harnesses.test_other_tools import CRATES, MANIFEST
from tests.servers import need, program

GOOGLE = """
#include <benchmark/benchmark.h>
volatile unsigned sink;
__attribute__((noinline)) void little() { for (int i = 0; i < 20000; i++) sink = sink + 1; }
__attribute__((noinline)) void much() { for (int i = 0; i < 80000; i++) sink = sink + 1; }
void short_one(benchmark::State& state) { for (auto _ : state) little(); }
void long_one(benchmark::State& state) { for (auto _ : state) much(); }
BENCHMARK(short_one); BENCHMARK(long_one); BENCHMARK_MAIN();
"""
GO = """package suite
import "testing"
var sink int
//go:noinline
func little() { for i := 0; i < 20000; i++ { sink = sink*3 + i } }
//go:noinline
func much() { for i := 0; i < 80000; i++ { sink = sink*3 + i } }
func Benchmark_short(b *testing.B) { for i := 0; i < b.N; i++ { little() } }
func Benchmark_long(b *testing.B) { for i := 0; i < b.N; i++ { much() } }
"""
CRITERION = """
use criterion::*;
fn little() -> u32 { let mut i = 0; while i < 20000 { i += 1 } i }
fn much() -> u32 { let mut i = 0; while i < 80000 { i += 1 } i }
fn both(c: &mut Criterion) {
    c.bench_function("short", |b| b.iter(little));
    c.bench_function("long", |b| b.iter(much));
}
criterion_group!(all, both);
criterion_main!(all);
"""
PYTEST = """
def little():
    for _ in range(20000): pass
def much():
    for _ in range(80000): pass
def test_short(benchmark): benchmark(little)
def test_long(benchmark): benchmark(much)
"""


def google():
    need(Path("/usr/include/benchmark/benchmark.h").exists(), "Google Benchmark")
    Path("suite.cc").write_text(GOOGLE)
    subprocess.run([program("g++"), "-O1", "suite.cc", "-o", "suite", "-lbenchmark"], check=True)
    return "./suite"


def go_test():
    Path("suite_test.go").write_text(GO)
    Path("go.mod").write_text("module suite\n\ngo 1.19\n")
    return f"{program('go')} test -vet=off -ldflags '-X a.b=c' -bench . ./..."


def go():
    go_test()
    subprocess.run([program("go"), "test", "-c", "-vet=off"], check=True)
    return "./suite.test"


def criterion():
    need(list(CRATES.glob("criterion-[0-9]*")), "Debian's criterion")
    Path("suite.rs").write_text(CRITERION)
    Path("Cargo.toml").write_text(MANIFEST)
    Path(".cargo").mkdir()
    sources = f'source.crates-io.replace-with = "debian"\nsource.debian.directory = "{CRATES}"\n'
    Path(".cargo/config.toml").write_text(sources)
    subprocess.run([program("cargo"), "bench", "--offline", "--no-run", "--quiet"], check=True)
    return "cargo bench --offline"


def pytest_benchmark():
    pytest.importorskip("pytest_benchmark")
    Path("test_suite.py").write_text(PYTEST)
    return f"{sys.executable} -m pytest -p no:cacheprovider test_suite.py"


@pytest.fixture
def private_folders(private_folders, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-cache"))


@pytest.mark.parametrize("harness", [google, go, go_test, criterion, pytest_benchmark])
def test_a_benchmark_is_profiled_alone_and_per_iteration(perfx, perf, py_spy, harness):
    rows = perfx("bench", "--results", "auto", harness(), "-r", 1, "--json").json["points"]
    [row] = [row for row in rows if "long" in row["benchmark"]]
    answer = perfx("profile", row["uid"], "-r", 1, "--json").json
    first, names = answer["functions"][0], [each["name"] for each in answer["functions"]]
    assert "much" in first["name"] and [name for name in names if "little" in name] == []
    assert answer["per"] == "iteration" and first["self"] > 0.7 * answer["total"]
    assert answer["total"] < 0.05 and len(names) > 3  # The harness ran for 0.3 s, and callers are known.
    assert not any("timing loop" in note for note in answer["notes"])
