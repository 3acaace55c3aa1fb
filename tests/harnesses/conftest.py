import shutil
import subprocess
from pathlib import Path

import pytest

from tests.runners.conftest import _in_own_folder, recipe, runs  # noqa: F401
from tests.servers import _cluster, fleet, need, program, slurm  # noqa: F401

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture(scope="session")
def google(tmp_path_factory):
    need(Path("/usr/include/benchmark/benchmark.h").exists(), "Google Benchmark")
    binary = tmp_path_factory.mktemp("google") / "suite"
    subprocess.run([program("g++"), PROGRAMS / "suite.cc", "-o", binary, "-lbenchmark"], check=True)
    return binary


@pytest.fixture(scope="session")
def go_module(tmp_path_factory):
    """A folder with a module, and its test binary, suite.test."""
    folder = tmp_path_factory.mktemp("go")
    shutil.copy(PROGRAMS / "suite_test.go", folder)
    (folder / "go.mod").write_text("module suite\n\ngo 1.19\n")
    subprocess.run([program("go"), "test", "-c", "-vet=off"], cwd=folder, check=True)
    return folder


def verdicts(answer):
    return {row["label"]: (row["verdict"], round(row["ratio"], 2)) for row in answer["comparisons"]}


def logged():
    """The benchmarks that have run since the last call."""
    names = set(Path("log").read_text().split())
    Path("log").unlink()
    return names


@pytest.fixture
def log(monkeypatch, tmp_path):
    monkeypatch.setenv("LOG", str(tmp_path / "log"))
